package dev.runfold.bench;

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/** Runs a {@code runfold} command as a user would, with this JVM's heap. */
record Launcher(String script) {
    /** The checkout's own, once it is built and has its class archive. */
    static Launcher ofCheckout() throws Exception {
        Launcher launcher = new Launcher("./runfold");
        launcher.run("--version");
        new Launcher("cli/target/dist/runfold/bin/archive-classes").run();
        return launcher;
    }

    /** The start of a command line, for a process that is left running. */
    List<String> command(String... args) {
        List<String> line = new ArrayList<>(
                List.of("env", "RUNFOLD_JAVA_OPTS=-Xmx" + Runtime.getRuntime().maxMemory(), script));
        line.addAll(List.of(args));
        return line;
    }

    /** Returns all that it printed. */
    String run(String... args) throws Exception {
        Process process =
                new ProcessBuilder(command(args)).redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        if (process.waitFor() != 0) {
            throw new IllegalStateException(script + " failed: " + output);
        }
        return output;
    }
}
