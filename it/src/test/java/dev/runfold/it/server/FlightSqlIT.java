package dev.runfold.it.server;

import static dev.runfold.it.server.Client.refusal;
import static org.assertj.core.api.Assertions.assertThat;

import java.sql.Types;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.apache.arrow.flight.CloseSessionRequest;
import org.apache.arrow.flight.FlightDescriptor;
import org.apache.arrow.flight.GetSessionOptionsRequest;
import org.apache.arrow.flight.SessionOptionValueFactory;
import org.apache.arrow.flight.SetSessionOptionsRequest;
import org.apache.arrow.flight.sql.FlightSqlClient;
import org.apache.arrow.flight.sql.impl.FlightSql.CommandStatementIngest.TableDefinitionOptions;
import org.apache.arrow.flight.sql.impl.FlightSql.CommandStatementIngest.TableDefinitionOptions.TableExistsOption;
import org.apache.arrow.flight.sql.impl.FlightSql.CommandStatementIngest.TableDefinitionOptions.TableNotExistOption;
import org.apache.arrow.flight.sql.util.TableRef;
import org.apache.arrow.vector.DurationVector;
import org.apache.arrow.vector.TimeStampVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The Flight SQL calls that the Java drivers do not make, and the statements that dashboards send. */
class FlightSqlIT {
    private static Client client;

    @BeforeAll
    static void connect() throws Exception {
        client = new Client(Setup.OPEN.server().port(), "database", "dash");
        client.run("CREATE GROUP dash", Points.create("cpu_load"), Points.create("cpuxload"));
        client.load("dash", "cpu_load", 12_000);
    }

    @AfterAll
    static void disconnect() {
        client.close();
    }

    /** The points are two minutes of 100 a second, and 1767225600 is their first second. */
    @ParameterizedTest
    @CsvSource(delimiterString = "=>", quoteCharacter = '`', textBlock = """
            select 1 => 1
            select count(*) from cpu_load where "time" >= cast('2026-01-01T00:01:30Z' as timestamp) => 3000
            select date_bin(interval '60 second', "time", timestamp '1970-01-01T00:00:00Z') as "time", min(n) \
              from "cpu_load" group by 1 order by 1 => 1767225600000000000|0 1767225660000000000|6000
            select table_name from information_schema.tables where table_schema = 'dash' and table_name like 'cpu%' \
              and table_type = 'BASE TABLE' order by 1 => cpu_load cpuxload
            select column_name from information_schema.columns where table_name = 'cpu_load' \
              order by ordinal_position => time host n
            SELECT DATE_TRUNC('minute', time) AS time, count(n) AS "COUNT(n)" FROM dash.cpu_load \
              WHERE time >= TIMESTAMP '2026-01-01 00:01:00.000000' GROUP BY DATE_TRUNC('minute', time) \
              LIMIT 10000 => 1767225660000000000|6000
            SELECT DATE_BIN(INTERVAL '5 minutes', time) AS t, max(n) FROM dash.cpu_load \
              GROUP BY DATE_BIN(INTERVAL '5 minutes', time) => 1767225600000000000|11999
            SELECT host AS host FROM dash.cpu_load GROUP BY host ORDER BY sum(n) DESC LIMIT 2 => host-99 host-98
            SELECT COUNT(*) FROM runfold.dash.cpu_load => 12000
            """)
    void dashboardStatementsRun(String statement, String rows) throws Exception {
        assertThat(String.join(" ", client.fetch(client.sql.execute(statement))))
                .isEqualTo(rows);
    }

    @Test
    void anEmptyResultHasAnEndpointAndErrorsComeBeforeTheStream() throws Exception {
        assertThat(client.fetch(client.sql.execute("SELECT * FROM cpuxload"))).isEmpty();
        refusal("SYNTAX_ERROR", () -> client.sql.execute("SELEC 1"));
        refusal("NOT_FOUND", () -> client.sql.prepare("SELECT * FROM absent"));
        refusal("INVALID_STATEMENT", () -> client.sql.executeUpdate("SELECT 1"));
        refusal("UNSUPPORTED", () -> client.sql.beginTransaction());
    }

