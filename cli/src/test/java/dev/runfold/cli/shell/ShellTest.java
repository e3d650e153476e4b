package dev.runfold.cli.shell;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.runfold.cli.Cli;
import dev.runfold.cli.console.Console;
import dev.runfold.cli.db.Database;
import dev.runfold.cli.db.DatabaseOptions;
import dev.runfold.cli.output.Format;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import java.util.Set;
import org.jline.terminal.Size;
import org.jline.terminal.Terminal;
import org.jline.terminal.impl.DumbTerminal;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;

class ShellTest {
    private static final String PREVIOUS_LINE = "\u0010";

    @TempDir
    Path folder;

    private final StringWriter err = new StringWriter();
    private Terminal terminal;

    @Test
    void runsStatementsOverSeveralLinesAndOutlivesErrors() throws IOException {
        assertThat(
                        type(
                                "SELECT nothing;\r\rSELECT 'it''s;\r!!\\'\rAS s;\r\\format json\r\\format parquet\rSELECT 1 AS n;\rexit\rSELECT 2;\r"))
                .isEqualTo("s\n\"it's;\n!!\\\"\n[{\"n\":1}]\n");
        assertThat(err.toString()).containsSubsequence("error: ", "nothing", "1 row in ");
    }

    @Test
    void completesKeywordsMeasuresAndColumns() throws IOException {
        assertThat(type("CREATE MEASURE weather (airport STRING TAG, ENTITY (airport));\rsele\tairp\tfrom wea\t;\r"))
                .isEqualTo("airport\n");
    }

    @Test
    void historyIsPrivateAndOutlivesTheShell() throws IOException {
        type("SELECT 'a  b' AS s;\r");
        assertThat(type(PREVIOUS_LINE + "\r")).isEqualTo("s\na  b\n");
        assertThat(Files.getPosixFilePermissions(folder.resolve("history")))
                .isEqualTo(PosixFilePermissions.fromString("rw-------"));
    }

    @Test
    void anInterruptCancelsTheQueryAndNotTheShell() throws IOException {
        Cli.on(folder.resolve("data")).run("demo").succeeded();
        StringWriter out = new StringWriter() {
            @Override
            public void write(String text) {
                super.write(text);
                if (text.equals("latency")) {
                    terminal.raise(Terminal.Signal.INT);
                }
            }
        };
        type("SELECT latency FROM runfold_demo.api_calls;\rSELECT 'alive' AS s;\r", out);
        assertThat(err.toString()).contains("cancelled");
        assertThat(out.toString().lines()).hasSizeLessThan(100_000).endsWith("alive");
    }

    @Test
    void withoutATerminalItRunsAScript() {
        Cli cli = Cli.on(folder).withInput("SELECT 1 AS n;\nSELECT nothing;");
        Cli.Outcome outcome = cli.run("shell", "--format", "csv");
        assertThat(outcome.out()).isEqualTo("n\n1\n");
        assertThat(outcome.failure()).contains("nothing");
    }

    private String type(String keys) throws IOException {
        StringWriter out = new StringWriter();
        type(keys, out);
        return out.toString();
    }

    private void type(String keys, StringWriter out) throws IOException {
        Console console = new Console(
                InputStream.nullInputStream(),
                out,
                OutputStream.nullOutputStream(),
                new PrintWriter(err),
                Set.of(),
                Map.of());
        DatabaseOptions options =
                CommandLine.populateCommand(new DatabaseOptions(), "--data=" + folder.resolve("data"));
        InputStream in = new ByteArrayInputStream(keys.getBytes(UTF_8));
        try (Database database = options.open(console);
                Terminal opened = new DumbTerminal("test", "xterm", in, OutputStream.nullOutputStream(), UTF_8)) {
            terminal = opened;
            terminal.setSize(new Size(80, 24));
            new Shell(database, console, terminal, folder.resolve("history"), Format.CSV).run();
        }
    }
}
