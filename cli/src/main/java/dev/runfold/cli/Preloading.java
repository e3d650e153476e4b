package dev.runfold.cli;

import java.util.List;
import java.util.concurrent.Semaphore;
import org.slf4j.LoggerFactory;

/**
 * Initializes, on another core, the classes that take longest and that nearly every command is about to need. Two
 * threads that enter a cycle of initializers at different places deadlock, so most of it is done while the arguments
 * are parsed.
 */
final class Preloading {
    private static final List<String> BEFORE_THE_COMMAND = List.of(
            "org.apache.arrow.memory.RootAllocator",
            "dev.runfold.engine.function.scalar.ScalarFunctions",
            "dev.runfold.engine.function.aggregate.AggregateFunctions");

    /** These classes' initializers are in no cycle with any class that a command uses first. */
    private static final List<String> BESIDE_THE_COMMAND = List.of(
            "dev.runfold.engine.generated.SqlLexer",
            "dev.runfold.engine.generated.SqlParser",
            "org.apache.arrow.vector.types.pojo.Schema");

    private static final Semaphore MAY_RUN = new Semaphore(1);

    private Preloading() {}

    static void start() {
        if (Runtime.getRuntime().availableProcessors() > 1) {
            MAY_RUN.acquireUninterruptibly();
            Thread thread = new Thread(Preloading::run, "runfold-preload");
            thread.setDaemon(true);
            thread.start();
        }
    }

    /** Returns once a command may run, which is at once if nothing was started. */
    static void await() {
        MAY_RUN.acquireUninterruptibly();
        MAY_RUN.release();
    }

    private static void run() {
        try {
            initialize(BEFORE_THE_COMMAND);
        } finally {
            MAY_RUN.release();
        }
        initialize(BESIDE_THE_COMMAND);
    }

    private static void initialize(List<String> classes) {
        try {
            for (String name : classes) {
                Class.forName(name);
            }
        } catch (ClassNotFoundException | LinkageError e) {
            // The command says what is wrong, if it needs the class.
            LoggerFactory.getLogger(Preloading.class).debug("A class was not preloaded", e);
        }
    }
}
