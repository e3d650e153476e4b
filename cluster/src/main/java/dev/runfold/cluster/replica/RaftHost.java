package dev.runfold.cluster.replica;

import com.google.common.io.MoreFiles;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.runfold.cluster.net.Backoff;
import dev.runfold.cluster.net.ClusterTls;
import dev.runfold.cluster.state.Topology;
import dev.runfold.engine.storage.file.DurableFiles;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import org.apache.ratis.conf.RaftProperties;
import org.apache.ratis.proto.RaftProtos.RaftGroupIdProto;
import org.apache.ratis.proto.RaftProtos.RaftRpcRequestProto;
import org.apache.ratis.proto.RaftProtos.StartLeaderElectionRequestProto;
import org.apache.ratis.protocol.ClientId;
import org.apache.ratis.protocol.GroupManagementRequest;
import org.apache.ratis.protocol.LeaderElectionManagementRequest;
import org.apache.ratis.protocol.Message;
import org.apache.ratis.protocol.RaftClientReply;
import org.apache.ratis.protocol.RaftClientRequest;
import org.apache.ratis.protocol.RaftGroup;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.protocol.SetConfigurationRequest;
import org.apache.ratis.protocol.TransferLeadershipRequest;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.RaftServerConfigKeys;
import org.apache.ratis.server.protocol.TermIndex;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The node's Ratis server, and the requests that the node makes of it. Thread-safe. */
final class RaftHost implements AutoCloseable {

    private static final Logger LOG = LoggerFactory.getLogger(RaftHost.class);
    private static final String RECEIPT = ".receipt";

    /** An election that waits long for the other nodes to open their copies times out, and so adds to their work. */
    private static final int ELECTIONS_AT_ONCE = 8;

    private final Semaphore elections = new Semaphore(ELECTIONS_AT_ONCE, true);
    private final Path logs;
    private final RaftServer server;
    private final ClientId client = ClientId.randomId();
    private final AtomicLong calls = new AtomicLong();
    private final Map<RaftGroupId, ReplicaStateMachine> starting = new ConcurrentHashMap<>();

    RaftHost(
            String nodeId,
            InetSocketAddress address,
            ClusterTls tls,
            Path logs,
            BiPredicate<RaftGroupId, Object> admits,
            Predicate<RaftGroupId> isStopped)
            throws IOException {
        this.logs = logs;
        RaftProperties properties = RaftSettings.properties(address);
        // Ratis would start every group that it finds, wanted or not, and fail as a whole if one is damaged.
        RaftServerConfigKeys.setStorageDir(
                properties, List.of(logs.resolve("none").toFile()));
        server = RaftServer.newBuilder()
                .setServerId(RaftPeerId.valueOf(nodeId))
                .setProperties(properties)
                .setParameters(RaftSettings.parameters(new RaftGuard(this::server, admits, isStopped), tls))
                .setStateMachineRegistry(starting::get)
                .build();
        RaftServerConfigKeys.setStorageDir(server.getProperties(), List.of(logs.toFile()));
        server.start();
    }

    /** The placement's id is the low half, since Ratis names a group by the end of its id. */
    static RaftGroupId groupId(long placement, long generation) {
        return RaftGroupId.valueOf(new UUID(generation, placement));
    }

    static long placementOf(RaftGroupId group) {
        return group.getUuid().getLeastSignificantBits();
    }

    static long generationOf(RaftGroupId group) {
        return group.getUuid().getMostSignificantBits();
    }

    static List<RaftPeer> peers(Topology topology, Collection<String> nodeIds) {
        return nodeIds.stream()
                .map(id -> RaftPeer.newBuilder()
                        .setId(id)
                        .setAddress(Objects.requireNonNull(topology.node(id)).getRaftAddress())
                        .build())
                .toList();
    }

    /** The groups that have a log here, running or not. */
    List<RaftGroupId> storedGroups() throws IOException {
        return MoreFiles.listFiles(logs).stream()
                .map(path -> String.valueOf(path.getFileName()))
                .map(name -> name.replace(RECEIPT, ""))
                .filter(name -> name.matches("[0-9a-f-]{36}"))
                .map(UUID::fromString)
                .distinct()
                .map(RaftGroupId::valueOf)
                .toList();
    }

    Path logOf(RaftGroupId group) {
        return logs.resolve(group.getUuid().toString());
    }

    /** Beside the log's directory, so that it outlasts the loss of that. */
    Path receiptOf(RaftGroupId group) {
        return logs.resolve(group.getUuid() + RECEIPT);
    }

    /** The receipt goes first: one without its log would be a damaged copy. */
    void deleteLog(RaftGroupId group) throws IOException {
        if (Files.deleteIfExists(receiptOf(group))) {
            DurableFiles.syncDirectory(logs);
        }
        CopyFiles.delete(logOf(group));
    }

    String self() {
        return server.getId().toString();
    }

