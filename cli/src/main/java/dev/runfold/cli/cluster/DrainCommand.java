package dev.runfold.cli.cluster;

import dev.runfold.cli.console.Invocation;
import dev.runfold.cluster.admin.Drain;
import dev.runfold.cluster.net.Cluster;
import java.time.Duration;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(name = "drain", description = "Move a node's copies to other nodes, and remove it from the cluster.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
public final class DrainCommand implements Callable<Integer> {

    @ParentCommand
    private Invocation invocation;

    @Parameters(paramLabel = "NODE", description = "Its name, as SHOW NODES gives it.")
    private String node;

    @Mixin
    private ClusterOptions clusterOptions;

    @Override
    public Integer call() {
        try (Cluster cluster = clusterOptions.seeds().connect(Duration.ZERO)) {
            Drain.run(cluster, node, invocation.console()::note);
        }
        invocation.console().note(node + " has left the cluster");
        return ExitCode.OK;
    }
}
