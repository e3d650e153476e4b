package dev.runfold.it.cluster;

import static dev.runfold.it.ServerProcess.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.google.common.io.MoreFiles;
import com.google.common.net.HostAndPort;
import com.google.protobuf.Empty;
import dev.runfold.cluster.admin.Drain;
import dev.runfold.cluster.admin.Reform;
import dev.runfold.cluster.net.Calls;
import dev.runfold.cluster.net.ClusterTls;
import dev.runfold.cluster.net.Seeds;
import dev.runfold.cluster.node.DataNode;
import dev.runfold.cluster.node.NodeOptions;
import dev.runfold.engine.Engine;
import dev.runfold.engine.ResultReader;
import dev.runfold.engine.Settings;
import dev.runfold.engine.access.Session;
import dev.runfold.engine.script.Table;
import dev.runfold.engine.storage.file.DurableFiles;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.it.server.Secrets;
import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.netty.GrpcSslContexts;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.stub.ClientCalls;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What users and operators see when nodes stop, lose their disks, come and go. */
class OutagesIT {

    private static final String TOTALS = "SELECT COUNT(*), SUM(v) FROM g.m";

    @TempDir
    private Path directory;

    @Test
    @Tag("slow")
    void withoutReplicasAShardIsUnavailableAndNeverSmaller() throws IOException {
        try (LocalCluster cluster = new LocalCluster(directory, null, "", "", "")) {
            Engine liaison = cluster.liaison();
            Sql.create(liaison, "g", "WITH (shards = 3)");
            Sql.write(liaison, "g", 600_000, i -> i / 100, i -> i % 100, i -> 1);
            int node = cluster.holder("g", 1, 0);
            try (ResultReader result = liaison.run("SELECT * FROM g.m ORDER BY time", Session.OWNER, List.of())) {
                assertThat(result.loadNextBatch()).isTrue();
                cluster.stop(node);
                RunfoldException broken = catchThrowableOfType(RunfoldException.class, () -> Table.read(result));
                assertThat(broken.code()).isEqualTo(ErrorCode.UNAVAILABLE);
                assertThat(broken).hasMessageContainingAll("shard 1 of group g", "mid-stream");
            }
            assertThat(Sql.refusal(liaison, TOTALS, ErrorCode.UNAVAILABLE))
                    .contains("shard 1 of group g", "(n" + node + ")");
            assertThat(Sql.run(liaison, "SHOW NODES"))
                    .anyMatch(row -> row.startsWith("[n" + node) && row.endsWith("down]"));
            cluster.start(node);
            assertThat(Sql.run(liaison, TOTALS)).containsExactly("[600000, 600000]");

            cluster.stop(node);
            DurableFiles.discard(cluster.directory(node));
            cluster.start(node);
            assertThatThrownBy(() -> reformWiped(cluster, node, false))
                    .hasMessageContainingAll("shard 1 of group g", "no copy left", "--accept-data-loss");
            Sql.refusal(liaison, TOTALS, ErrorCode.UNAVAILABLE);
            assertThat(reformWiped(cluster, node, true)).hasSize(1);
            assertThat((Long) Sql.rows(liaison, TOTALS).get(0).get(0)).isBetween(1L, 599_999L);
        }
    }

    @Test
    @Tag("slow")
    void oneOfTwoCopiesAnswersReadsAndIsReformedForWrites() {
        try (LocalCluster cluster = new LocalCluster(directory, null, "", "")) {
            Engine liaison = cluster.liaison();
            Sql.create(liaison, "g", "WITH (replicas = 1)");
            cluster.awaitSettled();
            Sql.write(liaison, "g", 100, i -> 0, i -> i, i -> 1);
            Sql.run(liaison, "FLUSH");
            Sql.write(liaison, "g", 100, i -> 1, i -> i, i -> 1);
            assertThatThrownBy(() -> Reform.run(cluster.view(), List.of("n1"), false))
                    .hasMessageContaining("n1 is running");
            cluster.stop(1);

            assertThat(Sql.run(liaison, TOTALS)).containsExactly("[200, 200]");
            eventually()
                    .until(() -> Sql.run(liaison, "SHOW NODES").get(0).endsWith("down]")
                            && !cluster.view()
                                    .isUp(cluster.view().allPeers().get(0).id()));
            eventually()
                    .untilAsserted(() -> assertThat(Sql.refusal(liaison, "CREATE GROUP h", ErrorCode.UNAVAILABLE))
                            .contains("the catalog has no quorum"));
            assertThat(Sql.refusal(liaison, "INSERT INTO g.m VALUES (now(), 1, 1)", ErrorCode.UNAVAILABLE))
                    .contains("no quorum", "n1", "nothing was stored");

            assertThat(Reform.run(cluster.view(), List.of("n1"), false))
                    .hasSize(5)
                    .allMatch(line -> line.endsWith("on n2"));
            // Overwrites show that the new log's entries still count as later than the old files.
            Sql.write(liaison, "g", 100, i -> 0, i -> i, i -> 2);
            assertThat(Sql.run(liaison, "COMPACT; " + TOTALS)).containsExactly("[200, 300]");

            cluster.start(1);
            assertThat(cluster.node(1).removed().join()).contains("removed from the cluster");
            cluster.stop(1);
            cluster.add("");
            cluster.awaitSettled();
            Sql.write(liaison, "g", 100, i -> 2, i -> i, i -> 1);
            cluster.stop(2);
            assertThat(Sql.run(liaison, TOTALS)).containsExactly("[300, 400]");
        }
    }

