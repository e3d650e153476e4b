package dev.runfold.cli.cluster;

import com.google.common.io.Closer;
import com.google.common.net.HostAndPort;
import dev.runfold.cluster.liaison.ClusterStore;
import dev.runfold.cluster.net.ClusterTls;
import dev.runfold.cluster.net.Seeds;
import dev.runfold.cluster.node.DataNode;
import dev.runfold.cluster.node.NodeOptions;
import dev.runfold.engine.Engine;
import dev.runfold.engine.ResultReader;
import dev.runfold.engine.Settings;
import dev.runfold.engine.access.Session;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** Writes to and reads from a cluster of two nodes in this process, so that the class archive has the classes of nodes and liaisons. */
public final class ClusterTraining {
    private static final List<String> STATEMENTS = List.of(
            "CREATE GROUP g WITH (shards = 2, replicas = 1)",
            "CREATE MEASURE g.m (k INT TAG, v INT, ENTITY (k))",
            "INSERT INTO g.m VALUES (now(), 1, 1), (now(), 2, 1)",
            "SELECT * FROM g.m",
            "FLUSH",
            "SELECT k, SUM(v) FROM g.m GROUP BY k");

    private ClusterTraining() {}

    /** The nodes listen on loopback, and take only a secret in the directory. */
    public static void run(Path directory) throws IOException {
        HostAndPort first = freeAddress();
        Seeds seeds = ClusterOptions.seeds(List.of(first), ClusterTls.ofSecret(directory.resolve("secret")));
        try (Closer running = Closer.create()) {
            running.register(start(directory.resolve("first"), first, seeds)::close);
            running.register(start(directory.resolve("second"), freeAddress(), seeds)::close);
            try (Engine liaison = ClusterStore.engine(seeds, Duration.ofMinutes(1), Settings.defaults())) {
                for (String sql : STATEMENTS) {
                    try (ResultReader result = liaison.run(sql, Session.OWNER, List.of())) {
                        result.loadNextBatch();
                    }
                }
            }
        }
    }

    private static DataNode start(Path data, HostAndPort address, Seeds seeds) {
        return DataNode.start(new NodeOptions(data, null, address, List.of(), seeds), Settings.defaults());
    }

    /** The system chooses the port, so that no server which is about to start counts on it. */
    private static HostAndPort freeAddress() throws IOException {
        return HostAndPort.fromParts(InetAddress.getLoopbackAddress().getHostAddress(), FreePorts.pair(() -> 0));
    }
}
