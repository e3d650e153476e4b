package dev.runfold.cli.cluster;

import dev.runfold.cli.console.Invocation;
import dev.runfold.cluster.admin.Reform;
import dev.runfold.cluster.net.Cluster;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(
        name = "reform",
        aliases = "re-form",
        description = "Give up nodes that are gone for good, and re-form the shards that lack a quorum.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
public final class ReformCommand implements Callable<Integer> {

    @ParentCommand
    private Invocation invocation;

    @Parameters(
            paramLabel = "NODE",
            arity = "1..*",
            description = "Their names, as SHOW NODES gives them. None may be running anywhere.")
    private List<String> nodes;

    @Option(
            names = "--accept-data-loss",
            description = "Go on even where acknowledged writes may have been only on those nodes.")
    private boolean acceptDataLoss;

    @Mixin
    private ClusterOptions clusterOptions;

    @Override
    public Integer call() {
        try (Cluster cluster = clusterOptions.seeds().connect(Duration.ZERO)) {
            Reform.run(cluster, nodes, acceptDataLoss).forEach(invocation.console()::note);
        }
        invocation
                .console()
                .note("gave up " + String.join(", ", nodes)
                        + "; the other nodes make new copies, as SHOW SHARDS shows");
        return ExitCode.OK;
    }
}
