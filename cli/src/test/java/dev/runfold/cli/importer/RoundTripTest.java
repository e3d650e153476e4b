package dev.runfold.cli.importer;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What query writes, import reads back unchanged. */
class RoundTripTest extends ImportFixture {
    private static final String ALL = "SELECT * FROM source ORDER BY time";

    @BeforeEach
    void fill() {
        String json = """
                {"time":"1677-09-22T00:00:00.000000001Z","s":"007","n":-9223372036854775808,"x":-0.0,"ok":true,"seen":"2262-04-11T00:00:00.999999999Z","raw":"\\\\x00ff","words":["é",""],"ids":[1,-2]}
                {"time":"2026-01-01T00:00:00Z","s":"","n":9007199254740993,"x":"NaN","ok":false,"raw":"\\\\x","words":[],"ids":[]}
                {"time":"2026-01-02T00:00:00Z","s":"NA","x":4.9e-324}
                {"time":"2026-01-03T00:00:00Z"}
                """;
        cli.run("import", file("source.json", json), "--into=source", "--type=raw=binary")
                .succeeded();
    }

    @ParameterizedTest
    @ValueSource(strings = {"parquet", "arrow"})
    void everyResultComesBackAsItWas(String format) {
        List<String> queries = List.of(
                ALL,
                "SELECT * FROM source WHERE s IS NULL",
                "SELECT * FROM source WHERE n = 5",
                "SELECT n, time AS bucket, x FROM source",
                "SELECT s, seen FROM source",
                "SELECT s, s FROM source",
                "SELECT time AS a, seen AS b, n AS time FROM source",
                "SELECT ok, 1.0 AS whole, '2026-01-01' AS day FROM source",
                "SELECT time, 1 AS one FROM source WHERE n IS NULL");
        for (String query : queries) {
            cli.withInput(export(format, query)).run("import", "-", "--into=m").succeeded();
            assertThat(cli.rows("SELECT * FROM m")).as(query).containsExactlyInAnyOrderElementsOf(cli.rows(query));
            assertThat(export("arrow", "SELECT * FROM m LIMIT 0"))
                    .as("the schema of " + query)
                    .isEqualTo(export("arrow", query + " LIMIT 0"));
            cli.rows("DROP MEASURE m");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"parquet", "arrow"})
    void manyBatchesComeBack(String format) {
        cli.run(
                        "import",
                        file(
                                "many.csv",
                                "ts,id,v\n" + lines(150_000, row -> (1_700_000_000 + row) + ",r" + row + "," + row)),
                        "--into=many")
                .succeeded();
        run(file("many", export(format, "SELECT * FROM many"))).succeeded();
        assertThat(cli.rows("SELECT COUNT(*), SUM(v) FROM m WHERE id = 'r' || CAST(v AS STRING)"))
                .containsExactly("150000,11249925000");
    }

    @Test
    void jsonComesBack() {
        String json = cli.run("query", "--format=json", ALL).succeeded().out();
        load(json, "--type=raw=binary");
        assertThat(cli.run("query", "--format=json", "SELECT * FROM m ORDER BY time")
                        .out())
                .isEqualTo(json);
    }

    @Test
    void duckDbReadsTheParquetFile() throws SQLException {
        assertThat(readByDuckDb(ALL + " LIMIT 3", "epoch_ns(time), s, n, x, ok, hex(raw), words::TEXT, ids::TEXT"))
                .containsExactly(
                        "-9223286399999999999|007|-9223372036854775808|-0.0|true|00FF|[é, '']|[1, -2]",
                        "1767225600000000000||9007199254740993|nan|false||[]|[]",
                        "1767312000000000000|NA|5e-324");
    }

    @Test
    void duckDbReadsStructsAndMaps() throws SQLException {
        String query = "SELECT CASE WHEN i < 2 THEN {'a': NULLIF(i, 0), 'b': [['x', NULL], []]} END AS s,"
                + " MAP {i: [0.5]} AS m FROM range(3) t(i) ORDER BY i";
        assertThat(readByDuckDb(query, "s::TEXT, m::TEXT"))
                .containsExactly(
                        "{'a': NULL, 'b': [[x, NULL], []]}|{0=[0.5]}",
                        "{'a': 1, 'b': [[x, NULL], []]}|{1=[0.5]}",
                        "{2=[0.5]}");
    }

    private List<String> readByDuckDb(String query, String columns) throws SQLException {
        String file = file("out.parquet", export("parquet", query));
        List<String> rows = new ArrayList<>();
        try (Connection duck = DriverManager.getConnection("jdbc:duckdb:");
                Statement statement = duck.createStatement()) {
            statement.execute("SET autoinstall_known_extensions = false");
            try (ResultSet result =
                    statement.executeQuery("SELECT concat_ws('|', " + columns + ") FROM '" + file + "'")) {
                while (result.next()) {
                    rows.add(result.getString(1));
                }
            }
        }
        return rows;
    }

    @ParameterizedTest
    @ValueSource(strings = {"parquet", "arrow"})
    void aFileHoldsOneResultAndNeverGoesToATerminal(String format) {
        assertThat(cli.withTerminal("out")
                        .run("query", "--format", format, "DROP MEASURE source")
                        .failure())
                .contains("terminal", "> FILE");

        ByteArrayOutputStream cut = new ByteArrayOutputStream();
        assertThat(cli.run(cut, "query", "--format", format, ALL + "; SELECT 1").failure())
                .contains("statement 2 of 2", "holds one result");
        assertThat(run(file("cut", cut.toByteArray())).failure()).contains("damaged");

        run(file("one", export(format, "FLUSH; " + ALL + "; FLUSH"))).succeeded();
        assertThat(stored("*")).isEqualTo(cli.rows(ALL));
    }

    private byte[] export(String format, String sql) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        cli.run(bytes, "query", "--format", format, sql).succeeded();
        return bytes.toByteArray();
    }
}
