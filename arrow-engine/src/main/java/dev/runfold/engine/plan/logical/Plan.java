package dev.runfold.engine.plan.logical;

import dev.runfold.engine.catalog.Group;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.SortKey;
import dev.runfold.engine.function.aggregate.AggregateCall;
import dev.runfold.engine.plan.SystemTable;
import dev.runfold.memory.DataType;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a query computes. A node's expressions read its input's columns by position. No order of rows is promised
 * except by a {@link Sort}, which filters, projections and limits above it keep; execution skips a sort that the rows
 * satisfy already. A plan holds no parameter value and no clock reading, so it can be cached.
 */
public sealed interface Plan {
    List<DataType> types();

    /**
     * The live points of a measure, in one or more groups, for which {@code filter} is true.
     *
     * @param filter reads this node's own columns
     */
    record Scan(List<Member> members, List<DataType> types, Expr filter) implements Plan {}

    /**
     * One group's share of a scan.
     *
     * @param stages the names of the stages to read, each once
     * @param columns each column of the scan as an expression over the measure's own columns; the first is the time
     */
    record Member(Group group, Measure measure, List<String> stages, List<Expr> columns) {}

    /** Rows of expressions that read no column. */
    record Rows(List<DataType> types, List<List<Expr>> rows) implements Plan {}

    /** A listing of the catalog, made for the caller when the query runs. */
    record Listing(SystemTable table) implements Plan {
        @Override
        public List<DataType> types() {
            return table.types();
        }
    }

    record Filter(Plan input, Expr condition) implements Plan {
        @Override
        public List<DataType> types() {
            return input.types();
        }
    }

    record Project(Plan input, List<Expr> outputs) implements Plan {
        @Override
        public List<DataType> types() {
            return outputs.stream().map(Expr::type).toList();
        }
    }

    /**
     * The keys, then the calls. With no key there is exactly one row. Directly over a {@link Scan}, shards aggregate
     * and their distinct counts are added, so the analyzer must have proved that to be exact.
     */
    record Aggregate(Plan input, List<Expr> keys, List<AggregateCall> calls) implements Plan {
        @Override
        public List<DataType> types() {
            return Stream.concat(keys.stream().map(Expr::type), calls.stream().map(AggregateCall::type))
                    .toList();
        }
    }

    /** Stable: rows that tie keep the order of a sort below. */
    record Sort(Plan input, List<SortKey> keys) implements Plan {
        @Override
        public List<DataType> types() {
            return input.types();
        }
    }

    /** Both counts are INT and read no column. A null value means none; a negative one is an error. */
    record Limit(Plan input, @Nullable Expr limit, @Nullable Expr offset) implements Plan {
        @Override
        public List<DataType> types() {
            return input.types();
        }
    }
}
