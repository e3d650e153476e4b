package dev.runfold.cli;

/** Initializes, on another core, the libraries that take longest and that nearly every command is about to need. */
final class Preloading {
    /** None of their initializers waits for a class of ours, so they cannot deadlock with the main thread. */
    private static final String[] CLASSES = {
        "dev.runfold.engine.generated.SqlLexer",
        "dev.runfold.engine.generated.SqlParser",
        "org.apache.arrow.vector.types.pojo.Schema",
    };

    private Preloading() {}

    static void start() {
        if (Runtime.getRuntime().availableProcessors() > 1) {
            Thread thread = new Thread(Preloading::run, "runfold-preload");
            thread.setDaemon(true);
            thread.start();
        }
    }

    private static void run() {
        for (String name : CLASSES) {
            try {
                Class.forName(name);
            } catch (ClassNotFoundException e) {
                throw new LinkageError(name + " is missing from this build", e);
            }
        }
    }
}
