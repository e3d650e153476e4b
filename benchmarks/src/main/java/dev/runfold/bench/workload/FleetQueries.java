package dev.runfold.bench.workload;

import java.time.Duration;
import java.time.Instant;
import java.util.List;

/** What dispatchers, mechanics and managers ask of {@link Fleet}. A point stands for 1/120 of an hour. */
final class FleetQueries {
    private FleetQueries() {}

    static List<Query> of(Instant start, int days) {
        Instant midnight = start.plus(Duration.ofDays(days / 2));
        String day = Query.during(midnight, Duration.ofDays(1));
        String hour = Query.during(midnight.plus(Duration.ofHours(10)), Duration.ofHours(1));
        return List.of(
                Query.withoutQuestDb("on-the-road", """
                        SELECT TIME_BUCKET('15m') AS t, depot, COUNT(DISTINCT vehicle) FROM points
                        WHERE state = 'driving' AND %s GROUP BY 1, 2 ORDER BY t""".formatted(day)),
                Query.withoutQuestDb(
                                "last-position",
                                "SELECT vehicle, MAX(time), LAST(lat), LAST(lon), LAST(state), LAST(fuel_level) FROM points GROUP BY 1")
                        .withDuckDb("""
                                SELECT vehicle, MAX(time), ARG_MAX(lat, time), ARG_MAX(lon, time), ARG_MAX(state, time),
                                  ARG_MAX(fuel_level, time) FROM points GROUP BY 1"""),
                Query.withoutQuestDb("daily-distance", """
                        SELECT TIME_BUCKET('24h') AS t, vehicle, MAX(odometer) - MIN(odometer) FROM points GROUP BY 1, 2 ORDER BY t"""),
                Query.withoutQuestDb("fuel-economy", """
                        SELECT TIME_BUCKET('24h') AS t, model, 100 * SUM(fuel_rate) / NULLIF(SUM(speed), 0) AS litres_per_100km
                        FROM points GROUP BY 1, 2 ORDER BY t"""),
                Query.withoutQuestDb("time-by-state", """
                        SELECT TIME_BUCKET('1h') AS t, state, COUNT(*) / 120.0 AS hours FROM points GROUP BY 1, 2 ORDER BY t"""),
                Query.withoutQuestDb("idlers", """
                        SELECT driver, COUNT(*) FILTER (WHERE state = 'idling') / COUNT(*) AS share,
                          SUM(fuel_rate) FILTER (WHERE state = 'idling') / 120 AS litres
                        FROM points GROUP BY 1 HAVING COUNT(*) >= 600 ORDER BY share DESC, driver LIMIT 20"""),
                Query.withoutQuestDb("speeders", """
                        SELECT driver, depot, COUNT(*) AS n, MAX(speed) FROM points
                        WHERE speed > CASE WHEN model LIKE 'van%' THEN 110 ELSE 90 END
                        GROUP BY 1, 2 ORDER BY n DESC, driver LIMIT 20"""),
                Query.withoutQuestDb("speed-percentiles", """
                        SELECT depot, MEDIAN(speed), QUANTILE_CONT(speed, 0.85), QUANTILE_CONT(speed, 0.99)
                        FROM points WHERE state = 'driving' GROUP BY 1"""),
                Query.withoutQuestDb("hour-of-week", """
                        SELECT EXTRACT(dow FROM time) AS weekday, EXTRACT(hour FROM time) AS h, COUNT(*), AVG(speed)
                        FROM points WHERE speed > 0 GROUP BY 1, 2"""),
                Query.withoutQuestDb("top-faults", """
                        SELECT fault, model, COUNT(DISTINCT vehicle) AS vehicles, MIN(time), MAX(time) FROM points
                        WHERE fault IS NOT NULL GROUP BY 1, 2 ORDER BY vehicles DESC, fault, model LIMIT 25"""),
                Query.withoutQuestDb("overheating", """
                        SELECT vehicle, model, MAX(coolant) AS peak, COUNT(*) / 2.0 AS minutes FROM points
                        WHERE coolant > 95 AND %s GROUP BY 1, 2 ORDER BY peak DESC, vehicle LIMIT 50""".formatted(day)),
                Query.withoutQuestDb("rpm-histogram", """
                        SELECT model, rpm // 250 * 250 AS band, COUNT(*), AVG(fuel_rate) FROM points WHERE rpm > 0 GROUP BY 1, 2"""),
                Query.withoutQuestDb("stop-map", """
                        SELECT CAST(FLOOR(lat * 20) AS BIGINT) AS y, CAST(FLOOR(lon * 20) AS BIGINT) AS x, COUNT(*) AS n
                        FROM points WHERE state <> 'driving' AND lat IS NOT NULL GROUP BY 1, 2 ORDER BY n DESC, y, x LIMIT 500"""),
                Query.withoutQuestDb("geofence", """
                        SELECT vehicle, driver, MIN(time), MAX(time) FROM points
                        WHERE lat BETWEEN 47.8 AND 48.2 AND lon BETWEEN 6.7 AND 7.3 AND %s GROUP BY 1, 2""".formatted(day)),
                Query.withoutQuestDb("cargo-and-fuel", """
                        SELECT model, cargo_kg // 1000 AS tonnes, AVG(fuel_rate / speed * 100), STDDEV_SAMP(fuel_rate / speed * 100)
                        FROM points WHERE speed >= 60 AND cargo_kg IS NOT NULL GROUP BY 1, 2 HAVING COUNT(*) >= 20"""),
                Query.withoutQuestDb("gps-coverage", """
                        SELECT TIME_BUCKET('24h') AS t, depot, COUNT(lat) / COUNT(*) FROM points GROUP BY 1, 2 ORDER BY t"""),
                Query.withoutQuestDb("hard-stops", """
                        SELECT driver, COUNT(*) AS n FROM (
                          SELECT driver, speed - LAG(speed) OVER (PARTITION BY vehicle ORDER BY time) AS change FROM points WHERE %s)
                        WHERE change < -60 GROUP BY 1 ORDER BY n DESC, driver LIMIT 20""".formatted(day)),
                Query.withoutQuestDb("refuellings", """
                        SELECT time, vehicle, fuel_level - LAG(fuel_level) OVER (PARTITION BY vehicle ORDER BY time) AS added
                        FROM points WHERE depot = 'depot-0' QUALIFY added > 20 ORDER BY time"""),
                Query.withoutQuestDb("one-vehicle", """
                        SELECT TIME_BUCKET('5m') AS t, AVG(speed), MAX(rpm), MAX(coolant), MIN(fuel_level) FROM points
                        WHERE vehicle = 'V10007' GROUP BY 1 ORDER BY t"""),
                Query.withoutQuestDb("replay", """
                        SELECT * FROM points WHERE vehicle IN ('V10002', 'V10005', 'V10007') AND %s ORDER BY time""".formatted(hour)));
    }
}
