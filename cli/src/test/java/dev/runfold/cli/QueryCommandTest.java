package dev.runfold.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.runfold.cli.console.Console;
import dev.runfold.cli.db.Database;
import dev.runfold.cli.db.DatabaseOptions;
import dev.runfold.cli.db.Rows;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;

class QueryCommandTest {
    private static final String HOSTILE = "a\u001b[2J\r\n\u009b\u202e\"\\é";

    private Cli cli;

    @BeforeEach
    void open(@TempDir Path data) {
        cli = Cli.on(data);
    }

    @Test
    void tableAlignsByDisplayWidth() {
        createSample();
        assertThat(print("table", "SELECT name, n, x FROM m ORDER BY time")).isEqualTo("""
                        name |                n |                x
                        -----+------------------+-----------------
                        東京 | 9007199254740993 | 103874276367.507
                             |             NULL |           1.0e-9
                        NULL |               -1 |              NaN
                        """);
    }

    @Test
    void aDeleteTellsItsCountOnStandardError() {
        createSample();
        assertThat(cli.run("query", "DELETE FROM m WHERE n < 0; TRUNCATE m; TRUNCATE m")
                        .succeeded()
                        .err()
                        .lines())
                .containsExactly("1 row deleted", "2 rows deleted", "0 rows deleted");
    }

    @Test
    void csvTellsNullFromEmptyAndKeepsEveryDigit() {
        createSample();
        assertThat(print("csv", "SELECT time, name, n, x FROM m ORDER BY time")).isEqualTo("""
                        time,name,n,x
                        2026-01-01T00:00:00.000000001Z,東京,9007199254740993,103874276367.507
                        2026-01-02T00:00:00Z,"",,1.0e-9
                        2026-01-03T00:00:00Z,,-1,NaN
                        """);
    }

    @Test
    void jsonIsOneArrayForEachResult() {
        createSample();
        assertThat(print("json", "SELECT name, n, x FROM m ORDER BY time; FLUSH; SELECT n FROM m WHERE n = 5"))
                .isEqualTo("""
                        [{"name":"東京","n":9007199254740993,"x":103874276367.507},
                        {"name":"","n":null,"x":1.0e-9},
                        {"name":null,"n":-1,"x":"NaN"}]
                        []
                        """);
    }

    @Test
    void intervalsAndArraysOfFloatsPrintInEachFormat() {
        String sql = "SELECT INTERVAL '36h0.5s' AS d, [0.5, 'NaN'::FLOAT] AS x, [TIMESTAMP '2026-01-01'] AS t";
        assertThat(print("table", sql)).contains("1 day 12:00:00.5 | [0.5,\"NaN\"] | [\"2026-01-01T00:00:00Z\"]");
        assertThat(print("csv", sql)).startsWith("d,x,t\n1 day 12:00:00.5,\"[0.5,");
        assertThat(print("json", sql))
                .isEqualTo("[{\"d\":\"1 day 12:00:00.5\",\"x\":[0.5,\"NaN\"],\"t\":[\"2026-01-01T00:00:00Z\"]}]\n");
    }

    @Test
    void structsAndMapsPrintInEachFormat() {
        String sql = "SELECT {'a': 1, 'b': ['x', NULL]} AS s, MAP {2: 0.5} AS m";
        assertThat(print("table", sql)).contains("{\"a\":1,\"b\":[\"x\",null]} | {\"2\":0.5}");
        assertThat(print("csv", sql))
                .isEqualTo("s,m\n\"{\"\"a\"\":1,\"\"b\"\":[\"\"x\"\",null]}\",\"{\"\"2\"\":0.5}\"\n");
        assertThat(print("json", sql)).isEqualTo("[{\"s\":{\"a\":1,\"b\":[\"x\",null]},\"m\":{\"2\":0.5}}]\n");
    }

    @Test
    void controlCharactersNeverReachATerminal() {
        String sql = "SELECT '" + HOSTILE + "' AS \"\u001b]0;x\"";
        for (String format : List.of("table", "csv", "json")) {
            String out = cli.withTerminal("out")
                    .run("query", "--format", format, sql)
                    .succeeded()
                    .out();
            assertThat(out)
                    .contains("\\u001b[2J\\r\\n\\u009b\\u202e")
                    .doesNotContain("\u001b", "\r", "\u009b", "\u202e");
        }
        assertThat(cli.run("query", "SELECT 1 FROM \"\u001b[2J\"").failure()).doesNotContain("\u001b");
    }

    @Test
    void filesGetTheTextItself() throws IOException {
        String sql = "SELECT '" + HOSTILE + "' AS s";
        JsonNode json = new ObjectMapper().readTree(print("json", sql));
        assertThat(json.get(0).get("s").asText()).isEqualTo(HOSTILE);
        assertThat(print("csv", sql)).isEqualTo("s\n\"" + HOSTILE.replace("\"", "\"\"") + "\"\n");
    }

