package dev.runfold.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.runfold.cli.console.Console;
import java.io.ByteArrayInputStream;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Runs commands in this process, each on the database that {@code where} names. */
public record Cli(List<String> where, Set<String> terminals, Map<String, String> environment, byte[] input) {
    public record Outcome(int status, String out, String err) {
        public Outcome succeeded() {
            assertThat(status).as(err).isZero();
            return this;
        }

        public String failure() {
            assertThat(status).as(err).isNotZero();
            assertThat(err).contains("error: ").doesNotContain("Exception", "a fault in Runfold");
            return err;
        }
    }

    public static Cli on(Path data) {
        return at("--data", data.toString());
    }

    public static Cli at(String... where) {
        return new Cli(List.of(where), Set.of(), Map.of(), new byte[0]);
    }

    public Cli withTerminal(String stream) {
        return new Cli(where, Set.of(stream), environment, input);
    }

    public Cli withVariable(String name, String value) {
        return new Cli(where, terminals, Map.of(name, value), input);
    }

    public Cli withInput(String text) {
        return withInput(text.getBytes(UTF_8));
    }

    public Cli withInput(byte[] bytes) {
        return new Cli(where, terminals, environment, bytes);
    }

    public Outcome run(String... arguments) {
        return run(OutputStream.nullOutputStream(), arguments);
    }

    /** Runs a command whose output is not text. */
    public Outcome run(OutputStream binaryOut, String... arguments) {
        List<String> all = new ArrayList<>(List.of(arguments));
        all.addAll(where);
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        Console console = new Console(
                new ByteArrayInputStream(input), out, binaryOut, new PrintWriter(err), terminals, environment);
        int status = Main.run(console, all.toArray(String[]::new));
        return new Outcome(status, out.toString(), err.toString());
    }

    /** The CSV lines of a query's result, without the header. */
    public List<String> rows(String sql) {
        return run("query", "--format", "csv", sql)
                .succeeded()
                .out()
                .lines()
                .skip(1)
                .toList();
    }
}