    /** Starts a group from its log, or a new one. A {@code cut} copy calls no election. */
    RaftServer.Division start(RaftGroup group, ReplicaStateMachine machine, boolean cut) throws IOException {
        starting.put(group.getGroupId(), machine);
        try {
            server.groupManagement(
                    GroupManagementRequest.newAdd(client, server.getId(), calls.incrementAndGet(), group, false));
            if (cut) {
                forbidElections(group.getGroupId());
            }
            // This also covers the names that a killed process left unsynced.
            for (Path directory : List.of(segmentsOf(group.getGroupId()), logOf(group.getGroupId()), logs)) {
                DurableFiles.syncDirectory(directory);
            }
        } finally {
            starting.remove(group.getGroupId());
        }
        return server.getDivision(group.getGroupId());
    }

    /** Does nothing to a copy that is not yet among its group's voters. */
    void forbidElections(RaftGroupId group) {
        outcome(start(() -> server.leaderElectionManagementAsync(
                LeaderElectionManagementRequest.newPause(client, server.getId(), group, calls.incrementAndGet()))));
    }

    /** Calls an election now, and not after a timeout. */
    void campaign(RaftGroupId group, TermIndex lastEntry) {
        try {
            server.startLeaderElection(StartLeaderElectionRequestProto.newBuilder()
                    .setServerRequest(RaftRpcRequestProto.newBuilder()
                            .setRequestorId(server.getId().toByteString())
                            .setReplyId(server.getId().toByteString())
                            .setRaftGroupId(RaftGroupIdProto.newBuilder().setId(group.toByteString())))
                    .setLeaderLastEntry(lastEntry.toProto())
                    .build());
        } catch (IOException e) {
            LOG.debug("the election waits for its timeout", e);
        }
    }

    /** Runs the waking of a group, and limits how many groups wake at once. */
    void withElectionPermit(Runnable waking) {
        boolean acquired = Uninterruptibles.tryAcquireUninterruptibly(elections, Backoff.DEFAULT_LIMIT);
        try {
            waking.run();
        } finally {
            elections.release(acquired ? 1 : 0);
        }
    }

    /** Gives Ratis a new channel to a node, since the old one backs off ever longer and only a leader resets that. */
    void reconnect(String nodeId) {
        server.getServerRpc().handleException(RaftPeerId.valueOf(nodeId), new IOException("it is down"), true);
    }

    /** Makes a Ratis read, which has the leader send its commit index at once, and waits until that is applied. */
    CompletableFuture<RaftClientReply> broadcastCommitIndex(RaftGroupId group) {
        return request(group, RaftClientRequest.readRequestType(), Message.EMPTY)
                .copy()
                .orTimeout(ReadIndex.LIMIT.toMillis(), TimeUnit.MILLISECONDS);
    }

    /** Waits for the reply, and returns null unless it is a success. */
    static @Nullable RaftClientReply outcome(CompletableFuture<RaftClientReply> request) {
        return request.handle((reply, failure) -> Optional.ofNullable(reply).filter(RaftClientReply::isSuccess))
                .join()
                .orElse(null);
    }

    /** Leaves the group's log in place. */
    void stop(RaftGroupId group) throws IOException {
        server.groupManagement(
                GroupManagementRequest.newRemove(client, server.getId(), calls.incrementAndGet(), group, false, false));
    }

    /** A write is in the leader's log, or refused, by the time that this returns. */
    CompletableFuture<RaftClientReply> request(RaftGroupId group, RaftClientRequest.Type type, Message message) {
        return start(() -> server.submitClientRequestAsync(RaftClientRequest.newBuilder()
                .setClientId(client)
                .setServerId(server.getId())
                .setGroupId(group)
                .setCallId(calls.incrementAndGet())
                .setType(type)
                .setMessage(message)
                .build()));
    }

    CompletableFuture<RaftClientReply> reconfigure(RaftGroupId group, List<RaftPeer> from, List<RaftPeer> to) {
        SetConfigurationRequest.Arguments change = SetConfigurationRequest.Arguments.newBuilder()
                .setMode(SetConfigurationRequest.Mode.COMPARE_AND_SET)
                .setServersInCurrentConf(from)
                .setServersInNewConf(to)
                .build();
        return start(() -> server.setConfigurationAsync(
                new SetConfigurationRequest(client, server.getId(), group, calls.incrementAndGet(), change)));
    }

    /** With no {@code leader}, this node only steps down. */
    CompletableFuture<RaftClientReply> transferLeadership(RaftGroupId group, @Nullable String leader) {
        return start(() -> server.transferLeadershipAsync(new TransferLeadershipRequest(
                client,
                server.getId(),
                group,
                calls.incrementAndGet(),
                leader == null ? null : RaftPeerId.valueOf(leader),
                3000)));
    }

    @Override
    public void close() throws IOException {
        server.close();
    }

    /** The directory of a group's log segments and vote. */
    Path segmentsOf(RaftGroupId group) {
        return logOf(group).resolve("current");
    }

    private RaftServer server() {
        return server;
    }

    private static CompletableFuture<RaftClientReply> start(Callable<CompletableFuture<RaftClientReply>> request) {
        try {
            return request.call();
        } catch (Exception e) {
            return CompletableFuture.failedFuture(e);
        }
    }
}
