package dev.runfold.cluster.replica;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.ratis.conf.Parameters;
import org.apache.ratis.conf.RaftProperties;
import org.apache.ratis.grpc.GrpcConfigKeys;
import org.apache.ratis.proto.RaftProtos.AppendEntriesReplyProto;
import org.apache.ratis.proto.RaftProtos.AppendEntriesRequestProto;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.proto.RaftProtos.RaftConfigurationProto;
import org.apache.ratis.proto.RaftProtos.RaftGroupIdProto;
import org.apache.ratis.proto.RaftProtos.RaftPeerProto;
import org.apache.ratis.proto.RaftProtos.RaftRpcRequestProto;
import org.apache.ratis.proto.RaftProtos.RequestVoteRequestProto;
import org.apache.ratis.proto.grpc.RaftServerProtocolServiceGrpc;
import org.apache.ratis.protocol.RaftGroup;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.RaftServerConfigKeys;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.statemachine.impl.BaseStateMachine;
import org.apache.ratis.thirdparty.com.google.protobuf.ByteString;
import org.apache.ratis.thirdparty.io.grpc.ManagedChannel;
import org.apache.ratis.thirdparty.io.grpc.StatusRuntimeException;
import org.apache.ratis.thirdparty.io.grpc.netty.NettyChannelBuilder;
import org.apache.ratis.thirdparty.io.grpc.stub.StreamObserver;
import org.apache.ratis.util.LifeCycle;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The test is the leader {@code x}, and dies in the middle of a change of members. Each copy's id is one letter. */
@Tag("slow")
@Timeout(90)
class ElectionsTest {
    private static final RaftGroupId GROUP = RaftHost.groupId(1, 1);

    private final Map<String, RaftServer> servers = new HashMap<>();
    private final Map<String, ManagedChannel> channels = new HashMap<>();
    private final List<LogEntryProto> log = new ArrayList<>();

    @TempDir
    private Path directory;

    @AfterEach
    void stop() {
        channels.values().forEach(ManagedChannel::shutdownNow);
        servers.values().stream()
                .map(server -> CompletableFuture.runAsync(() -> close(server), task -> new Thread(task).start()))
                .toList()
                .forEach(CompletableFuture::join);
    }

    @Test
    void aNewCopyVotesThoughNoLeaderHasToldItThatItIsAMember() throws IOException {
        start("abc");
        change("", "abx");
        change("abx", "abcx");
        assertThat(List.of(send("a", 2, false), send("b", 2, false), send("c", 2, true)))
                .containsOnly(true);
        awaitLeaderAmong("abc");
    }

    @Test
    void aCopyThatMissedAWholeMoveVotesForTheNewCopy() throws IOException {
        start("ac");
        change("", "abx");
        change("abx", "abcx");
        change("", "abcx");
        change("abcx", "acx");
        change("", "acx");
        assertThat(List.of(send("a", 1, false), send("c", 5, false))).containsOnly(true);
        awaitLeaderAmong("c");
    }

    @Test
    void aLeavingCopyDoesNotGetAheadOfThoseThatStay() throws IOException {
        start("abc");
        change("", "abcx");
        change("abcx", "acx");
        assertThat(List.of(send("a", 1, false), send("b", 1, false), send("c", 1, false)))
                .containsOnly(true);
        assertThat(send("b", 2, false)).isFalse();
        awaitLeaderAmong("abc");
    }

    @Test
    void aLeavingCopyStoresItsRemovalIfTheLeaderGoesOnSending() throws IOException {
        start("a");
        change("", "ax");
        change("ax", "x");
        await().until(() -> send("a", 2, false));
        assertThat(servers.get("a").getDivision(GROUP).getRaftLog().getFlushIndex())
                .isEqualTo(1);
    }

    @Test
    void aVoteForAnUnknownCandidateIsTheOnlyOneOfItsTerm() throws IOException {
        start("a");
        change("", "abx");
        assertThat(send("a", 1, false)).isTrue();
        assertThat(List.of(votes("a", "c"), votes("a", "b"), votes("a", "x"), votes("a", "d")))
                .containsExactly(true, false, false, false);
    }

    @Test
    void aCopyWithNoLogDoesNotBeginToVote() throws IOException {
        start("a");
        assertThat(votes("a", "b")).isFalse();
        assertThat(servers.get("a").getDivision(GROUP).getInfo().getLifeCycleState())
                .isEqualTo(LifeCycle.State.STARTING);
    }

