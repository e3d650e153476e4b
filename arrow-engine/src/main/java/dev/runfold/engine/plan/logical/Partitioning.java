package dev.runfold.engine.plan.logical;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.function.aggregate.AggregateCall;
import java.util.ArrayList;
import java.util.List;

/** How the rows of a node are spread over shards. It follows from the schema alone, never from the data. */
public sealed interface Partitioning {
    /** All rows are in the process that runs the query. */
    record Single() implements Partitioning {}

    /** Any row may be in any shard. */
    record Arbitrary() implements Partitioning {}

    /** Rows that agree on all of {@code columns} are in one shard. */
    record ByColumns(List<Expr> columns) implements Partitioning {
        /** The columns that are neither a key nor an argument, and so can put one value of a group in two shards. */
        public List<Expr> uncovered(List<Expr> keys, AggregateCall call) {
            return columns.stream()
                    .filter(column ->
                            !keys.contains(column) && !call.arguments().contains(column))
                    .toList();
        }
    }

    /** Each group and each stage has shards of its own, so only within one do the routing tags tell a row's shard. */
    static Partitioning of(Plan.Scan scan) {
        Plan.Member first = scan.members().get(0);
        return scan.members().size() > 1 || first.stages().size() > 1
                ? new Arbitrary()
                : withinStage(scan).through(first.columns());
    }

    /** The routing tags that the filter leaves free, as columns of the scan's first measure. */
    static ByColumns withinStage(Plan.Scan scan) {
        Plan.Member member = scan.members().get(0);
        Measure measure = member.measure();
        List<Expr> free = new ArrayList<>();
        measure.routingTags()
                .forEach(tag -> free.add(
                        new Expr.ColumnRef(tag, measure.columns().get(tag).type())));
        for (Expr term : scan.filter().conjuncts()) {
            if (term instanceof Expr.Call test
                    && (test.op() == Op.EQ || test.op() == Op.IS_NULL)
                    && test.args().get(0) instanceof Expr.ColumnRef pinned
                    && test.args().stream()
                            .skip(1)
                            .allMatch(value -> value.columns().isEmpty())) {
                free.remove(member.columns().get(pinned.index()));
            }
        }
        return new ByColumns(List.copyOf(free));
    }

    /** The partitioning of rows that have these outputs in place of their columns. */
    default Partitioning through(List<Expr> outputs) {
        if (!(this instanceof ByColumns partitioned)) {
            return this;
        }
        return outputs.containsAll(partitioned.columns())
                ? new ByColumns(partitioned.columns().stream()
                        .<Expr>map(column -> new Expr.ColumnRef(outputs.indexOf(column), column.type()))
                        .toList())
                : new Arbitrary();
    }

    /**
     * Whether the states that shards keep for a call merge to its exact answer. Shards send a distinct count as a number,
     * and those add up only if no value of a group is in two shards.
     */
    default boolean mergesExactly(List<Expr> keys, AggregateCall call) {
        return !call.function().needsPartitionedValues()
                || this instanceof Single
                || (this instanceof ByColumns partitioned
                        && partitioned.uncovered(keys, call).isEmpty());
    }
}
