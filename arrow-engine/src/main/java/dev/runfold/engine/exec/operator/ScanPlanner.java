package dev.runfold.engine.exec.operator;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.exec.fold.BucketOrder;
import dev.runfold.engine.exec.fold.Fold;
import dev.runfold.engine.exec.fragment.Fragment;
import dev.runfold.engine.exec.fragment.PartialInput;
import dev.runfold.engine.expr.Binder;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.expr.SortKey;
import dev.runfold.engine.function.aggregate.AggregateCall;
import dev.runfold.engine.function.aggregate.StateLayout;
import dev.runfold.engine.plan.logical.Plan;
import dev.runfold.memory.DataType;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Plans the work that the shards of one scan do, and the merge of their partials. */
final class ScanPlanner {
    private final Plan.Scan scan;
    private final Function<QueryInputs, BoundScan> binding;

    /** {@code condition} stands in for the scan's own. If it differs between runs, it is all that each one binds. */
    ScanPlanner(Plan.Scan scan, Expr condition, QueryInputs first) {
        this.scan = scan;
        Binder.Bound bound = Binder.bound(condition, first.parameters(), first.now());
        if (bound.keepable()) {
            BoundScan fixed = new BoundScan(scan, bound.expr());
            binding = inputs -> fixed;
        } else {
            binding = inputs -> new BoundScan(scan, inputs.bind(condition));
        }
    }

    /** Some expressions on the rows, of which the first {@code limit} in an order of these outputs can matter. */
    Step rows(List<Expr> outputs, List<SortKey> order, long limit) {
        List<Fragment.Work> work =
                byMember(own -> new Fragment.RowsWork(outputs.stream().map(own).toList(), order, limit));
        List<DataType> types = outputs.stream().map(Expr::type).toList();
        Supplier<List<String>> names = () -> Step.texts(outputs, columnNames());
        return new Step(
                wiring -> new RowMergeOperator(shards(work, wiring), types, order, wiring.context()),
                types,
                names,
                -1,
                inputs -> List.of(
                        "Merge rows",
                        "  Each shard: " + String.join(", ", names.get())
                                + (order.isEmpty() ? "" : "; sorted by " + Step.orderText(order, names.get()))
                                + (limit == Long.MAX_VALUE ? "" : "; the first " + limit),
                        "    " + binding.apply(inputs).describe(inputs.now())));
    }

    /** An aggregation that shards fold. Its output has the bucket first; {@code positions} gets where each key is. */
    Step fold(List<Expr> keys, List<AggregateCall> calls, BucketOrder order, List<Integer> positions) {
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
        StateLayout layout =
                StateLayout.of(calls.stream().map(call -> call.within(keys)).toList(), this::columnNames);
        Fold fold = new Fold(
                bucket, otherKeys, layout.states(), order, calls.stream().allMatch(AggregateCall::ignoresRepeats));
        List<Fragment.Work> work = byMember(own -> new Fragment.FoldWork(fold.map(own)));
        List<DataType> types = Stream.concat(
                        merged.stream().map(Expr::type), calls.stream().map(AggregateCall::type))
                .toList();
        Supplier<List<String>> names =
                () -> Stream.concat(Step.texts(merged, columnNames()).stream(), layout.texts().stream())
                        .toList();
        return new Step(
                wiring -> new FoldMergeOperator(fold, layout, types, shards(work, wiring), wiring.context()),
                types,
                names,
                bucket == null || order.descending() ? -1 : 0,
                inputs -> List.of(
                        bucket == null
                                ? "Merge groups"
                                : "Merge groups, a bucket at a time" + (order.descending() ? ", the latest first" : ""),
                        "  Each shard: " + aggregateText(merged, layout, columnNames()),
                        "    " + binding.apply(inputs).describe(inputs.now())));
    }

    static String aggregateText(List<Expr> keys, StateLayout layout, List<String> names) {
        return (layout.answers().isEmpty() ? "distinct" : String.join(", ", layout.texts()))
                + (keys.isEmpty() ? "" : " by " + String.join(", ", Step.texts(keys, names)));
    }

    static boolean isBucket(Expr key) {
        return key instanceof Expr.Call call
                && (call.op() == Op.TIME_BUCKET || call.op() == Op.DATE_TRUNC)
                && call.args().get(0) instanceof Expr.ColumnRef column
                && column.index() == Measure.TIME;
    }

    private List<String> columnNames() {
        return BoundScan.names(scan);
    }

    /** {@code work} is given the mapping from the scan's columns to a member's own. */
    private List<Fragment.Work> byMember(Function<UnaryOperator<Expr>, Fragment.Work> work) {
        return scan.members().stream()
                .map(member -> work.apply(expr -> expr.mapColumns(member.columns()::get)))
                .toList();
    }

    private List<PartialInput> shards(List<Fragment.Work> work, Wiring wiring) {
        return wiring.connect(binding.apply(wiring.inputs()).fragments(work, wiring.inputs()));
    }
}
