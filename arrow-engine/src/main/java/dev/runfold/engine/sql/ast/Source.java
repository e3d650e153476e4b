package dev.runfold.engine.sql.ast;

import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What stands after {@code FROM}. An empty list of stages means the group's default ones. */
public sealed interface Source {
    /** {@code [group.]measure}, a view, a {@code WITH} name, or a table of {@code information_schema}. */
    record ByName(Term.Name name, @Nullable String alias, List<Term.Name> stages) implements Source {}

    /** {@code measure IN groups}, which gives the query BydbQL's conventions. */
    record InGroups(Term.Name measure, List<Term.Name> groups, List<Term.Name> stages) implements Source {}

    /** A subquery. It may read the sources before it; {@code lateral} is whether it says so. */
    record Nested(Select query, @Nullable String alias, boolean lateral) implements Source {
        public Nested(Select query, @Nullable String alias) {
            this(query, alias, false);
        }
    }

    /** The aggregates for each combination of the listed values, side by side. With no keys, all other columns are the keys. */
    record Pivot(
            Position at,
            Source source,
            List<On> on,
            List<Select.Item> aggregates,
            List<Term> keys,
            @Nullable String alias)
            implements Source {
        /** With no values listed, they are those that the rows have. */
        public record On(Term term, List<Select.Item> values) {}
    }

    /** A row for each of some columns, with its name in the column {@code name} and its value in {@code value}. */
    record Unpivot(
            Position at,
            Source source,
            List<Select.Item> columns,
            String name,
            String value,
            boolean keepsNulls,
            @Nullable String alias)
            implements Source {}

    /** A row for each column of a query: what DESCRIBE tells of it, or with {@code statistics} SUMMARIZE. */
    record Summary(
            Select query, boolean statistics, @Nullable String alias) implements Source {}

    /** A source whose alias has a list of names for its first columns. */
    record Renamed(Source source, List<Term.Name> columns) implements Source {}

    /** A join, or a comma. {@code using} is null unless it has USING, and empty if it is NATURAL. */
    record Joined(
            Position at,
            JoinKind kind,
            Source left,
            Source right,
            @Nullable Term on,
            @Nullable List<Term.Name> using) implements Source {}

    /** A call that gives rows. Its arguments may read the sources before it. */
    record TableFunction(Term.Call call, @Nullable String alias) implements Source {
        public static final Set<String> NAMES = Set.of("unnest", "generate_series", "range");
    }

    /** The rows of a VALUES, which is held as a query that selects all of them. */
    record ValueRows(List<List<Term>> rows) implements Source {}

    /** Queries with an operator between each two, held as a query that selects all of the result. */
    record SetOperation(List<Select> operands, List<SetOperator> operators, boolean byName) implements Source {}

    enum JoinKind {
        INNER,
        LEFT,
        RIGHT,
        FULL,
        CROSS,
        SEMI,
        ANTI,
        ASOF,
        ASOF_LEFT
    }

    enum SetOperator {
        UNION,
        UNION_ALL,
        INTERSECT,
        INTERSECT_ALL,
        EXCEPT,
        EXCEPT_ALL
    }
}