    @Test
    void csvTextIsNeverAFormula() {
        assertThat(
                        print(
                                "csv",
                                "SELECT '=1+1' AS \"=a\", '@x' AS b, '-2+3' AS c, ' +A1' AS d, 'x;=1' AS e, '-5' AS f, -5 AS g"))
                .isEqualTo("'=a,b,c,d,e,f,g\n'=1+1,'@x,'-2+3,' +A1,\"x;=1\",-5,-5\n");
    }

    @Test
    void aScriptStopsAtItsFirstFailure() {
        Cli.Outcome outcome = cli.withInput("SELECT 'a;b' AS s; SELECT nothing; CREATE GROUP later")
                .run("query", "--format", "csv");
        assertThat(outcome.failure()).contains("statement 2 of 3", "nothing");
        assertThat(outcome.out()).isEqualTo("s\n\"a;b\"\n");
        assertThat(cli.rows("SHOW GROUPS")).hasSize(1);
    }

    @Test
    void aFailureGivesItsLineInTheScript() {
        assertThat(cli.run("query", "-- a report\nSELECT 1;\n\nSELECT\n  nothing")
                        .failure())
                .contains("statement 2 of 2, which starts on line 4: line 2, column 3");
    }

    @Test
    void aPathMayBeMistakenOrBare(@TempDir Path folder) throws IOException {
        Path file = Files.writeString(folder.resolve("load.csv"), "time,v\n2026-01-01,1\n");
        assertThat(Cli.on(file).run("query", "SELECT 1").failure())
                .contains("load.csv: a file of that name is in the way");
        Path data = folder.resolve("data");
        Cli.on(data).run("import", file.toString(), "--into", "order").succeeded();
        assertThat(Cli.on(data).rows("SELECT v FROM \"order\"")).containsExactly("1");
        assertThat(Cli.at().run("verify", data.toString()).succeeded().err()).contains("no damage");
    }

    @Test
    void aNewDatabaseIsAnnouncedOnce() {
        Cli watched = cli.withTerminal("err");
        assertThat(watched.run("query", "SELECT * FROM load").failure()).contains("Started a new database in /");
        assertThat(watched.run("query", "SELECT 1").succeeded().err()).doesNotContain("Started");
    }

    @Test
    void anInsertCanBeCancelledBeforeItHasAResult(@TempDir Path data) throws IOException {
        Console console = new Console(
                InputStream.nullInputStream(),
                Writer.nullWriter(),
                OutputStream.nullOutputStream(),
                new PrintWriter(Writer.nullWriter()),
                Set.of(),
                Map.of());
        try (Database database = CommandLine.populateCommand(new DatabaseOptions(), "--data=" + data)
                .open(console)) {
            database.execute("CREATE MEASURE m (v INT)");
            database.execute("INSERT INTO m VALUES ('2026-01-01', 1)");
            try (Rows rows = database.query("INSERT INTO m SELECT time + INTERVAL '1d', v FROM m")) {
                rows.cancel();
                assertThatThrownBy(rows::next).hasMessageContaining("cancelled");
            }
            assertThat(database.list("SELECT v FROM m")).hasSize(1);
        }
    }

    @Test
    void wrongArgumentsSayWhereHelpIs() {
        assertThat(cli.run("query", "SELECT", "1").failure()).contains("put them in quotes");
        assertThat(cli.run("query", "report.sql").failure()).contains("runfold query < report.sql");
        assertThat(Cli.at().run("--format", "csv", "query", "SELECT 1").failure())
                .contains("after the command");
        Cli.Outcome outcome = Cli.at().run("qurey");
        assertThat(outcome.status()).isEqualTo(2);
        assertThat(outcome.err()).contains("runfold query", "runfold --help");
        assertThat(Cli.at().run("import", "--help").succeeded().out()).contains("--on-duplicate", "Examples:");
    }

    @Test
    void demoGivesTheSameAnswersWhenRunAgain() {
        String first = cli.run("demo").succeeded().out();
        assertThat(first).contains("-- Scalar", "-- Ranked", "-- Series", "customer-01 |", "2026-01-01T21:00:00Z");
        assertThat(cli.run("demo").succeeded().out()).isEqualTo(first);
    }

    private void createSample() {
        print("table", """
                CREATE MEASURE m (name STRING TAG, n INT, x FLOAT, ENTITY (name));
                INSERT INTO m (time, name, n, x) VALUES
                  ('2026-01-01T00:00:00.000000001Z', '東京', 9007199254740993, 103874276367.507),
                  ('2026-01-02', '', NULL, 1e-9), ('2026-01-03', NULL, -1, CAST('NaN' AS FLOAT))""");
    }

    private String print(String format, String sql) {
        return cli.run("query", "--format", format, sql).succeeded().out();
    }
}
