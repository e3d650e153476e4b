package dev.runfold.bench.workload;

import java.time.Duration;
import java.time.Instant;
import java.util.List;

/** The questions of {@link Analyst}. A peer has a text of its own where it lacks a function, or where another is faster. */
final class AnalystQueries {
    private static final String HOURS = "time_bucket(INTERVAL 1 HOUR, time)";

    private AnalystQueries() {}

    static List<Query> of(Instant start, int days) {
        Instant middle = start.plus(Duration.ofDays(days / 2));
        String day = range(middle, 1);
        return List.of(
                percentiles(),
                Query.of("stddev", "SELECT entity_id, STDDEV_SAMP(latency) FROM points GROUP BY 1"),
                increase(),
                gapFill(start, days),
                Query.of(
                        "moving-average",
                        "SELECT time, entity_id, AVG(latency) OVER (PARTITION BY entity_id ORDER BY time"
                                + " ROWS BETWEEN 59 PRECEDING AND CURRENT ROW) FROM points WHERE " + day),
                topKeys(),
                join(),
                Query.of("asof-join", """
                                SELECT p.service_id, SUM(p.requests * r.price)
                                FROM points p ASOF JOIN prices r ON p.entity_id = r.entity_id AND p.time >= r.time GROUP BY 1""")
                        .withQuestDb(
                                "SELECT p.service_id, SUM(p.requests * r.price) FROM points p ASOF JOIN prices r ON (entity_id) GROUP BY 1"),
                filteredCte(day),
                Query.of("case", """
                        SELECT TIME_BUCKET('1h') AS t, service_id, SUM(CASE WHEN status >= 400 THEN requests ELSE 0 END)
                        FROM points GROUP BY 1, 2 ORDER BY t"""),
                Query.of("slowest", "SELECT * FROM points ORDER BY latency DESC, time, entity_id LIMIT 100"),
                Query.of("raw-day", "SELECT * FROM points WHERE " + day + " ORDER BY time"));
    }

    /** QuestDB's percentiles are approximate. DuckDB keeps the values once if it is asked for a list. */
    private static Query percentiles() {
        return Query.of("percentiles", """
                        SELECT TIME_BUCKET('1h') AS t, service_id,
                          QUANTILE_CONT(latency, 0.5), QUANTILE_CONT(latency, 0.95), QUANTILE_CONT(latency, 0.99)
                        FROM points GROUP BY 1, 2 ORDER BY t""")
                .withDuckDb(
                        "SELECT t, service_id, q[1], q[2], q[3] FROM (SELECT " + HOURS
                                + " AS t, service_id, QUANTILE_CONT(latency, [0.5, 0.95, 0.99]) AS q FROM points GROUP BY 1, 2) ORDER BY t")
                .withQuestDb(null);
    }

    private static Query increase() {
        return Query.of("increase", """
                        SELECT TIME_BUCKET('5m') AS t, service_id, SUM(CASE WHEN total < earlier THEN total ELSE total - earlier END)
                        FROM (SELECT time, service_id, total, LAG(total) OVER (PARTITION BY entity_id ORDER BY time) AS earlier FROM points)
                        GROUP BY 1, 2 ORDER BY t""")
                .withRunfold(
                        "SELECT TIME_BUCKET('5m') AS t, service_id, INCREASE(total) FROM points GROUP BY 1, 2 ORDER BY t");
    }

    private static Query gapFill(Instant start, int days) {
        String all = range(start, days);
        return Query.of(
                        "gap-fill",
                        "SELECT TIME_BUCKET_GAPFILL('1h', time) AS t, entity_id, LOCF(AVG(latency)) FROM points WHERE "
                                + all + " GROUP BY 1, 2")
                .withDuckDb("""
                        WITH hourly AS (SELECT %s AS t, entity_id, AVG(latency) AS latency FROM points WHERE %s GROUP BY 1, 2)
                        SELECT t, entity_id, LAST_VALUE(latency IGNORE NULLS) OVER (PARTITION BY entity_id ORDER BY t)
                        FROM range(TIMESTAMP %s, TIMESTAMP %s, INTERVAL 1 HOUR) hours (t)
                        CROSS JOIN (SELECT DISTINCT entity_id FROM hourly) LEFT JOIN hourly USING (t, entity_id)""".formatted(HOURS, all, literal(start), literal(start.plus(Duration.ofDays(days)))))
                .withQuestDb(
                        "SELECT time, entity_id, AVG(latency) FROM points WHERE " + all + " SAMPLE BY 1h FILL(PREV)");
    }

    private static Query topKeys() {
        return Query.of("top-keys", """
                        SELECT TIME_BUCKET('1h') AS t, entity_id, SUM(requests) AS n FROM points GROUP BY 1, 2
                        QUALIFY ROW_NUMBER() OVER (PARTITION BY t ORDER BY n DESC, entity_id) <= 3""").withQuestDb("""
                        SELECT t, entity_id, n FROM (
                          SELECT t, entity_id, n, ROW_NUMBER() OVER (PARTITION BY t ORDER BY n DESC, entity_id) AS place
                          FROM (SELECT timestamp_floor('1h', time) AS t, entity_id, SUM(requests) AS n FROM points GROUP BY 1, 2))
                        WHERE place <= 3""");
    }

    /** The peers are faster if they group before they join. */
    private static Query join() {
        return Query.of("join", """
                        SELECT t, plan, SUM(n), MAX(slowest)
                        FROM (SELECT TIME_BUCKET('1h') AS t, service_id, SUM(requests) AS n, MAX(latency) AS slowest FROM points GROUP BY 1, 2) p
                        JOIN users u ON p.service_id = u.service_id GROUP BY 1, 2 ORDER BY t""").withRunfold("""
                        SELECT TIME_BUCKET('1h') AS t, plan, SUM(requests), MAX(latency)
                        FROM points JOIN users USING (service_id) GROUP BY 1, 2 ORDER BY t""");
    }

    /** The peers get the filter inside. */
    private static Query filteredCte(String day) {
        String hourly =
                "SELECT TIME_BUCKET('1h') AS t, service_id, SUM(requests) AS n, AVG(latency) AS mean FROM points";
        String user = " WHERE service_id = 'user-000' AND ";
        return Query.of("filtered-cte", hourly + user + day + " GROUP BY 1, 2 ORDER BY t")
                .withRunfold("WITH hourly AS (" + hourly + " GROUP BY 1, 2) SELECT * FROM hourly" + user
                        + day.replace("time", "t") + " ORDER BY t");
    }

    private static String range(Instant from, int days) {
        return "time >= " + literal(from) + " AND time < " + literal(from.plus(Duration.ofDays(days)));
    }

    private static String literal(Instant time) {
        return "'" + time.toString().replace("Z", "") + "'";
    }
}