    @Test
    void catalogCallsFilter() throws Exception {
        FlightSqlClient sql = client.sql;
        TableRef table = TableRef.of("runfold", "dash", "cpu_load");
        assertThat(client.fetch(sql.getCatalogs())).containsExactly("runfold");
        assertThat(client.fetch(sql.getTableTypes())).containsExactly("TABLE", "VIEW");
        assertThat(client.fetch(sql.getSchemas(null, "d_s%"))).containsExactly("runfold|dash");
        assertThat(client.fetch(sql.getSchemas("other", null))).isEmpty();
        for (String type : List.of("TABLE", "table", "BASE TABLE")) {
            assertThat(client.fetch(sql.getTables(null, "dash", "cpu_load", List.of(type), false)))
                    .hasSize(2);
        }
        assertThat(client.fetch(sql.getTables(null, "dash", "cpu\\_load", null, false)))
                .containsExactly("runfold|dash|cpu_load|TABLE");
        assertThat(client.fetch(sql.getTables(null, "dash", null, List.of("VIEW"), true)))
                .isEmpty();
        assertThat(client.fetch(sql.getPrimaryKeys(table)))
                .containsExactly(
                        "runfold|dash|cpu_load|host|1|cpu_load_pkey", "runfold|dash|cpu_load|time|2|cpu_load_pkey");
        assertThat(client.fetch(sql.getImportedKeys(table))).isEmpty();
        assertThat(client.fetch(sql.getExportedKeys(table))).isEmpty();
        assertThat(client.fetch(sql.getCrossReference(table, table))).isEmpty();
        assertThat(client.fetch(sql.getXdbcTypeInfo())).hasSize(8);
        assertThat(client.fetch(sql.getXdbcTypeInfo(Types.BIGINT)))
                .singleElement()
                .asString()
                .startsWith("INT|");
        assertThat(client.fetch(sql.getSqlInfo(new int[] {0, 3, 504, 999_999})))
                .containsExactly("0|Runfold", "3|false", "504|\"");
    }

    @Test
    void viewsAreListedAndReadButNotWritten() throws Exception {
        client.run("CREATE GROUP shown");
        client.run(
                "CREATE VIEW shown.hosts AS SELECT host, MAX(n) AS n FROM dash.cpu_load WHERE host = 'host-99' GROUP BY host");
        client.run("CREATE TABLE shown.gone (a INT)");
        client.run("CREATE VIEW shown.broken AS SELECT * FROM gone");
        client.run("DROP TABLE shown.gone");
        try {
            assertThat(client.fetch(client.sql.getTables(null, "shown", null, List.of("VIEW"), false)))
                    .containsExactly("runfold|shown|broken|VIEW", "runfold|shown|hosts|VIEW");
            assertThat(client.fetch(client.sql.getTables(null, "shown", null, null, true)))
                    .hasSize(2);
            assertThat(client.fetch(client.sql.getTables(null, "shown", null, List.of("TABLE"), false)))
                    .isEmpty();

            FlightDescriptor path = FlightDescriptor.path("shown", "hosts");
            assertThat(client.flight.getSchema(path).getSchema().getFields())
                    .map(Field::getName)
                    .containsExactly("host", "n");
            assertThat(client.fetch(client.flight.getInfo(path))).containsExactly("host-99|11999");
            assertThat(refusal(
                            "INVALID_STATEMENT",
                            () -> client.sql.executeUpdate("INSERT INTO shown.hosts VALUES ('a', 1)")))
                    .contains("is a view");
        } finally {
            client.run("DROP GROUP shown CASCADE");
        }
    }

    @Test
    void ingestCreatesAppendsAndReplaces() throws Exception {
        var create = TableNotExistOption.TABLE_NOT_EXIST_OPTION_CREATE;
        var fail = TableNotExistOption.TABLE_NOT_EXIST_OPTION_FAIL;
        var append = TableExistsOption.TABLE_EXISTS_OPTION_APPEND;
        var replace = TableExistsOption.TABLE_EXISTS_OPTION_REPLACE;
        try (VectorSchemaRoot batch = Points.fill(Points.newBatch(), 0, 50)) {
            refusal("NOT_FOUND", () -> ingest(batch, fail, append));
            assertThat(ingest(batch, create, append)).isEqualTo(50);
            refusal("ALREADY_EXISTS", () -> ingest(batch, create, TableExistsOption.TABLE_EXISTS_OPTION_FAIL));
            assertThat(ingest(Points.fill(batch, 50, 20), fail, append)).isEqualTo(20);

            batch.getVector("time").setNull(3);
            assertThat(refusal("INVALID_DATA", () -> ingest(batch, create, replace)))
                    .contains("time", "row 4");
            assertThat(client.run("SELECT COUNT(*) FROM loaded")).containsExactly("70");

            assertThat(ingest(Points.fill(batch, 500, 5), create, replace)).isEqualTo(5);
            assertThat(client.run("SELECT COUNT(*), MIN(n) FROM loaded")).containsExactly("5|500");
        }
    }

