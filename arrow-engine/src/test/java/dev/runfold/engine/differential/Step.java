package dev.runfold.engine.differential;

import dev.runfold.memory.DataType;
import java.time.Instant;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** One thing that a scenario does. Its text is SQL that repeats it. */
sealed interface Step permits Step.Define, Step.Copy, Step.Maintain, Step.Reopen, Step.Write, Query {
    /** Changes the catalog, and in DuckDB runs {@code duck} unless that is empty. */
    record Define(String sql, String duck) implements Step {
        @Override
        public String toString() {
            return sql + ";";
        }
    }

    /** An INSERT ... SELECT. {@code duck} is that for DuckDB's writes, with {@code $sequence} for their place. */
    record Copy(String sql, String duck, String resolve) implements Step {
        @Override
        public String toString() {
            return sql + ";";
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
     * @param resolve what brings DuckDB's points up to date afterwards
     */
    record Write(String group, List<Attribute> columns, List<List<Object>> rows, Route route, String resolve)
            implements Step {
        private static final int ROWS_SHOWN = 30;

        enum Route {
            APPEND,
            INSERT,
            /** Holds an expired point, so none of it may be stored. */
            REFUSED
        }

        Write with(List<List<Object>> fewer) {
            return new Write(group, columns, fewer, route, resolve);
        }

        List<String> names() {
            return Stream.concat(Stream.of("time", "_version"), columns.stream().map(Attribute::path))
                    .toList();
        }

        List<DataType> types() {
            return Stream.concat(
                            Stream.of(DataType.TIMESTAMP, DataType.INT),
                            columns.stream().map(Attribute::type))
                    .toList();
        }

        String insert() {
            List<DataType> types = types();
            return "INSERT INTO " + group + ".m (" + String.join(", ", names()) + ") VALUES "
                    + Literals.join(
                            rows,
                            row -> IntStream.range(0, row.size())
                                    .mapToObj(i -> Literals.sql(types.get(i), row.get(i)))
                                    .collect(Collectors.joining(", ", "\n  (", ")")));
        }

        @Override
        public String toString() {
            return with(rows.subList(0, Math.min(rows.size(), ROWS_SHOWN))).insert() + "; -- " + route + ", "
                    + rows.size() + " rows";
        }
    }
}
