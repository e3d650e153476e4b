package dev.runfold.cli.cluster;

import dev.runfold.cli.console.Invocation;
import dev.runfold.cli.serve.Serving;
import dev.runfold.cluster.net.Seeds;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParentCommand;

/** {@code runfold playground}. It ends only with its process. */
@Command(
        name = "playground",
        description = "Run a cluster on this machine: node processes on loopback, and a liaison.",
        showDefaultValues = true)
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
public final class PlaygroundCommand implements Callable<Integer> {

    private static final int MAX_NODES = 32;

    @ParentCommand
    private Invocation invocation;

    @Option(names = "--nodes", paramLabel = "N", description = "How many nodes. Default: as many as last time, or 3.")
    private @Nullable Integer nodes;

    @Option(
            names = "--data",
            paramLabel = "DIR",
            defaultValue = "./runfold-playground",
            description = "Holds a directory node-N for each node.")
    private Path data;

    @Option(
            names = "--labels",
            paramLabel = "N:LABELS",
            description = "Gives node N labels, such as 4:type=warm. May be repeated.")
    private @Nullable List<String> labels;

    @Mixin
    private Serving serving;

    @Override
    public Integer call() throws InterruptedException {
        if (nodes != null && (nodes < 1 || nodes > MAX_NODES)) {
            throw Playground.refusal("--nodes must be from 1 to " + MAX_NODES + ", found " + nodes);
        }
        Playground playground = new Playground(data, invocation);
        Runtime.getRuntime().addShutdownHook(new Thread(playground::stopIfStarting, "stop"));
        try {
            return serving.serve(
                    settings -> {
                        Seeds seeds = playground.start(nodes, Objects.requireNonNullElse(labels, List.of()));
                        playground.awaitReady(seeds);
                        return LiaisonCommand.engine(seeds, settings, invocation.console());
                    },
                    playground::stop,
                    invocation.console());
        } finally {
            playground.stop();
        }
    }
}