    @Test
    void aBatchOfParametersIsStoredWholeOrNotAtAll() throws Exception {
        client.run(Points.create("bound"));
        try (FlightSqlClient.PreparedStatement insert =
                client.sql.prepare("INSERT INTO bound (time, host, n) VALUES (?, ?, ? + 1)")) {
            VectorSchemaRoot batch = Points.fill(Points.newBatch(), 0, 5000);
            insert.setParameters(batch);
            assertThat(insert.executeUpdate()).isEqualTo(5000);

            Points.fill(batch, 5000, 10).getVector("time").setNull(9);
            assertThat(refusal("INVALID_DATA", insert::executeUpdate)).contains("row 10");
        }
        assertThat(client.run("SELECT COUNT(*), MIN(n), MAX(n) FROM bound")).containsExactly("5000|1|5000");
    }

    @Test
    void intervalsCrossAsDurationsAndABoundMayLieBeyondTheRangeOfTimes() throws Exception {
        try (FlightSqlClient.PreparedStatement query = client.sql.prepare(
                "SELECT MAX(time) - MIN(time), QUANTILE_CONT(n, [0, 0.5]) FROM cpu_load WHERE time - '2026-01-01' < ? AND time < ?")) {
            VectorSchemaRoot values = VectorSchemaRoot.create(
                    new Schema(List.of(
                            Field.nullable("length", new ArrowType.Duration(TimeUnit.SECOND)),
                            Field.nullable("end", new ArrowType.Timestamp(TimeUnit.SECOND, "UTC")))),
                    Client.ALLOCATOR);
            ((DurationVector) values.getVector(0)).setSafe(0, 60);
            ((TimeStampVector) values.getVector(1))
                    .setSafe(0, Instant.parse("9999-12-31T00:00:00Z").getEpochSecond());
            values.setRowCount(1);
            query.setParameters(values);
            assertThat(client.fetch(query.execute())).containsExactly("PT59S|[0.0,2999.5]");
        }
    }

    @Test
    void aSessionChoosesItsGroupAndAPreparedStatementKeepsIt() throws Exception {
        try (Client session = new Client(Setup.OPEN.server().port())) {
            assertThat(set(session, "schema", "absent")).isFalse();
            assertThat(set(session, "colour", "red")).isFalse();
            assertThat(set(session, "catalog", "runfold")).isTrue();
            assertThat(set(session, "schema", "dash")).isTrue();
            assertThat(session.sql
                            .getSessionOptions(new GetSessionOptionsRequest())
                            .getSessionOptions())
                    .containsEntry("schema", SessionOptionValueFactory.makeSessionOptionValue("dash"));
            FlightSqlClient.PreparedStatement count = session.sql.prepare("SELECT COUNT(*) FROM cpu_load");

            session.sql.closeSession(new CloseSessionRequest());
            refusal("NOT_FOUND", () -> session.sql.execute("SELECT COUNT(*) FROM cpu_load"));
            assertThat(session.fetch(count.execute())).containsExactly("12000");
        }
    }

    private static boolean set(Client session, String name, String value) {
        var request =
                new SetSessionOptionsRequest(Map.of(name, SessionOptionValueFactory.makeSessionOptionValue(value)));
        return !session.sql.setSessionOptions(request).hasErrors();
    }

    private static long ingest(VectorSchemaRoot batch, TableNotExistOption missing, TableExistsOption present) {
        var definition = TableDefinitionOptions.newBuilder()
                .setIfNotExist(missing)
                .setIfExists(present)
                .build();
        return client.sql.executeIngest(
                batch, new FlightSqlClient.ExecuteIngestOptions("loaded", definition, null, null, null));
    }
}
