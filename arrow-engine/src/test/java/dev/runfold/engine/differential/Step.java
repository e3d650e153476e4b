package dev.runfold.engine.differential;

import dev.runfold.engine.expr.Expr;
import dev.runfold.memory.DataType;
import java.time.Instant;
import java.util.List;

/** One thing that a scenario does. Its text is SQL that repeats it. */
sealed interface Step
        permits Step.Define,
                Step.Grow,
                Step.Copy,
                Step.Delete,
                Step.Expire,
                Step.Maintain,
                Step.Reopen,
                Step.Write,
                Query {
    /** Changes the catalog, and in DuckDB runs {@code duck} unless that is empty. */
    record Define(String sql, String duck) implements Step {
        @Override
        public String toString() {
            return sql + ";";
        }
    }

    /**
     * What DuckDB does with a write whose rows it holds from the place {@code $first} on. A rule that is empty does not apply.
     *
     * @param countRivals counts the points for which the write must be refused
     * @param keepOmitted gives the columns that it leaves out their stored values
     * @param resolve brings the points up to date
     */
    record Rules(String group, String countRivals, String keepOmitted, String resolve) {}

    /** A collector's line with a tag that joins the entity, and the same point as a write for DuckDB, after {@code duck}. */
    record Grow(String line, String duck, Write point) implements Step {
        @Override
        public String toString() {
            return "-- a collector writes " + line + " to " + point.rules().group();
        }
    }

    /** A shorter ttl, which needs FORCE unless DuckDB's {@code count} is 0. */
    record Expire(String sql, String count) implements Step {
        @Override
        public String toString() {
            return sql + " FORCE;";
        }
    }

    /** An INSERT ... SELECT. {@code duck} is that for DuckDB's writes, with {@code $first} for their place. */
    record Copy(String sql, String duck, Rules rules) implements Step {
        @Override
        public String toString() {
            return sql + ";";
        }
    }

    /** A DELETE or TRUNCATE. It removes as many points as DuckDB's {@code count}, and {@code duck} does the same there. */
    record Delete(String sql, List<Expr.Literal> parameters, String count, String duck) implements Step {
        @Override
        public String toString() {
            return sql + ";" + (parameters.isEmpty() ? "" : " -- with " + parameters);
        }
    }

    /** Must change no answer. */
    record Maintain(String sql) implements Step {
        @Override
        public String toString() {
            return sql + ";";
        }
    }

    record Reopen(long now, long memtableBytes) implements Step {
        @Override
        public String toString() {
            return "-- open at " + Instant.ofEpochSecond(0, now) + " with memtables of " + memtableBytes + " bytes";
        }
    }

    /**
     * A batch of points.
     *
     * @param rows each has the time, the version or null, then the columns
     * @param given the values of a row that Runfold is sent
     */
    record Write(List<Given> given, List<List<Object>> rows, Route route, Rules rules) implements Step {
        private static final int ROWS_SHOWN = 30;

        record Given(String name, DataType type, int position) {}

        enum Route {
            APPEND,
            INSERT,
            /** Holds an expired point, so none of it may be stored. */
            REFUSED
        }

        Write with(List<List<Object>> fewer) {
            return new Write(given, fewer, route, rules);
        }

        String insert() {
            return "INSERT INTO " + rules.group() + ".m (" + Literals.join(given, Given::name) + ") VALUES "
                    + Literals.join(
                            rows,
                            row -> "\n  ("
                                    + Literals.join(
                                            given, value -> Literals.sql(value.type(), row.get(value.position())))
                                    + ")");
        }

        @Override
        public String toString() {
            return with(rows.subList(0, Math.min(rows.size(), ROWS_SHOWN))).insert() + "; -- " + route + ", "
                    + rows.size() + " rows";
        }
    }
}
