package dev.runfold.cluster.replica;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import dev.runfold.cluster.generated.Placement;
import dev.runfold.cluster.net.Cluster;
import dev.runfold.cluster.net.Submitter;
import dev.runfold.cluster.state.Topology;
import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import org.apache.ratis.protocol.RaftClientReply;
import org.apache.ratis.protocol.RaftPeer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Changes the voters of each group that this node leads, one at a time, to match its placement. Not thread-safe. */
public final class MembershipReconciler {

    private static final Logger LOG = LoggerFactory.getLogger(MembershipReconciler.class);
    /** How long a change may take, apart from the time in which a new copy fetches files and catches up. */
    private static final Duration CHANGE_LIMIT = Duration.ofSeconds(15);

    private final String self;
    private final Cluster cluster;
    private final Submitter submitter;
    private final RaftHost raft;
    private final Collection<Replica> replicas;
    private final Map<Replica, Change> changes = new HashMap<>();

    private record Change(CompletableFuture<RaftClientReply> outcome, Stopwatch stalled) {
        Change(CompletableFuture<RaftClientReply> outcome) {
            this(outcome, Stopwatch.createStarted());
        }
    }

    MembershipReconciler(
            String self, Cluster cluster, Submitter submitter, RaftHost raft, Collection<Replica> replicas) {
        this.self = self;
        this.cluster = cluster;
        this.submitter = submitter;
        this.raft = raft;
        this.replicas = replicas;
    }

    public void round() {
        changes.entrySet().removeIf(change -> endIfOver(change.getKey(), change.getValue()));
        List<Replica> led = replicas.stream()
                .filter(replica -> replica.leads()
                        && !changes.containsKey(replica)
                        && unsettled(cluster.current(), replica) != null)
                .toList();
        if (led.isEmpty()) {
            return;
        }
        // Going by an old state could undo a change whose former members have already deleted their copies.
        Map<Replica, Optional<List<RaftPeer>>> voters =
                Maps.toMap(led, replica -> Optional.ofNullable(replica.stableVoters()));
        Topology topology = cluster.confirmed();
        Map<Placement, Placement> reached = new HashMap<>();
        voters.forEach((replica, stable) -> stable.ifPresent(peers -> {
            Placement placement = unsettled(topology, replica);
            if (placement != null && !Set.copyOf(Replica.ids(peers)).equals(Set.copyOf(placement.getMembersList()))) {
                step(topology, placement, replica, peers);
            } else if (placement != null
                    && replica.catchUp()
                    && replica.leads()
                    && peers.equals(replica.stableVoters())) {
                reached.put(
                        placement,
                        placement.toBuilder()
                                .clearLeaving()
                                .setFounding(placement.getFounding() && !replica.hasReachedAll())
                                .setSettled(true)
                                .build());
            }
        }));
        if (!reached.isEmpty()) {
            submitter.update(latest -> latest.state().toBuilder()
                    .clearPlacements()
                    .addAllPlacements(Lists.transform(
                            latest.state().getPlacementsList(),
                            placement -> reached.getOrDefault(placement, placement)))
                    .build());
        }
    }

    /**
     * Returns whether a change is done or has been given up. Ratis gives up on a silent new copy only in a pause of the
     * writes, and takes no other change until then, so the leader ends a stalled change by stepping down.
     */
    private boolean endIfOver(Replica replica, Change change) {
        if (change.outcome().isDone() || replica.failure() != null) {
            return true;
        }
        if (replica.feedsCopy()) {
            change.stalled().reset().start();
        }
        if (change.stalled().elapsed().compareTo(CHANGE_LIMIT) < 0) {
            return false;
        }
        LOG.warn(
                "a change of the nodes of {} has stalled, and starts over",
                cluster.current().describe(replica.placement()));
        RaftHost.outcome(raft.transferLeadership(replica.group(), null));
        return true;
    }

    /** Adds before it removes, so that there are never fewer live copies than wanted. */
    private void step(Topology topology, Placement placement, Replica replica, List<RaftPeer> voters) {
        List<String> current = Replica.ids(voters);
        List<String> members = placement.getMembersList();
        Optional<String> joiner = members.stream()
                .filter(node -> !current.contains(node) && cluster.isUp(node))
                .findFirst();
        if (joiner.isPresent()) {
            List<RaftPeer> more = Stream.concat(
                            voters.stream(), RaftHost.peers(topology, List.of(joiner.get())).stream())
                    .toList();
            changes.put(replica, new Change(raft.reconfigure(replica.group(), voters, more)));
            return;
        }
        Optional<String> leaver = current.stream()
                .filter(node -> !members.contains(node) && (topology.isLost(node) || current.containsAll(members)))
                .min(Comparator.comparing(cluster::isUp).thenComparing(self::equals));
        List<RaftPeer> fewer = voters.stream()
                .filter(peer -> !leaver.equals(Optional.of(peer.getId().toString())))
                .toList();
        List<String> alive = Replica.ids(fewer).stream().filter(cluster::isUp).toList();
        if (leaver.isPresent() && 2 * alive.size() > fewer.size()) {
            changes.put(
                    replica,
                    new Change(
                            leaver.get().equals(self)
                                    ? raft.transferLeadership(
                                            replica.group(),
                                            alive.get(
                                                    ThreadLocalRandom.current().nextInt(alive.size())))
                                    : raft.reconfigure(replica.group(), voters, fewer)));
        }
    }

    private static @Nullable Placement unsettled(Topology topology, Replica replica) {
        Placement placement = topology.placement(replica.placement().getId());
        return placement == null
                        || (placement.getSettled() && !(placement.getFounding() && replica.hasReachedAll()))
                        || placement.getGeneration() != replica.placement().getGeneration()
                ? null
                : placement;
    }
}
