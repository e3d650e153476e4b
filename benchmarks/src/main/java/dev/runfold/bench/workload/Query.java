package dev.runfold.bench.workload;

import java.time.Duration;
import java.time.Instant;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One question in each engine's dialect.
 *
 * @param questDb null if QuestDB has no way to ask it
 * @param ranked whether the order of all rows is part of the answer
 */
public record Query(
        String name,
        String runfold,
        String duckDb,
        @Nullable String questDb,
        boolean ranked) {
    private static final Pattern BUCKET = Pattern.compile("TIME_BUCKET\\('(\\d+)([mh])'\\)");

    /** From Runfold's text, for a query in which only the spelling of a bucket differs. */
    public static Query of(String name, String sql) {
        String duckDb = BUCKET.matcher(sql)
                .replaceAll(bucket -> "time_bucket(INTERVAL " + bucket.group(1)
                        + (bucket.group(2).equals("m") ? " MINUTE" : " HOUR") + ", time)");
        String questDb = BUCKET.matcher(sql).replaceAll("timestamp_floor('$1$2', time)");
        return new Query(name, sql, duckDb, questDb, sql.contains("LIMIT") || sql.contains("OFFSET"));
    }

    static Query withoutQuestDb(String name, String sql) {
        return of(name, sql).withQuestDb(null);
    }

    /** The condition that a row lies in a span of time. */
    static String during(Instant from, Duration length) {
        return ("time >= '" + from + "' AND time < '" + from.plus(length) + "'").replace("Z", "");
    }

    /** Whether the rows must come in the order of their first column, a time. */
    public boolean isByTime() {
        return runfold.endsWith("ORDER BY t") || runfold.endsWith("ORDER BY time");
    }

    Query withRunfold(String sql) {
        return new Query(name, sql, duckDb, questDb, ranked);
    }

    Query withDuckDb(String sql) {
        return new Query(name, runfold, sql, questDb, ranked);
    }

    Query withQuestDb(@Nullable String sql) {
        return new Query(name, runfold, duckDb, sql, ranked);
    }
}
