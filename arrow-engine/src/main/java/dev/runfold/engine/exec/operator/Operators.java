package dev.runfold.engine.exec.operator;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.exec.RowStream;
import dev.runfold.engine.exec.fold.BucketOrder;
import dev.runfold.engine.exec.fold.Fold;
import dev.runfold.engine.exec.window.BucketFiller;
import dev.runfold.engine.exec.window.GapFiller;
import dev.runfold.engine.exec.window.TopCandidates;
import dev.runfold.engine.exec.window.WindowColumns;
import dev.runfold.engine.exec.window.WindowRunner;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.SortKey;
import dev.runfold.engine.function.aggregate.AggregateCall;
import dev.runfold.engine.function.aggregate.StateLayout;
import dev.runfold.engine.plan.logical.GapFill;
import dev.runfold.engine.plan.logical.Plan;
import dev.runfold.engine.plan.physical.BucketFilling;
import dev.runfold.engine.plan.physical.GapFilling;
import dev.runfold.engine.plan.physical.HashJoin;
import dev.runfold.engine.plan.physical.PartitionTop;
import dev.runfold.engine.plan.physical.PhysicalPlan;
import dev.runfold.engine.plan.physical.PlanText;
import dev.runfold.engine.plan.physical.Rounds;
import dev.runfold.engine.plan.physical.SecondAggregate;
import dev.runfold.engine.plan.physical.Spool;
import dev.runfold.engine.plan.physical.StateMerge;
import dev.runfold.engine.plan.physical.Steps;
import dev.runfold.engine.plan.physical.UnionAll;
import dev.runfold.engine.plan.physical.Unnesting;
import dev.runfold.engine.plan.physical.Windowing;
import dev.runfold.memory.DataType;
import java.util.List;
import java.util.function.Supplier;

/** Builds the operators of a physical plan. What all runs can share is worked out once, outside the factories. */
final class Operators {
    /** Makes an operator, and those below it, for one run. Thread-safe. */
    interface Factory {
        Operator open(Wiring wiring);
    }

    private Operators() {}

    /** {@code first} has the inputs of the run that the plan was made for. */
    static Factory of(PhysicalPlan node, QueryInputs first) {
        List<DataType> types = node.types();
        if (node instanceof PhysicalPlan.FinalAggregate merge) {
            return foldMerge(merge.partial(), first);
        } else if (node instanceof SecondAggregate second) {
            return Regrouping.of(second, first);
        } else if (node instanceof StateMerge.States states) {
            return states(states.partial(), first);
        } else if (node instanceof StateMerge merge) {
            return Regrouping.of(merge, first);
        } else if (node instanceof PhysicalPlan.Exchange exchange) {
            ShardWork work = exchange.input() instanceof Windowing inShards
                    ? ShardWork.window(inShards, first)
                    : ShardWork.rows(exchange.input(), first);
            List<SortKey> order = exchange.ordering().keys();
            return wiring -> new RowMergeOperator(work.connect(wiring), types, order, wiring.context());
        } else if (node instanceof Windowing windowing) {
            return window(windowing, of(windowing.input(), first));
        } else if (node instanceof GapFilling filling) {
            Factory input = of(filling.input(), first);
            TimeRange range = timesOf(filling.source());
            return wiring -> new GapFiller(input.open(wiring)::next, filling.source(), range, wiring.context())::next;
        } else if (node instanceof Rounds rounds) {
            return RoundsOperator.factory(rounds, first);
        } else if (node instanceof Rounds.Kept kept) {
            return wiring -> RoundsOperator.read(kept, wiring);
        } else if (node instanceof BucketFilling filling) {
            return fillBuckets(filling, first);
        } else if (node instanceof PartitionTop top) {
            Factory input = of(top.input(), first);
            return wiring -> TopCandidates.among(input.open(wiring)::next, top, wiring.context())::next;
        } else if (node instanceof HashJoin
                || node instanceof UnionAll
                || node instanceof Spool
                || node instanceof Unnesting) {
            return JoinOperators.of((PhysicalPlan.Gathered) node, first);
        } else if (node instanceof PhysicalPlan.Unary unary) {
            return over(of(unary.input(), first), unary, types);
        }
        return wiring -> new ConstantRows(
                types, wiring.inputs().rowsOf(node).iterator(), wiring.inputs(), wiring.account("the values"));
    }

