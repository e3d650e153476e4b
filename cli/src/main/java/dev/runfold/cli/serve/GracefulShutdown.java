package dev.runfold.cli.serve;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.runfold.cli.console.Console;
import dev.runfold.cli.console.Failures;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import picocli.CommandLine.ExitCode;

/** How a command that serves ends on SIGTERM or Ctrl-C. */
public final class GracefulShutdown {
    /** Inside the 30 seconds that Kubernetes waits before it kills. */
    private static final Duration LIMIT = Duration.ofSeconds(28);

    private GracefulShutdown() {}

    /**
     * The process ends within the limit even if {@code stop} does not, which is as safe as a crash: every acknowledged
     * write is in a log. The exit status is 0 unless {@code stop} fails.
     */
    public static void onSignal(Console console, Runnable stop) {
        // Halting is the only way for a process that a signal stops to choose its exit status.
        Runtime.getRuntime()
                .addShutdownHook(new Thread(() -> Runtime.getRuntime().halt(run(stop, LIMIT, console)), "stop"));
    }

    static int run(Runnable stop, Duration limit, Console console) {
        FutureTask<Boolean> stopping = new FutureTask<>(stop, true);
        new Thread(stopping, "stopping").start();
        try {
            Uninterruptibles.getUninterruptibly(stopping, limit);
        } catch (TimeoutException e) {
            console.note("stopped after " + limit.toSeconds()
                    + " s with work left, which the next start takes up from the log");
        } catch (ExecutionException e) {
            console.note("error: " + Failures.describe(Objects.requireNonNull(e.getCause())));
            return ExitCode.SOFTWARE;
        }
        return ExitCode.OK;
    }
}