    @Test
    @Tag("slow")
    void aNodeThatIsFarBehindGetsThePartsAndNodesComeAndGoUnderMutualTls() throws Exception {
        Secrets.Certificate member = Secrets.newCertificate("member");
        try (LocalCluster cluster =
                new LocalCluster(directory, new ClusterTls(member.chain(), member.chain(), member.key()), "", "", "")) {
            Engine liaison = cluster.liaison();
            Sql.create(liaison, "g", "WITH (shards = 1, replicas = 2)");
            cluster.awaitSettled();
            cluster.stop(3);
            SplittableRandom random = new SplittableRandom(1);
            for (int batch = 0; batch < 6; batch++) {
                long first = batch * 200_000L;
                Sql.write(liaison, "g", 200_000, i -> first + i, i -> i % 10, i -> random.nextLong() >> 24);
                Sql.run(liaison, "FLUSH");
            }
            // The log that a slower copy needs stays until the nodes have seen one more flush.
            eventually().until(() -> {
                Sql.write(liaison, "g", 1, i -> 0, i -> 0, i -> 0);
                Sql.run(liaison, "FLUSH");
                return !hasFirstLogFile(cluster.directory(1)) && !hasFirstLogFile(cluster.directory(2));
            });
            List<String> totals = Sql.run(liaison, TOTALS);
            cluster.start(3);
            cluster.add("");
            Drain.run(cluster.view(), "n1", line -> {});
            assertThat(cluster.node(1).removed().join()).contains("removed");
            cluster.stop(1);
            assertThatThrownBy(() -> Drain.run(cluster.view(), "n2", line -> {}))
                    .hasMessageContaining("needs 3 nodes");

            // Only the two that got the parts are left.
            cluster.stop(2);
            assertThat(Sql.run(liaison, TOTALS)).isEqualTo(totals);
            Sql.write(liaison, "g", 1, i -> -1, i -> 0, i -> 0);
            assertThat(Sql.rows(liaison, TOTALS).get(0).get(0)).isEqualTo(1_200_001L);

            Secrets.Certificate stranger = Secrets.newCertificate("stranger");
            for (ClusterTls tls : List.of(
                    ClusterTls.ofSecret(directory.resolve("secret")),
                    new ClusterTls(member.chain(), stranger.chain(), stranger.key()))) {
                assertThatThrownBy(() -> new Seeds(List.of(cluster.address(3)), tls).connect(Duration.ZERO))
                        .hasMessageContaining("does not answer");
            }
            // Raft's port has no such service, which it tells a member and no one else.
            HostAndPort raft =
                    HostAndPort.fromParts("127.0.0.1", cluster.address(3).getPort() + 1);
            assertThat(new Seeds(List.of(raft), cluster.seeds().tls()).survey().whyNoCluster())
                    .contains("Method not found");
            assertThat(new Seeds(List.of(raft), new ClusterTls(member.chain(), stranger.chain(), stranger.key()))
                            .survey()
                            .whyNoCluster())
                    .doesNotContain("Method not found");
        }
    }

