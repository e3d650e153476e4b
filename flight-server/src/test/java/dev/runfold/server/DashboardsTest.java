package dev.runfold.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.runfold.engine.Settings;
import dev.runfold.server.auth.Secret;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.arrow.flight.CallOption;
import org.apache.arrow.flight.FlightCallHeaders;
import org.apache.arrow.flight.FlightClient;
import org.apache.arrow.flight.FlightInfo;
import org.apache.arrow.flight.FlightStream;
import org.apache.arrow.flight.HeaderCallOption;
import org.apache.arrow.flight.Location;
import org.apache.arrow.flight.sql.FlightSqlClient;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.util.DateUtility;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/**
 * What dashboards send by Flight SQL. Grafana's statements are as the source of its InfluxDB plugin builds them, with the macros
 * written out. Superset's are as 4.1.2 sent them.
 */
@Timeout(120)
class DashboardsTest {
    private static final String TIME_FILTER = "time >= '2026-02-18T00:00:00Z' AND time <= '2026-02-19T00:00:00Z'";
    private static final String BUILDER_RANGE = "WHERE \"time\" >= cast('2026-02-18T01:00:00+01:00' as timestamp)"
            + " AND \"time\" <= cast('2026-02-19T00:00:00Z' as timestamp) ";
    private static final String SUPERSET_RANGE =
            "WHERE time >= '2026-02-18 00:00:00.000000' AND time < '2026-02-19 00:00:00.000000' ";

    @TempDir
    static Path directory;

    private static TestServer server;
    private static BufferAllocator allocator;
    private static FlightSqlClient client;

    @BeforeAll
    static void start() throws IOException {
        Path users = Files.writeString(
                directory.resolve("users"),
                "viewer " + Secret.ofToken("t-viewer").text() + " read:sw read:other\n");
        server = new TestServer(directory.resolve("data"), Settings.defaults(), users);
        for (String statement : List.of(
                "CREATE GROUP sw",
                "CREATE GROUP other",
                "CREATE TABLE other.api_calls (elsewhere INT)",
                "CREATE TABLE sw.\"api-calls\" (n INT)",
                "CREATE MEASURE sw.api_calls (service STRING TAG, requests INT, latency FLOAT, ok BOOL, ENTITY (service))",
                """
                INSERT INTO sw.api_calls VALUES ('2026-02-18 13:47:38.5', 'auth', 1, 2, true), ('2026-02-18 13:47:39', 'auth', 2, 4, true),
                  ('2026-02-18 13:48', 'auth', 3, 6, false), ('2026-02-18 14:00', 'cart', 10, 1, true), ('2026-02-20', 'cart', 100, 9, true)""",
                "CREATE VIEW sw.slow AS SELECT * FROM sw.api_calls WHERE latency > 5")) {
            server.rows(statement);
        }
        allocator = new RootAllocator();
        client = new FlightSqlClient(
                FlightClient.builder(allocator, Location.forGrpcInsecure("127.0.0.1", server.server.port()))
                        .build());
    }

    @AfterAll
    static void stop() throws Exception {
        client.close();
        allocator.close();
        server.close();
    }

    @Test
    void grafanaChecksItsSourceAndFillsItsMenus() throws Exception {
        assertThat(rows("select 1")).containsExactly("1");
        for (String schema : List.of("'iox'", "database()", "'sw'")) {
            String tables = "SELECT table_name FROM information_schema.tables WHERE table_schema = " + schema
                    + " ORDER BY table_name";
            assertThat(rows(tables)).containsExactly("api-calls", "api_calls", "slow");
            assertThat(fetch(client.execute(tables, headers("other")))).hasSize(schema.equals("'sw'") ? 3 : 1);
            assertThat(rows("SELECT column_name, data_type FROM information_schema.columns WHERE table_schema = "
                            + schema + " AND table_name = 'api_calls' ORDER BY column_name"))
                    .containsExactly("latency|FLOAT", "ok|BOOL", "requests|INT", "service|STRING", "time|TIMESTAMP");
        }
        assertThat(rows("SELECT COUNT(*) FROM iox.api_calls")).containsExactly("5");
        assertThatThrownBy(() -> client.execute("SELECT * FROM iox.api_calls", headers("public")))
                .hasMessageContaining("needs the read right on group public");
    }

