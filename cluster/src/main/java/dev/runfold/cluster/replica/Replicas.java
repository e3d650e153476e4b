package dev.runfold.cluster.replica;

import com.google.common.base.Throwables;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Multimaps;
import com.google.common.io.MoreFiles;
import com.google.common.net.HostAndPort;
import dev.runfold.cluster.generated.NodeEntry;
import dev.runfold.cluster.generated.Placement;
import dev.runfold.cluster.generated.ReplicaRef;
import dev.runfold.cluster.generated.ReplicaReport;
import dev.runfold.cluster.net.ClusterTls;
import dev.runfold.cluster.net.Peer;
import dev.runfold.cluster.net.Submitter;
import dev.runfold.cluster.state.Topology;
import dev.runfold.engine.storage.file.DurableFiles;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import org.apache.ratis.protocol.RaftGroup;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.protocol.RaftPeer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps the copies that run on this node in step with the placements. Only one thread may call {@link #reconcile}. */
public final class Replicas implements AutoCloseable {

    private static final Logger LOG = LoggerFactory.getLogger(Replicas.class);
    private static final Duration RESTART_PAUSE = Duration.ofSeconds(2);

    /** A copy that fails again this soon, and for the same reason, is not logged again. */
    private static final Duration FAILURE_MEMORY = Duration.ofMinutes(1);

    /** Closing a group takes a thread for about a second. */
    private static final int CLOSINGS_AT_ONCE = 16;

    private final String self;
    private final Path root;
    private final NodeContext node;
    private final RaftHost raft;
    private final Map<Long, Replica> running = new ConcurrentHashMap<>();
    private final Map<Long, Failure> failures = new ConcurrentHashMap<>();
    /** The groups that have been made to elect anew for a cut log. */
    private final Set<RaftGroupId> reelected = new HashSet<>();

    private final Semaphore closings = new Semaphore(CLOSINGS_AT_ONCE);
    private long sweptVersion;

    private record Failure(String message, boolean permanentLoss, long at) {}

    /** Keeps points in {@code copies} and Raft's logs in {@code logs}, both under the data directory. */
    public Replicas(NodeEntry self, Path data, ClusterTls tls, NodeContext node) throws IOException {
        this.self = self.getId();
        this.node = node;
        root = data.resolve("copies");
        if (Files.exists(root) && !Files.exists(data.resolve("logs"))) {
            // It would have forgotten its votes and what it had acknowledged.
            throw new RunfoldException(
                    ErrorCode.DATA_CORRUPTED,
                    data.resolve("logs") + " is missing; with an empty data directory the node can join as a new one");
        }
        DurableFiles.createDirectories(data.resolve("logs"));
        DurableFiles.createDirectories(root);
        raft = new RaftHost(
                self.getId(),
                tls.safeAddress(HostAndPort.fromString(self.getRaftAddress())),
                tls,
                data.resolve("logs"),
                this::admits,
                this::isStopped);
    }

    public @Nullable Replica catalog() {
        return running.get(Topology.CATALOG);
    }

    /** The copy that a caller names, once this node's catalog is as new as the caller's. */
    public Replica get(ReplicaRef ref) {
        node.cluster().atLeast(ref.getStateVersion());
        Replica replica = running.get(ref.getPlacement());
        if (replica == null || replica.placement().getGeneration() != ref.getGeneration()) {
            Failure failure = failures.get(ref.getPlacement());
            throw new RunfoldException(
                    failure != null && failure.permanentLoss() ? ErrorCode.DATA_CORRUPTED : ErrorCode.UNAVAILABLE,
                    failure == null ? "it has no copy running" : failure.message());
        }
        return replica;
    }

    /** Why this node's copy of a placement is stopped or waits to be mended; empty if it is sound. */
    public Optional<String> describeFailure(long placement) {
        Replica replica = running.get(placement);
        return replica == null
                ? Optional.ofNullable(failures.get(placement)).map(Failure::message)
                : Optional.ofNullable(replica.describeCut());
    }

    /** Wakes the resting groups whose copy here is behind or cut, one at a time. */
    public void compareResting() {
        running.values().forEach(Replica::compareOnce);
        running.values().forEach(Replica::seekLeaderIfCut);
    }

    /** Sees to it that Raft reaches a node soon after it is back. */
    public void reconnect() {
        node.cluster().allPeers().stream().filter(Peer::isDown).forEach(peer -> raft.reconnect(peer.id()));
    }

    public List<ShardContent> shards() {
        return running.values().stream()
                .map(replica -> replica.machine().content())
                .filter(ShardContent.class::isInstance)
                .map(ShardContent.class::cast)
                .toList();
    }

    public List<ReplicaReport> reports() {
        return running.values().stream()
                .flatMap(replica -> replica.report().stream())
                .toList();
    }

    /** Changes the members of the groups that this node leads. */
    public MembershipReconciler membershipReconciler(Submitter submitter) {
        return new MembershipReconciler(self, node.cluster(), submitter, raft, running.values());
    }

    /** Starts, restarts and deletes copies, and trims their logs. */
    public void reconcile(Topology topology) throws IOException {
        Map<Long, Placement> wanted = new LinkedHashMap<>();
        topology.state().getPlacementsList().stream()
                .filter(placement -> Topology.hosts(placement).contains(self))
                .forEach(placement -> wanted.put(placement.getId(), placement));
        for (Replica replica : running.values()) {
            Placement placement = wanted.get(replica.placement().getId());
            String failure = replica.failure();
            if (placement == null
                    || placement.getGeneration() != replica.placement().getGeneration()) {
                stop(replica);
            } else if (failure != null) {
                recordFailure(topology, placement, failure, false);
                stop(replica);
            } else if (replica.isMended()) {
                LOG.warn("{}: its copy of {} is whole again", topology.nameOf(self), topology.describe(placement));
                reelected.remove(replica.group());
                stop(replica);
            } else {
                failures.computeIfPresent(
                        placement.getId(),
                        (id, last) -> System.nanoTime() - last.at() > FAILURE_MEMORY.toNanos() ? null : last);
                maintain(replica, placement);
            }
        }
        failures.keySet().retainAll(wanted.keySet());
        // Listed at most once a round, since a node may start hundreds of copies in one.
        ListMultimap<Long, RaftGroupId> logs = null;
        for (Placement placement : wanted.values()) {
            Failure last = failures.get(placement.getId());
            if (!running.containsKey(placement.getId())
                    && (last == null || System.nanoTime() - last.at() > RESTART_PAUSE.toNanos())) {
                try {
                    logs = logs == null ? Multimaps.index(raft.storedGroups(), RaftHost::placementOf) : logs;
                    running.put(placement.getId(), start(topology, placement, logs.get(placement.getId())));
                } catch (IOException | RuntimeException e) {
                    recordFailure(
                            topology,
                            placement,
                            e instanceof RunfoldException
                                    ? e.getMessage()
                                    : Throwables.getRootCause(e).toString(),
                            isOnlyCopy(placement)
                                    && e instanceof RunfoldException known
                                    && known.code() == ErrorCode.DATA_CORRUPTED);
                }
            }
        }
        if (sweptVersion != topology.version()) {
            sweep(wanted.keySet());
            sweptVersion = topology.version();
        }
    }

    /** Flushes, so that the next start has little log to replay. */
    @Override
    public void close() throws IOException {
        shards().forEach(shard -> node.housekeeper().attempt(shard, shard::flush));
        running.values().forEach(replica -> replica.machine().stop());
        raft.close();
        running.values().forEach(replica -> replica.member().release());
    }

    private boolean admits(RaftGroupId group, Object message) {
        Replica replica = running.get(RaftHost.placementOf(group));
        return replica != null
                && replica.group().equals(group)
                && replica.member().admits(message);
    }

    private boolean isStopped(RaftGroupId group) {
        long placement = RaftHost.placementOf(group);
        return failures.containsKey(placement) && !running.containsKey(placement);
    }

    private void maintain(Replica replica, Placement placement) {
        replica.onPlacement(placement);
        replica.trimLog();
        if (replica.describeCut() != null) {
            raft.forbidElections(replica.group());
        } else if (replica.idling().isDue(placement) && closings.tryAcquire()) {
            node.background().execute(() -> {
                try {
                    replica.idling().close(placement);
                } finally {
                    closings.release();
                }
            });
        }
    }

    private static boolean isOnlyCopy(Placement placement) {
        return Topology.hosts(placement).size() == 1;
    }

    /** {@code logs} are those that the placement has here, of any generation. */
    private Replica start(Topology topology, Placement placement, List<RaftGroupId> logs) throws IOException {
        RaftGroupId group = RaftHost.groupId(placement.getId(), placement.getGeneration());
        boolean founder = placement.getFounding() && placement.getMembersList().contains(self);
        boolean heir = founder && placement.getHeirOf() != 0 && placement.getId() != Topology.CATALOG;
        boolean hasLog = Files.exists(raft.logOf(group)) || Files.exists(raft.receiptOf(group));
        CopyFiles files = new CopyFiles(root.resolve(Long.toString(placement.getId())));
        if (!hasLog && !heir) {
            deleteLogs(logs, 0);
            CopyFiles.delete(files.root());
        }
        Receipt receipt = new Receipt(raft.receiptOf(group));
        ReplicaStateMachine machine = new ReplicaStateMachine(placement, node, files, receipt, hasLog || heir);
        try {
            if (founder && !hasLog && machine.content().note().getGeneration() != placement.getGeneration()) {
                if (heir) {
                    // Replay even the entries that are not known to be committed: any may have been acknowledged.
                    machine.replay(
                            raft.segmentsOf(RaftHost.groupId(placement.getId(), placement.getHeirOf())),
                            Long.MAX_VALUE,
                            placement.getHeirOf());
                }
                machine.startGeneration();
            }
            deleteLogs(logs, placement.getGeneration());
            // Any other copy starts with no voters, and so does nothing until a leader takes it in.
            List<RaftPeer> voters = founder ? RaftHost.peers(topology, placement.getMembersList()) : List.of();
            StoredLog log = new StoredLog(raft.segmentsOf(group), machine.stored());
            log.recover(receipt, isOnlyCopy(placement));
            if (receipt.isCut() && reelected.add(group)) {
                // Force an election, since a leader never sends again what a copy has acknowledged to it.
                log.skipTerm(self);
            }
            RaftMember member = new RaftMember(raft, RaftGroup.valueOf(group, voters), machine, receipt);
            member.begin(log, placement);
            Replica replica = new Replica(placement, raft, member, machine, receipt, node.cluster());
            String loss = replica.describeCut();
            if (loss != null) {
                LOG.warn(
                        "{}: its copy of {} does not answer: {}",
                        topology.nameOf(self),
                        topology.describe(placement),
                        loss);
            }
            return replica;
        } catch (IOException | RuntimeException e) {
            machine.release();
            throw e;
        }
    }

    private void stop(Replica replica) throws IOException {
        running.remove(replica.placement().getId());
        try {
            replica.member().stop();
        } finally {
            replica.member().release();
        }
    }

    private void deleteLogs(List<RaftGroupId> logs, long keptGeneration) throws IOException {
        for (RaftGroupId group : logs) {
            if (RaftHost.generationOf(group) != keptGeneration) {
                raft.deleteLog(group);
            }
        }
    }

    /** Logs go first: a log without its files would be a damaged copy. */
    private void sweep(Set<Long> wanted) throws IOException {
        for (RaftGroupId group : raft.storedGroups()) {
            if (!wanted.contains(RaftHost.placementOf(group))) {
                raft.deleteLog(group);
            }
        }
        for (Path copy : MoreFiles.listFiles(root)) {
            if (!wanted.contains(CopyFiles.number(copy))) {
                CopyFiles.delete(copy);
            }
        }
    }

    private void recordFailure(Topology topology, Placement placement, @Nullable String why, boolean permanentLoss) {
        String message = "its copy of " + topology.describe(placement) + " has stopped: " + why;
        Failure before = failures.put(placement.getId(), new Failure(message, permanentLoss, System.nanoTime()));
        // Ratis closes a copy that was removed from its group, which needs no warning.
        if ((before == null || !before.message().equals(message))
                && placement.getMembersList().contains(self)) {
            LOG.warn("{}: {}", topology.nameOf(self), message);
        }
    }
}
