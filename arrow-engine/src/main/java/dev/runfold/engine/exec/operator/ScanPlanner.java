package dev.runfold.engine.exec.operator;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.fold.Fold;
import dev.runfold.engine.exec.fold.StateLayout;
import dev.runfold.engine.exec.fragment.Fragment;
import dev.runfold.engine.exec.fragment.PartialInput;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.plan.AggregateCall;
import dev.runfold.engine.plan.Plan;
import dev.runfold.engine.plan.SortKey;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Plans the work that shards do, and the merge of their partials. */
final class ScanPlanner {
    private final QueryInputs inputs;
    private final QueryContext context;
    private final List<PartialInput> partials = new ArrayList<>();

    ScanPlanner(QueryInputs inputs, QueryContext context) {
        this.inputs = inputs;
        this.context = context;
    }

    /** The inputs of every merge planned so far. */
    List<PartialInput> partials() {
        return partials;
    }

    /** Some expressions on a scan's rows, of which the first {@code limit} in an order of these outputs can matter. */
    Step rows(BoundScan scan, List<Expr> outputs, List<SortKey> order, long limit) {
        List<PartialInput> shards = start(
                scan, own -> new Fragment.RowsWork(outputs.stream().map(own).toList(), order, limit));
        List<DataType> types = outputs.stream().map(Expr::type).toList();
        Supplier<List<String>> names = () -> Step.texts(outputs, scan.names());
        return new Step(
                new RowMergeOperator(shards, types, order, context),
                types,
                names,
                -1,
                () -> List.of(
                        "Merge rows",
                        "  Each shard: " + String.join(", ", names.get())
                                + (order.isEmpty() ? "" : "; sorted by " + Step.orderText(order, names.get()))
                                + (limit == Long.MAX_VALUE ? "" : "; the first " + limit),
                        "    " + scan));
    }

    /** An aggregation that shards fold. Its output has the bucket first; {@code positions} gets where each key is. */
    Step fold(BoundScan scan, List<Expr> keys, List<AggregateCall> calls, List<Integer> positions) {
        Expr.Call bucket = keys.stream()
                .filter(ScanPlanner::isBucket)
                .map(Expr.Call.class::cast)
                .findFirst()
                .orElse(null);
        List<Expr> otherKeys =
                keys.stream().filter(key -> !key.equals(bucket)).distinct().toList();
        List<Expr> merged =
                Stream.concat(Stream.ofNullable(bucket), otherKeys.stream()).toList();
        keys.forEach(key -> positions.add(merged.indexOf(key)));
        StateLayout layout = StateLayout.of(calls, scan::names);
        Fold fold = new Fold(bucket, otherKeys, layout.states());
        List<PartialInput> shards = start(scan, own -> new Fragment.FoldWork(fold.map(own)));
        List<DataType> types = Stream.concat(
                        merged.stream().map(Expr::type), calls.stream().map(AggregateCall::type))
                .toList();
        Supplier<List<String>> names =
                () -> Stream.concat(Step.texts(merged, scan.names()).stream(), layout.texts().stream())
                        .toList();
        return new Step(
                new FoldMergeOperator(fold, layout, types, shards, context),
                types,
                names,
                bucket == null ? -1 : 0,
                () -> List.of(
                        bucket == null ? "Merge groups" : "Merge groups, a bucket at a time",
                        "  Each shard: " + aggregateText(merged, layout, scan.names()),
                        "    " + scan));
    }

    BoundScan bind(Plan.Scan scan, Expr condition) {
        return new BoundScan(scan, inputs.bind(condition), inputs.now());
    }

    static String aggregateText(List<Expr> keys, StateLayout layout, List<String> names) {
        return (layout.answers().isEmpty() ? "distinct" : String.join(", ", layout.texts()))
                + (keys.isEmpty() ? "" : " by " + String.join(", ", Step.texts(keys, names)));
    }

    private static boolean isBucket(Expr key) {
        return key instanceof Expr.Call call
                && (call.op() == Op.TIME_BUCKET || call.op() == Op.DATE_TRUNC)
                && call.args().get(0) instanceof Expr.ColumnRef column
                && column.index() == Measure.TIME;
    }

    private List<PartialInput> start(BoundScan scan, Function<UnaryOperator<Expr>, Fragment.Work> work) {
        List<PartialInput> shards = scan.fragments(inputs.catalogRevision(), work).stream()
                .map(fragment -> new PartialInput(fragment, inputs.shards(), context))
                .toList();
        partials.addAll(shards);
        return shards;
    }
}
