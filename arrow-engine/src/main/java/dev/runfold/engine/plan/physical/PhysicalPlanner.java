package dev.runfold.engine.plan.physical;

import com.google.common.math.LongMath;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.SortKey;
import dev.runfold.engine.function.aggregate.AggregateCall;
import dev.runfold.engine.function.aggregate.CounterFunction;
import dev.runfold.engine.plan.logical.GapFill;
import dev.runfold.engine.plan.logical.Join;
import dev.runfold.engine.plan.logical.Partitioning;
import dev.runfold.engine.plan.logical.Plan;
import dev.runfold.engine.plan.logical.Recursion;
import dev.runfold.engine.plan.logical.Regroup;
import dev.runfold.engine.plan.logical.Shared;
import dev.runfold.engine.plan.logical.Union;
import dev.runfold.engine.plan.logical.Unnest;
import dev.runfold.engine.plan.logical.Window;
import java.util.BitSet;
import java.util.List;
import java.util.stream.Stream;

/**
 * Turns a bound logical plan into a physical one. Where a node runs follows from its input's partitioning, and whether
 * it has to sort from its input's ordering.
 */
public final class PhysicalPlanner {
    private PhysicalPlanner() {}

    public static PhysicalPlan plan(Plan plan) {
        return gathered(node(plan));
    }

    /** Rows that are still in their shards are a scan's, or some of its columns. */
    private static PhysicalPlan node(Plan plan) {
        if (plan instanceof Plan.Scan scan) {
            return scan(scan);
        } else if (plan instanceof Join join) {
            return JoinPlanner.plan(join);
        } else if (plan instanceof Union union) {
            return new UnionAll(
                    union.inputs().stream().map(PhysicalPlanner::plan).toList());
        } else if (plan instanceof Unnest unnest) {
            return new Unnesting(plan(unnest.input()), unnest);
        } else if (plan instanceof Regroup regroup) {
            return new StateMerge(plan(regroup.input()), regroup);
        } else if (plan instanceof Regroup.States states) {
            Plan.Aggregate folded = states.folded();
            PhysicalPlan partial = new PhysicalPlan.PartialAggregate(
                    scan((Plan.Scan) folded.input()), folded.keys(), folded.calls(), false, Plan.ALL_ROWS);
            return new StateMerge.States(new PhysicalPlan.Exchange(partial), states.types());
        } else if (plan instanceof Window window) {
            return WindowPlanner.window(node(window.input()), window, Expr.Literal.TRUE);
        } else if (plan instanceof Plan.Filter filter && filter.input() instanceof Window window) {
            return WindowPlanner.window(node(window.input()), window, filter.condition());
        } else if (plan instanceof GapFill fill) {
            return WindowPlanner.gapFill(node(fill.input()), fill);
        } else if (plan instanceof Recursion recursion) {
            return Rounds.of(recursion);
        } else if (plan instanceof Recursion.Previous) {
            return new Rounds.Kept(Rounds.Kept.PREVIOUS, plan.types());
        } else if (plan instanceof Recursion.Fixed fixed) {
            return new Rounds.Kept(fixed.index(), plan.types());
        } else if (plan instanceof Shared shared) {
            return new Spool(plan(shared.input()), shared.id());
        } else if (plan instanceof Plan.Rows rows) {
            return new PhysicalPlan.Values(rows);
        } else if (plan instanceof Plan.Listing listing) {
            return new PhysicalPlan.Listing(listing);
        } else if (plan instanceof Plan.Filter filter) {
            return new PhysicalPlan.Filter(plan(filter.input()), filter.condition());
        } else if (plan instanceof Plan.Project project) {
            // Stored columns cross the exchange, and not what is computed from them, which can be far larger.
            PhysicalPlan input = readBy(project.outputs(), node(project.input()));
            return project(
                    !project.outputs().isEmpty() && areColumns(project.outputs()) ? input : gathered(input),
                    project.outputs());
        } else if (plan instanceof Plan.Aggregate aggregate) {
            return hashAggregate(aggregate);
        } else if (plan instanceof Plan.FinalAggregate merge) {
            return AggregatePlanner.inShards(merge.partial());
        } else if (plan instanceof Plan.Limit limit) {
            return limit(node(limit.input()), limit.skipped(), limit.kept());
        } else if (plan instanceof Plan.Sort sort) {
            return sort(node(sort.input()), sort.keys(), 0, Plan.ALL_ROWS);
        }
        Plan.TopN top = (Plan.TopN) plan;
        return sort(node(top.input()), top.keys(), top.skipped(), top.kept());
    }

    /** Each use of a CTE gets a scan of its own, since a join tells the scans that it narrows by identity. */
    static PhysicalPlan.Scan scan(Plan.Scan scan) {
        return new PhysicalPlan.Scan(scan.with(scan.filter()));
    }

    private static PhysicalPlan gathered(PhysicalPlan input) {
        return isInShards(input) ? new PhysicalPlan.Exchange(input) : input;
    }

    /** Spares a join the columns that only its condition needs. */
    private static PhysicalPlan readBy(List<Expr> readers, PhysicalPlan input) {
        if (input instanceof PhysicalPlan.Filter filter) {
            List<Expr> all = Stream.concat(readers.stream(), Stream.of(filter.condition()))
                    .toList();
            return new PhysicalPlan.Filter(readBy(all, filter.input()), filter.condition());
        } else if (input instanceof HashJoin join) {
            BitSet read = new BitSet();
            readers.forEach(reader -> read.or(reader.columns()));
            return join.readOnlyIn(read);
        }
        return input;
    }