    @Test
    void aNodeTurnsAwayStrangersAndUnsafeOrMistakenOptions() throws Exception {
        try (LocalCluster cluster = new LocalCluster(directory, null, "")) {
            ClusterTls stranger = ClusterTls.ofSecret(directory.resolve("secret"));
            for (int port :
                    List.of(cluster.address(1).getPort(), cluster.address(1).getPort() + 1)) {
                ClusterTls member = cluster.seeds().tls();
                assertThat(isHeard(port, client(member, member))).isTrue();
                assertThat(isHeard(port, client(member, stranger))).isFalse();
                assertThat(isHeard(port, client(member, null))).isFalse();
                assertThat(isHeard(port, null)).isFalse();
            }
            assertThat(new Seeds(List.of(cluster.address(1)), stranger).survey().whyNoCluster())
                    .contains("its secret is not the one in " + stranger.key());
            assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(stranger.key())))
                    .isEqualTo("rw-------");
            Files.setPosixFilePermissions(stranger.key(), PosixFilePermissions.fromString("rw-r--r--"));
            assertThatThrownBy(() -> ClusterTls.ofSecret(stranger.key())).hasMessageContaining("chmod");

            assertThatThrownBy(() -> new NodeOptions(
                            directory, null, HostAndPort.fromParts("0.0.0.0", 1), List.of(), cluster.seeds()))
                    .hasMessageContaining("only under mutual TLS");
            assertThatThrownBy(() -> DataNode.start(
                            new NodeOptions(
                                    directory.resolve("twin"), "n1", Ports.freePair(), List.of(), cluster.seeds()),
                            Settings.defaults()))
                    .hasMessageContaining("a node named n1 already");
            assertThatThrownBy(() -> DataNode.start(
                            new NodeOptions(
                                    directory.resolve("clash"), null, cluster.address(1), List.of(), cluster.seeds()),
                            Settings.defaults()))
                    .hasMessageContaining("cannot listen on");
            cluster.stop(1);
            assertThatThrownBy(() -> DataNode.start(
                            new NodeOptions(cluster.directory(1), "n1", Ports.freePair(), List.of(), cluster.seeds()),
                            Settings.defaults()))
                    .hasMessageContaining("keeps its name and address");
        }
    }

    @Test
    void aLiaisonWaitsForItsNodesAndSaysWhy() {
        try (LocalCluster cluster = new LocalCluster(directory, null, "")) {
            cluster.stop(1);
            List<String> reasons = new CopyOnWriteArrayList<>();
            CompletableFuture<Void> waiting = CompletableFuture.runAsync(
                    () -> cluster.seeds().await(reasons::add), work -> new Thread(work).start());
            eventually().until(() -> !reasons.isEmpty());
            assertThat(waiting).isNotDone();
            cluster.start(1);
            waiting.join();
            assertThat(reasons)
                    .allMatch(reason -> reason.contains("does not answer") || reason.endsWith("it is starting"));
        }
    }

    /** Whether a port answers a call of a method that it does not have. With no TLS, the call is in the clear. */
    private static boolean isHeard(int port, SslContext tls) {
        NettyChannelBuilder builder = NettyChannelBuilder.forAddress("127.0.0.1", port);
        ManagedChannel channel = (tls == null ? builder.usePlaintext() : builder.sslContext(tls)).build();
        try {
            StatusRuntimeException failure = catchThrowableOfType(
                    StatusRuntimeException.class,
                    () -> ClientCalls.blockingUnaryCall(
                            channel,
                            Calls.REPORT.toBuilder()
                                    .setFullMethodName("no/Such")
                                    .build(),
                            CallOptions.DEFAULT,
                            Empty.getDefaultInstance()));
            return failure.getStatus().getCode() == Status.Code.UNIMPLEMENTED;
        } finally {
            channel.shutdownNow();
        }
    }

    /** A client that trusts the nodes, and has some secret or none. */
    private static SslContext client(ClusterTls trusted, ClusterTls own) throws IOException {
        SslContextBuilder builder = GrpcSslContexts.forClient().trustManager(trusted.trustInSecret());
        return (own == null
                        ? builder
                        : builder.keyManager(
                                own.certificate().toFile(), own.key().toFile()))
                .build();
    }

    /** It is refused for a moment, from when the shard is given another node until that has started its empty copy. */
    private static List<String> reformWiped(LocalCluster cluster, int node, boolean acceptDataLoss) {
        return eventually()
                .ignoreExceptionsMatching(e -> String.valueOf(e.getMessage()).contains("does not report on it"))
                .until(() -> Reform.run(cluster.view(), List.of("n" + node), acceptDataLoss), lines -> true);
    }

    /** Of the one shard, whose placement's id is 1. */
    private static boolean hasFirstLogFile(Path node) throws IOException {
        return MoreFiles.listFiles(
                        node.resolve("logs").resolve(new UUID(1, 1).toString()).resolve("current"))
                .stream()
                .anyMatch(file -> file.getFileName().toString().matches("log_(inprogress_0|0-.*)"));
    }
}
