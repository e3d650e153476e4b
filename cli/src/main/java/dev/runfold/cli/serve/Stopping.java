package dev.runfold.cli.serve;

import dev.runfold.cli.console.Console;
import dev.runfold.cli.console.Failures;
import picocli.CommandLine.ExitCode;

/** How a command that serves ends on SIGTERM or Ctrl-C. */
public final class Stopping {
    private Stopping() {}

    /** The exit status says whether {@code stop} succeeded. */
    public static void onSignal(Console console, Runnable stop) {
        // Halting is the only way for a process that a signal stops to choose its exit status.
        Runtime.getRuntime()
                .addShutdownHook(new Thread(() -> Runtime.getRuntime().halt(run(stop, console)), "stop"));
    }

    private static int run(Runnable stop, Console console) {
        try {
            stop.run();
            return ExitCode.OK;
        } catch (RuntimeException e) {
            console.note("error: " + Failures.describe(e));
            return ExitCode.SOFTWARE;
        }
    }
}