    private static Factory over(Factory input, PhysicalPlan.Unary node, List<DataType> types) {
        if (node instanceof PhysicalPlan.Filter filter) {
            return wiring ->
                    new FilterOperator(input.open(wiring), types, filter.condition(), wiring.account("the filter"));
        } else if (node instanceof PhysicalPlan.Project project) {
            return wiring ->
                    new ProjectOperator(input.open(wiring), project.outputs(), wiring.account("the projection"));
        } else if (node instanceof Steps steps) {
            return wiring -> new StepsOperator(input.open(wiring), steps, wiring.account("the steps of counters"));
        } else if (node instanceof PhysicalPlan.Limit limit) {
            DeepOffset deep = DeepOffset.of(limit);
            return wiring -> {
                // A limit leaves its input unfinished, so the input runs in a branch whose memory can be freed.
                Wiring branch = wiring.branch();
                RowStream rows = deep != null && deep.paysOff(branch.context())
                        ? deep.open(input, branch)
                        : new LimitOperator(
                                        input.open(branch),
                                        types,
                                        limit.skipped(),
                                        limit.kept(),
                                        branch.account("the limit"))::next;
                return rows.then(branch::free)::next;
            };
        } else if (node instanceof PhysicalPlan.Sort sort) {
            int bucket =
                    sort.withinBuckets() ? ((Expr.ColumnRef) sort.keys().get(0).expr()).index() : -1;
            return wiring ->
                    new SortOperator(input.open(wiring), types, sort.keys(), sort.limit(), bucket, wiring.context());
        }
        PhysicalPlan.HashAggregate aggregate = (PhysicalPlan.HashAggregate) node;
        StateLayout layout = StateLayout.of(aggregate.calls(), () -> PlanText.names(aggregate.input()));
        return wiring -> new AggregateOperator(
                List.of(new AggregateOperator.Input(input.open(wiring)::next, null)),
                aggregate.keys(),
                layout,
                types,
                wiring.context());
    }

    private static Factory window(Windowing node, Factory input) {
        WindowColumns columns = WindowColumns.of(node.source(), node.condition());
        Supplier<List<String>> names = () -> PlanText.names(new PhysicalPlan.Project(node.input(), columns.columns()));
        return wiring -> {
            Operator rows = new ProjectOperator(input.open(wiring), columns.columns(), wiring.account("the window"));
            return new WindowRunner(rows::next, columns, names, wiring.context().operatorShare(), wiring.context())
                    ::next;
        };
    }

    private static Factory fillBuckets(BucketFilling node, QueryInputs first) {
        Factory input = of(node.input(), first);
        Factory bySorting = of(node.bySorting(), first);
        TimeRange range = timesOf(node.fill());
        return wiring -> {
            Operator rows = input.open(wiring);
            return RowStream.later(() -> BucketFiller.start(
                    rows::next,
                    node,
                    range,
                    all -> wiring.withOnlySpool(BucketFilling.SPOOL, all).start(bySorting)::next,
                    wiring.context()))::next;
        };
    }

    private static TimeRange timesOf(GapFill fill) {
        return TimeBounds.of(fill.bounds().mapColumns(column -> new Expr.ColumnRef(Measure.TIME, DataType.TIMESTAMP)))
                .span();
    }

    /** One operator is both the exchange and the final aggregation. */
    private static Factory foldMerge(PhysicalPlan.PartialAggregate partial, QueryInputs first) {
        Plan.Scan scan = partial.input().source();
        List<DataType> types = partial.types();
        StateLayout layout = StateLayout.of(partial.calls(), scan::names);
        Fold fold = fold(partial, layout);
        ShardWork work = ShardWork.fold(scan, fold, first);
        return wiring -> new FoldMergeOperator(fold, layout, types, work.connect(wiring), wiring.context());
    }

    /** Merges the shards' states of each group, and leaves them unfinished. */
    static Factory states(PhysicalPlan.PartialAggregate partial, QueryInputs first) {
        Plan.Scan scan = partial.input().source();
        Fold fold = fold(partial, StateLayout.of(partial.calls(), scan::names));
        ShardWork work = ShardWork.fold(scan, fold, first);
        // Collected values are merged only where they are finished.
        return wiring -> fold.collectsValues()
                ? new RowMergeOperator(work.connect(wiring), fold.partialTypes(), List.of(), wiring.context())
                : new FoldMergeOperator(fold, null, fold.partialTypes(), work.connect(wiring), wiring.context());
    }

    private static Fold fold(PhysicalPlan.PartialAggregate partial, StateLayout layout) {
        return new Fold(
                partial.bucket(),
                partial.keys().stream().skip(partial.bucket() == null ? 0 : 1).toList(),
                layout.states(),
                new BucketOrder(partial.descending(), partial.limit()),
                partial.calls().stream().allMatch(AggregateCall::ignoresRepeats));
    }
}