    private void start(String ids) throws IOException {
        for (String id : letters(ids)) {
            RaftProperties properties =
                    RaftSettings.properties(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
            RaftServerConfigKeys.setStorageDir(
                    properties, List.of(directory.resolve(id).toFile()));
            AtomicReference<RaftServer> server = new AtomicReference<>();
            Parameters parameters = new Parameters();
            GrpcConfigKeys.Server.setServicesCustomizer(
                    parameters,
                    (builder, types) ->
                            builder.intercept(new RaftGuard(server::get, (group, message) -> true, group -> false)));
            server.set(RaftServer.newBuilder()
                    .setServerId(RaftPeerId.valueOf(id))
                    .setGroup(RaftGroup.valueOf(GROUP))
                    .setProperties(properties)
                    .setParameters(parameters)
                    .setStateMachine(new BaseStateMachine())
                    .build());
            server.get().start();
            servers.put(id, server.get());
            channels.put(
                    id,
                    NettyChannelBuilder.forAddress("127.0.0.1", port(server.get()))
                            .proxyDetector(target -> null)
                            .usePlaintext()
                            .build());
        }
    }

    /** Appends a configuration to the leader's log. It is a joint one unless {@code before} is empty. */
    private void change(String before, String after) {
        log.add(LogEntryProto.newBuilder()
                .setTerm(1)
                .setIndex(log.size())
                .setConfigurationEntry(RaftConfigurationProto.newBuilder()
                        .addAllOldPeers(peers(before))
                        .addAllPeers(peers(after)))
                .build());
    }

    /** A copy that does not run has the address of one that does, whose guard refuses what is not its own. */
    private List<RaftPeerProto> peers(String ids) {
        return letters(ids).stream()
                .map(id -> RaftPeer.newBuilder()
                        .setId(id)
                        .setAddress("127.0.0.1:" + port(servers.getOrDefault(id, servers.get("a"))))
                        .build()
                        .getRaftPeerProto())
                .toList();
    }

    /** Sends the log's first entries, and returns whether the copy stored them. */
    private boolean send(String id, int entries, boolean initializing) {
        CompletableFuture<Boolean> stored = new CompletableFuture<>();
        RaftServerProtocolServiceGrpc.newStub(channels.get(id))
                .appendEntries(new StreamObserver<>() {
                    @Override
                    public void onNext(AppendEntriesReplyProto reply) {
                        stored.complete(reply.getMatchIndex() == entries - 1);
                    }

                    @Override
                    public void onError(Throwable failure) {
                        stored.complete(false);
                    }

                    @Override
                    public void onCompleted() {}
                })
                .onNext(AppendEntriesRequestProto.newBuilder()
                        .setServerRequest(envelope("x", id))
                        .setLeaderTerm(1)
                        .setLeaderCommit(-1)
                        .setInitializing(initializing)
                        .addAllEntries(log.subList(0, entries))
                        .build());
        return stored.join();
    }

    /** Whether a copy votes in term 2 for a candidate with a long log. */
    private boolean votes(String id, String candidate) {
        try {
            return RaftServerProtocolServiceGrpc.newBlockingStub(channels.get(id))
                    .requestVote(RequestVoteRequestProto.newBuilder()
                            .setServerRequest(envelope(candidate, id))
                            .setCandidateTerm(2)
                            .setCandidateLastEntry(TermIndex.valueOf(1, 9).toProto())
                            .build())
                    .getServerReply()
                    .getSuccess();
        } catch (StatusRuntimeException refused) {
            return false;
        }
    }

    private void awaitLeaderAmong(String ids) {
        await().atMost(Duration.ofSeconds(40)).until(() -> {
            for (String id : letters(ids)) {
                if (servers.get(id).getDivision(GROUP).getInfo().isLeaderReady()) {
                    return true;
                }
            }
            return false;
        });
    }

    private static RaftRpcRequestProto.Builder envelope(String from, String to) {
        return RaftRpcRequestProto.newBuilder()
                .setRequestorId(ByteString.copyFromUtf8(from))
                .setReplyId(ByteString.copyFromUtf8(to))
                .setRaftGroupId(RaftGroupIdProto.newBuilder().setId(GROUP.toByteString()));
    }

    private static List<String> letters(String ids) {
        return ids.chars().mapToObj(Character::toString).toList();
    }

    private static int port(RaftServer server) {
        return server.getServerRpc().getInetSocketAddress().getPort();
    }

    private static void close(RaftServer server) {
        try {
            server.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
