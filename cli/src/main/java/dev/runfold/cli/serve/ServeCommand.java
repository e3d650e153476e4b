package dev.runfold.cli.serve;

import dev.runfold.cli.console.Invocation;
import dev.runfold.engine.Engine;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParentCommand;

/** {@code runfold serve}. It ends only with its process. */
@Command(
        name = "serve",
        description = "Serve a database to collectors, and to HTTP, Flight, Flight SQL and BanyanDB clients.",
        showDefaultValues = true)
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
public final class ServeCommand implements Callable<Integer> {
    @ParentCommand
    private Invocation invocation;

    @Option(names = "--data", paramLabel = "DIR", defaultValue = "./runfold-data", description = "The data directory.")
    private Path data;

    @Mixin
    private Serving serving;

    @Override
    public Integer call() throws InterruptedException {
        return serving.serve(settings -> Engine.open(data, settings), () -> {}, invocation.console());
    }
}