    /** Counters that shards cannot fold get their steps from the rows, sorted by series and time. */
    private static PhysicalPlan hashAggregate(Plan.Aggregate aggregate) {
        List<AggregateCall> counters = aggregate.calls().stream()
                .filter(call -> call.function().takesSteps())
                .toList();
        if (counters.isEmpty()) {
            List<Expr> read = Stream.concat(
                            aggregate.keys().stream(),
                            aggregate.calls().stream().flatMap(AggregateCall::expressions))
                    .toList();
            return new PhysicalPlan.HashAggregate(
                    readBy(read, plan(aggregate.input())), aggregate.keys(), aggregate.calls());
        }
        Expr time = CounterFunction.time(counters.get(0));
        List<Expr> series = CounterFunction.seriesTags(counters.get(0));
        List<SortKey> order = Stream.concat(series.stream(), Stream.of(time))
                .map(key -> new SortKey(key, false, false))
                .toList();
        Steps steps = new Steps(
                sort(node(aggregate.input()), order, 0, Plan.ALL_ROWS),
                series,
                time,
                counters.stream().map(AggregateCall::argument).distinct().toList());
        return new PhysicalPlan.HashAggregate(
                steps,
                aggregate.keys(),
                aggregate.calls().stream().map(steps::reader).toList());
    }

    static PhysicalPlan.FinalAggregate merged(PhysicalPlan.PartialAggregate partial) {
        return new PhysicalPlan.FinalAggregate(new PhysicalPlan.Exchange(partial));
    }

    private static PhysicalPlan project(PhysicalPlan input, List<Expr> outputs) {
        if (input instanceof PhysicalPlan.Project below && areColumns(below.outputs())) {
            return project(
                    below.input(),
                    outputs.stream()
                            .map(output -> output.mapColumns(below.outputs()::get))
                            .toList());
        }
        return outputs.equals(Plan.columnsOf(input.types())) ? input : new PhysicalPlan.Project(input, outputs);
    }

    /** Any one shard may hold all the wanted rows, so each sends as many as the offset and the limit together. */
    private static PhysicalPlan limit(PhysicalPlan input, long skipped, long kept) {
        long read = rowsRead(skipped, kept);
        boolean cutsShards = isInShards(input) && read != Plan.ALL_ROWS;
        PhysicalPlan all = gathered(cutsShards ? new PhysicalPlan.Limit(input, 0, read) : input);
        return skipped == 0 && kept == Plan.ALL_ROWS ? all : new PhysicalPlan.Limit(all, skipped, kept);
    }

    /** All rows in one place, in an order that may have no key. */
    static PhysicalPlan sorted(PhysicalPlan input, List<SortKey> order) {
        return order.isEmpty() ? gathered(input) : sort(input, order, 0, Plan.ALL_ROWS);
    }

    /** Computed keys become extra columns for the length of the sort. */
    private static PhysicalPlan sort(PhysicalPlan unsorted, List<SortKey> order, long skipped, long kept) {
        long read = rowsRead(skipped, kept);
        List<Expr> columns = Plan.columnsOf(unsorted.types());
        List<Expr> withKeys = Stream.concat(columns.stream(), order.stream().map(SortKey::expr))
                .distinct()
                .toList();
        List<SortKey> keys = order.stream()
                .map(key -> key.with(new Expr.ColumnRef(
                        withKeys.indexOf(key.expr()), key.expr().type())))
                .toList();
        PhysicalPlan input =
                project(inBucketOrder(WindowPlanner.inOrder(unsorted, order), order.get(0), read), withKeys);
        Ordering ordering = input.ordering();
        PhysicalPlan sorted = ordering.satisfies(keys)
                ? input
                : new PhysicalPlan.Sort(input, keys, read, ordering.bucketsFollow(keys));
        return project(limit(sorted, skipped, kept), columns);
    }

    /** If {@code first} is the bucket of an aggregation, shards go its way and stop at the last bucket that is read. Counters only go forwards. */
    private static PhysicalPlan inBucketOrder(PhysicalPlan input, SortKey first, long read) {
        if (!(input instanceof PhysicalPlan.FinalAggregate merge)
                || !Ordering.ofBucket(first.descending()).bucketsFollow(List.of(first))
                || !merge.ordering().byBucket()
                || (first.descending()
                        && merge.partial().calls().stream()
                                .anyMatch(call -> call.function().takesSteps()))) {
            return input;
        }
        PhysicalPlan.PartialAggregate partial = merge.partial();
        return merged(new PhysicalPlan.PartialAggregate(
                partial.input(), partial.keys(), partial.calls(), first.descending(), read));
    }

    private static long rowsRead(long skipped, long kept) {
        return kept == 0 ? 0 : LongMath.saturatedAdd(skipped, kept);
    }

    private static boolean isInShards(PhysicalPlan node) {
        return !(node.partitioning() instanceof Partitioning.Single);
    }

    private static boolean areColumns(List<Expr> outputs) {
        return outputs.stream().allMatch(Expr.ColumnRef.class::isInstance);
    }
}
