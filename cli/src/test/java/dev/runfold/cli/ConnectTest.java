package dev.runfold.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import dev.runfold.engine.Engine;
import dev.runfold.engine.Settings;
import dev.runfold.server.RunfoldServer;
import dev.runfold.server.ServerOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The commands against a server that has users. */
class ConnectTest {
    private static final String PASSWORD = "pässword: 1";

    @TempDir
    static Path folder;

    private static Engine engine;
    private static RunfoldServer server;
    private static String readerToken;

    @BeforeAll
    static void start() {
        Path users = folder.resolve("users");
        Cli.at()
                .withInput(PASSWORD)
                .run("user", "ops", "--users=" + users, "--admin=*")
                .succeeded();
        readerToken = Cli.at()
                .run("user", "reader", "--users=" + users, "--token", "--read=*")
                .succeeded()
                .out();
        engine = Engine.open(folder.resolve("served"), Settings.defaults());
        server = RunfoldServer.start(
                engine, new ServerOptions("127.0.0.1", 0, null, null, users, false, null, null, Duration.ofMinutes(1)));
    }

    @AfterAll
    static void stop() {
        server.close();
        engine.close();
    }

    @Test
    void outputAndErrorsAreThoseOfAnEmbeddedDatabase() {
        String script = """
                CREATE GROUP "grüppe"; CREATE MEASURE m (s STRING TAG, a INT[] TAG, x FLOAT, ENTITY (s));
                INSERT INTO m (time, s, x) VALUES ('2026-01-01', 'é', 0.1), ('2026-01-02', NULL, 2);
                SELECT * FROM m ORDER BY time; SELECT s FROM m WHERE x < 0; SELECT ß FROM "grüppe".m""";
        Cli.Outcome embedded = Cli.on(folder.resolve("embedded")).run("query", "--group=grüppe", script);
        assertThat(embedded.failure()).contains("statement 6 of 6", "ß");
        assertThat(asOps().run("query", "--group=grüppe", script)).isEqualTo(embedded);
        assertThat(asOps().withTerminal("err")
                        .run("query", "INSERT INTO \"grüppe\".m (time) VALUES ('2026-01-03')")
                        .succeeded()
                        .err())
                .startsWith("1 row written in ");
    }

    @Test
    void lineProtocolIsImportedThroughAServer() {
        Cli sender = asOps().withInput(
                        "a.b,v=tag,k=1 v=1 1700000000\nplain,k=1 x=1i 1700000000\nplain,k=1 y=t 1700000000\n");
        sender.run("import", "-", "--group=lines").succeeded();
        assertThat(sender.run("import", "-", "--group=lines").succeeded().err())
                .contains("0 points stored in lines.a.b");
        assertThat(asOps().rows("SELECT * FROM lines.\"a.b\"")).containsExactly("2023-11-14T22:13:20Z,tag,1,1.0");
        assertThat(asOps().rows("SELECT k, x, y FROM lines.plain")).containsExactly("1,1,true");
    }

    @Test
    void aTokenHasItsUsersRights() throws IOException {
        String csv = Files.writeString(folder.resolve("in.csv"), "t,v\n2026-01-01,1\n")
                .toString();
        Cli reader = Cli.at("--connect", server.location()).withVariable("RUNFOLD_TOKEN", readerToken);
        assertThat(reader.run("import", csv, "--into", "loaded").failure())
                .contains("no measure public.loaded", "admin right", "Nothing was stored");
        asOps().run("import", csv, "--into", "loaded").succeeded();
        assertThat(reader.run("import", csv, "--into", "loaded").failure())
                .contains("write right", "Nothing was stored");

        Path tokenFile = Files.writeString(folder.resolve("token"), readerToken);
        assertThat(Cli.at("--connect", server.location(), "--token-file=" + tokenFile)
                        .rows("SELECT v FROM loaded"))
                .containsExactly("1");
    }

    @Test
    void importsAreThoseOfAnEmbeddedDatabase() {
        List<String> commands = List.of(
                "keyed|t,host,v\n2026-01-01,a,1\n2026-01-02,a,2\n",
                "keyed|t,host,v\n2026-01-02,a,3\n2026-01-03,a,3\n",
                "keyed|t,host,v\n2026-01-02,a,2\n2026-01-04,a,4\n",
                "events|t,host,v\n2026-01-01,a,1\n2026-01-01,a,1\n",
                "plain --no-time|since,host,v\n,a,1\n2026-01-01,b,2\n");
        List<List<String>> outcomes = new ArrayList<>();
        for (Cli cli : List.of(Cli.on(folder.resolve("imported")), asOps())) {
            List<String> told = new ArrayList<>();
            for (String command : commands) {
                List<String> parts = Splitter.on('|').splitToList(command);
                told.add(cli.withInput(parts.get(1))
                        .run(("import - --into " + parts.get(0)).split(" ", -1))
                        .err()
                        .replaceAll(" in [\\d.]+ m?s", ""));
            }
            told.addAll(cli.rows(
                    "SELECT SUM(v) AS n FROM keyed; SELECT COUNT(*) AS n FROM events; SELECT * FROM plain ORDER BY v"));
            outcomes.add(told);
        }
        assertThat(outcomes.get(1))
                .isEqualTo(outcomes.get(0))
                .endsWith("7", "n", "2", "since,host,v", ",a,1", "2026-01-01T00:00:00Z,b,2");
    }

    @Test
    void credentialProblemsSayWhatToDoAndShowNoSecret() {
        Cli anonymous = Cli.at("--connect", server.location());
        assertThat(anonymous.run("query", "SELECT 1").failure()).contains("--user", "RUNFOLD_TOKEN");
        assertThat(anonymous.run("query", "--user=ops", "SELECT 1").failure()).contains("RUNFOLD_PASSWORD");
        assertThat(asOps().withVariable("RUNFOLD_PASSWORD", "hunter2")
                        .run("query", "SELECT 1")
                        .failure())
                .contains("not valid")
                .doesNotContain("hunter2");
        assertThat(Cli.at("--connect", server.location().replace("//", "//ops:hunter2@"))
                        .run("query", "SELECT 1")
                        .failure())
                .doesNotContain("hunter2");
    }

    @Test
    void theWrongSchemeIsNamed() {
        assertThat(Cli.at("--connect", server.location().replace("grpc:", "grpc+tls:"))
                        .run("query", "SELECT 1")
                        .failure())
                .contains("no answer from 127.0.0.1", "running with TLS");
    }

    private static Cli asOps() {
        return Cli.at("--connect", server.location(), "--user", "ops").withVariable("RUNFOLD_PASSWORD", PASSWORD);
    }
}