    @Test
    void grafanasMacros() throws Exception {
        String binned = "SELECT date_bin(interval '%d second', time, timestamp '1970-01-01T00:00:00Z') as time_binned,"
                + " SUM(requests) FROM api_calls WHERE " + TIME_FILTER + " GROUP BY time_binned ORDER BY 1";
        assertThat(rows(binned.replace("%d", "60")))
                .containsExactly("2026-02-18T13:47|3", "2026-02-18T13:48|3", "2026-02-18T14:00|10");
        assertThat(rows(binned.replace("%d", "0")))
                .containsExactly(
                        "2026-02-18T13:47:38.500|1",
                        "2026-02-18T13:47:39|2",
                        "2026-02-18T13:48|3",
                        "2026-02-18T14:00|10");
        assertThat(rows(
                        "SELECT date_bin_gapfill(interval '43200 second', time) AS time, SUM(requests) FROM api_calls WHERE "
                                + TIME_FILTER + " GROUP BY 1 ORDER BY 1"))
                .containsExactly("2026-02-18T00:00|null", "2026-02-18T12:00|16", "2026-02-19T00:00|null");

        String parts =
                "datepart('minute', time),datepart('hour', time),datepart('day', time),datepart('month', time),datepart('year', time)";
        String aliased = parts.replaceAll("datepart\\('(\\w+)', time\\)", "$0 as time_$1");
        assertThat(rows("SELECT " + aliased + ", COUNT(*) FROM api_calls WHERE " + TIME_FILTER + " GROUP BY " + parts
                        + " ORDER BY time_minute"))
                .containsExactly("0|14|18|2|2026|1", "47|13|18|2|2026|2", "48|13|18|2|2026|1");
    }

    @Test
    void grafanasQueryBuilder() throws Exception {
        assertThat(
                        rows(
                                "SELECT AVG(\"latency\"), COUNT(*), COUNT(\"ok\") AS n, MAX(\"latency\"), MIN(\"requests\"), SUM(\"requests\"),"
                                        + " VARIANCE(\"latency\"), STDDEV(\"latency\"), \"service\" FROM \"api_calls\" "
                                        + BUILDER_RANGE
                                        + "AND (\"service\" = 'auth' AND latency > 1) GROUP BY \"service\" ORDER BY \"service\" DESC LIMIT 50"))
                .containsExactly("4.0|3|3|6.0|1|6|4.0|2.0|auth");

        String points =
                "SELECT \"time\", \"requests\" FROM \"api_calls\" " + BUILDER_RANGE + "ORDER BY \"time\" ASC LIMIT 1";
        assertThat(rows(points)).containsExactly("2026-02-18T13:47:38.500|1");
        // Grafana takes every time for nanoseconds.
        assertThat(client.execute(points, headers("sw"))
                        .getSchemaOptional()
                        .orElseThrow()
                        .findField("time")
                        .getType())
                .isEqualTo(new ArrowType.Timestamp(TimeUnit.NANOSECOND, "UTC"));
    }

    @Test
    void aQueryThatFailsBeforeItsFirstRowSendsNoSchema() throws Exception {
        server.rows("CREATE MEASURE other.many (k INT TAG, v INT, ENTITY (k))");
        try {
            server.rows("INSERT INTO other.many SELECT to_timestamp(i), i % 8, i FROM range(100000) r(i)");
            FlightInfo info =
                    client.execute("SELECT k, SUM(v + 9223372036854675808 + 1) FROM many GROUP BY k", headers("other"));
            try (FlightStream stream =
                    client.getStream(info.getEndpoints().get(0).getTicket(), headers("other"))) {
                assertThatThrownBy(stream::getSchema).hasMessageContaining("does not fit INT");
            }
        } finally {
            server.rows("DROP MEASURE other.many");
        }
    }

    @Test
    void supersetFindsATableByItsNameAsAPattern() throws Exception {
        assertThat(fetch(client.getTables(null, "sw", "api_calls", null, false, headers("sw"))))
                .containsExactly("runfold|sw|api_calls|TABLE", "runfold|sw|api-calls|TABLE");
    }

