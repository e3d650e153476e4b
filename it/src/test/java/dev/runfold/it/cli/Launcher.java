package dev.runfold.it.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.runfold.it.Processes;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Runs the {@code bin/runfold} that the build has laid out, on the database that {@code where} names. */
record Launcher(Path script, List<String> where) {
    static final Path TARGET = Path.of(System.getProperty("runfold.root"), "cli", "target");

    static Launcher at(String... where) {
        return new Launcher(TARGET.resolve("dist/runfold/bin/runfold"), List.of(where));
    }

    ProcessBuilder command(String... arguments) {
        List<String> command = new ArrayList<>(List.of(script.toString()));
        command.addAll(List.of(arguments));
        command.addAll(where);
        ProcessBuilder builder = new ProcessBuilder(command);
        builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
        int cores = Runtime.getRuntime().availableProcessors();
        builder.environment()
                .put("RUNFOLD_JAVA_OPTS", "-XX:TieredStopAtLevel=1 -Xmx128m -XX:ActiveProcessorCount=" + cores);
        builder.environment().put("RUNFOLD_CACHE", "none");
        builder.environment().put("TZ", "America/New_York");
        return builder;
    }

    Processes.Outcome run(String... arguments) throws IOException, InterruptedException {
        return Processes.run(command(arguments), "");
    }

    /** All that a command printed, which must have succeeded. */
    String output(String... arguments) throws IOException, InterruptedException {
        Processes.Outcome outcome = run(arguments);
        assertThat(outcome.status()).as(outcome.output()).isZero();
        return outcome.output();
    }
}
