package dev.runfold.cluster.replica;

import com.google.common.io.MoreFiles;
import dev.runfold.cluster.net.ClusterTls;
import dev.runfold.cluster.state.Topology;
import dev.runfold.engine.storage.file.DurableFiles;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.apache.ratis.conf.RaftProperties;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.protocol.ClientId;
import org.apache.ratis.protocol.GroupManagementRequest;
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
import org.apache.ratis.server.raftlog.segmented.LogSegment;
import org.apache.ratis.server.raftlog.segmented.LogSegmentPath;

/** The node's Ratis server, and the requests that the node makes of it. Thread-safe. */
final class RaftHost implements AutoCloseable {

    private final Path logs;
    private final RaftServer server;
    private final ClientId client = ClientId.randomId();
    private final AtomicLong calls = new AtomicLong();
    private final Map<RaftGroupId, LogMachine> starting = new ConcurrentHashMap<>();

    RaftHost(String nodeId, InetSocketAddress address, ClusterTls tls, Path logs) throws IOException {
        this.logs = logs;
        RaftProperties properties = RaftSettings.properties(address);
        // Ratis would start every group that it finds, wanted or not, and fail as a whole if one is damaged.
        RaftServerConfigKeys.setStorageDir(
                properties, List.of(logs.resolve("none").toFile()));
        server = RaftServer.newBuilder()
                .setServerId(RaftPeerId.valueOf(nodeId))
                .setProperties(properties)
                .setParameters(RaftSettings.parameters(
                        new RaftGuard(RaftPeerId.valueOf(nodeId), starting::containsKey, this::segmentsOf), tls))
                .setStateMachineRegistry(starting::get)
                .build();
        RaftServerConfigKeys.setStorageDir(server.getProperties(), List.of(logs.toFile()));
        server.start();
    }

    /** The placement's id goes last, since Ratis names a group by the end of its id. */
    static RaftGroupId groupId(long placement, long generation) {
        return RaftGroupId.valueOf(new UUID(generation, placement));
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
    List<UUID> storedGroups() throws IOException {
        return MoreFiles.listFiles(logs).stream()
                .map(path -> String.valueOf(path.getFileName()))
                .filter(name -> name.matches("[0-9a-f-]{36}"))
                .map(UUID::fromString)
                .toList();
    }

    Path logOf(RaftGroupId group) {
        return logs.resolve(group.getUuid().toString());
    }

    /** Reads the whole log of a group that is not running. */
    void readLog(RaftGroupId group, Consumer<LogEntryProto> reader) throws IOException {
        List<LogSegmentPath> segments = MoreFiles.listFiles(segmentsOf(group)).stream()
                .map(LogSegmentPath::matchLogSegment)
                .filter(Objects::nonNull)
                .sorted(Comparator.comparing(LogSegmentPath::getStartEnd))
                .toList();
        for (LogSegmentPath segment : segments) {
            LogSegment.readSegmentFile(
                    segment.getPath().toFile(),
                    segment.getStartEnd(),
                    RaftSettings.APPEND_BYTES,
                    RaftServerConfigKeys.Log.CorruptionPolicy.EXCEPTION,
                    null,
                    reader);
        }
    }

    /** Starts a group from its log, or a new one. */
    RaftServer.Division start(RaftGroup group, LogMachine machine) throws IOException {
        starting.put(group.getGroupId(), machine);
        try {
            server.groupManagement(
                    GroupManagementRequest.newAdd(client, server.getId(), calls.incrementAndGet(), group, false));
            // Also the names that a process left unsynced when it was killed.
            for (Path directory : List.of(segmentsOf(group.getGroupId()), logOf(group.getGroupId()), logs)) {
                DurableFiles.syncDirectory(directory);
            }
        } finally {
            starting.remove(group.getGroupId());
        }
        return server.getDivision(group.getGroupId());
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

    CompletableFuture<RaftClientReply> handOver(RaftGroupId group, String leader) {
        return start(() -> server.transferLeadershipAsync(new TransferLeadershipRequest(
                client, server.getId(), group, calls.incrementAndGet(), RaftPeerId.valueOf(leader), 3000)));
    }

    @Override
    public void close() throws IOException {
        server.close();
    }

    /** The directory of a group's log segments and vote. */
    Path segmentsOf(RaftGroupId group) {
        return logOf(group).resolve("current");
    }

    private static CompletableFuture<RaftClientReply> start(Callable<CompletableFuture<RaftClientReply>> request) {
        try {
            return request.call();
        } catch (Exception e) {
            return CompletableFuture.failedFuture(e);
        }
    }
}
