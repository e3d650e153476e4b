package dev.runfold.cli.cluster;

import com.google.common.net.HostAndPort;
import dev.runfold.cli.console.Amounts;
import dev.runfold.cli.console.Console;
import dev.runfold.cli.console.Invocation;
import dev.runfold.cli.serve.GracefulShutdown;
import dev.runfold.cluster.net.Seeds;
import dev.runfold.cluster.node.DataNode;
import dev.runfold.cluster.node.NodeOptions;
import dev.runfold.engine.Settings;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParentCommand;

@Command(
        name = "node",
        description = "Run a data node of a cluster, until it is stopped or drained.",
        showDefaultValues = true)
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
public final class NodeCommand implements Callable<Integer> {

    static final String READY = "serves its cluster on ";

    @ParentCommand
    private Invocation invocation;

    @Option(
            names = "--data",
            paramLabel = "DIR",
            defaultValue = "./runfold-node",
            description = "The node's data directory.")
    private Path data;

    @Option(names = "--name", paramLabel = "NAME", description = "What operators call it. Default: its address.")
    private @Nullable String name;

    @Option(
            names = "--host",
            paramLabel = "HOST",
            defaultValue = "127.0.0.1",
            description = "The address that it listens on and others reach it at. Any but loopback needs --cluster-ca.")
    private String host;

    @Option(
            names = "--port",
            paramLabel = "PORT",
            defaultValue = "" + Seeds.DEFAULT_PORT,
            description = "Raft takes the next port too.")
    private int port;

    @Option(
            names = "--labels",
            paramLabel = "LABEL",
            split = ",",
            description = "Such as type=warm, for the nodes setting of a stage.")
    private @Nullable List<String> labels;

    @Option(
            names = "--spill-limit",
            paramLabel = "SIZE",
            converter = Amounts.Size.class,
            description = "The disk space that all queries may spill to. Default: half of the free space.")
    private @Nullable Long spillLimit;

    @Option(names = "--stop-with-parent", hidden = true)
    private boolean stopWithParent;

    @Mixin
    private ClusterOptions clusterOptions;

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // It ends the process.
    public Integer call() {
        if (stopWithParent) {
            ProcessHandle.current()
                    .parent()
                    .ifPresent(parent -> parent.onExit().thenRun(() -> System.exit(ExitCode.OK)));
        }
        HostAndPort address = NodeOptions.address(host, port);
        DataNode node = DataNode.start(
                new NodeOptions(
                        data,
                        name,
                        address,
                        Objects.requireNonNullElse(labels, List.of()),
                        clusterOptions.seeds(List.of())),
                spillLimit == null ? Settings.defaults() : Settings.defaults().withSpillLimit(spillLimit));
        IdleHeap.watch(node);
        Console console = invocation.console();
        GracefulShutdown.onSignal(console, node::close);
        if (!node.removed().isDone()) {
            console.note("node " + node.name() + " " + READY + address);
        }
        console.note(node.removed().join());
        return ExitCode.OK;
    }
}