    @Test
    void supersetsTimeGrains() throws Exception {
        List<String> grains = Pattern.compile(": \"(.*\\{col}.*)\",")
                .matcher(Files.readString(Path.of("../examples/superset/time_grains.py")))
                .results()
                .map((MatchResult line) -> line.group(1).replace("{col}", "time"))
                .toList();
        List<String> starts = new ArrayList<>();
        for (String grain : grains) {
            starts.addAll(rows("SELECT " + grain + " AS time, sum(requests) AS \"SUM(requests)\" \nFROM sw.api_calls \n"
                    + SUPERSET_RANGE + "AND requests IN (1) GROUP BY " + grain + "\n LIMIT 10000"));
        }
        assertThat(String.join(" ", starts).replace("2026-", "").replace("|1", ""))
                .isEqualTo(
                        "02-18T13:47:38 02-18T13:47:35 02-18T13:47:30 02-18T13:47 02-18T13:45 02-18T13:40 02-18T13:45 02-18T13:30"
                                + " 02-18T13:00 02-18T12:00 02-18T00:00 02-16T00:00 02-15T00:00 02-16T00:00 02-21T00:00 02-22T00:00"
                                + " 02-01T00:00 01-01T00:00 01-01T00:00");
    }

    @Test
    void supersetsCharts() throws Exception {
        String byDay = "SELECT DATE_TRUNC('day', time) AS time, service AS service, ";
        String grouped = "GROUP BY DATE_TRUNC('day', time), service";
        assertThat(rows(byDay
                        + "sum(requests) AS \"SUM(requests)\" \nFROM sw.api_calls JOIN (SELECT service AS service__,"
                        + " sum(requests) AS mme_inner__ \nFROM sw.api_calls \n" + SUPERSET_RANGE
                        + "GROUP BY service ORDER BY sum(requests) DESC\n LIMIT 1) AS series_limit ON service = service__ \n"
                        + SUPERSET_RANGE + grouped + " ORDER BY \"SUM(requests)\" DESC\n LIMIT 10000"))
                .containsExactly("2026-02-18T00:00|cart|10");
        assertThat(rows(byDay
                        + "AVG(latency) AS \"AVG(latency)\", count(DISTINCT service) AS \"COUNT_DISTINCT(service)\","
                        + " COUNT(*) AS count \nFROM (SELECT time, service, latency FROM sw.api_calls WHERE ok\n) AS virtual_table \n"
                        + SUPERSET_RANGE + grouped + "\n LIMIT 10000"))
                .containsExactlyInAnyOrder("2026-02-18T00:00|auth|3.0|1|2", "2026-02-18T00:00|cart|1.0|1|1");
        assertThat(rows(byDay + "sum(requests) AS \"SUM(requests)\" \nFROM sw.api_calls \n" + SUPERSET_RANGE
                        + "AND service IN ('auth', 'it''s') AND ok IS true AND lower(service) LIKE lower('A%') AND latency > 1.5 "
                        + grouped + "\n LIMIT 10000"))
                .containsExactly("2026-02-18T00:00|auth|3");
        assertThat(rows("SELECT time AS time, service AS service \nFROM sw.api_calls \n" + SUPERSET_RANGE
                        + "ORDER BY time DESC\n LIMIT 1 OFFSET 1"))
                .containsExactly("2026-02-18T13:48|auth");
        assertThat(rows("SELECT DISTINCT service AS column_values \nFROM sw.api_calls\n LIMIT 10000"))
                .containsExactlyInAnyOrder("auth", "cart");
    }

    /** Both clients send these two with every call, and make no handshake. */
    private static CallOption headers(String group) {
        FlightCallHeaders headers = new FlightCallHeaders();
        headers.insert("database", group);
        headers.insert("authorization", "Bearer t-viewer");
        return new HeaderCallOption(headers);
    }

    private static List<String> rows(String sql) throws Exception {
        return fetch(client.execute(sql, headers("sw")));
    }

    /** Both clients read just one endpoint. */
    private static List<String> fetch(FlightInfo info) throws Exception {
        assertThat(info.getEndpoints()).hasSize(1);
        List<String> rows = new ArrayList<>();
        try (FlightStream stream = client.getStream(info.getEndpoints().get(0).getTicket(), headers("sw"))) {
            while (stream.next()) {
                for (int next = 0; next < stream.getRoot().getRowCount(); next++) {
                    int row = next;
                    rows.add(stream.getRoot().getFieldVectors().stream()
                            .map(column -> column.getObject(row) instanceof Long nanos
                                            && column.getField().getType() instanceof ArrowType.Timestamp
                                    ? DateUtility.getLocalDateTimeFromEpochNano(nanos)
                                            .toString()
                                    : String.valueOf(column.getObject(row)))
                            .collect(Collectors.joining("|")));
                }
            }
        }
        return rows;
    }
}
