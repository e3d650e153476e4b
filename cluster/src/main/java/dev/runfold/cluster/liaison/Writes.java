package dev.runfold.cluster.liaison;

import com.google.common.collect.Lists;
import dev.runfold.cluster.generated.Layout;
import dev.runfold.cluster.generated.Placement;
import dev.runfold.cluster.generated.SubmitReply;
import dev.runfold.cluster.generated.Verdict;
import dev.runfold.cluster.net.Backoff;
import dev.runfold.cluster.net.Cluster;
import dev.runfold.cluster.net.Submitter;
import dev.runfold.cluster.state.Layouts;
import dev.runfold.cluster.state.ShardCommands;
import dev.runfold.cluster.state.Topology;
import dev.runfold.engine.backend.Housekeeper;
import dev.runfold.engine.backend.ShardWrites;
import dev.runfold.engine.catalog.Group;
import dev.runfold.engine.catalog.LoadIds;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.storage.write.Router;
import dev.runfold.engine.storage.write.Share;
import dev.runfold.engine.storage.write.WriteBatch;
import dev.runfold.engine.storage.write.WriteRequest;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;

/** Splits writes by stage and shard, and routes a share again if its times have moved meanwhile. Thread-safe. */
final class Writes implements AutoCloseable {

    private final Cluster cluster;
    private final Submitter submitter;
    private final TtlCounts ttlCounts;
    private final ExecutorService senders = Executors.newCachedThreadPool(Housekeeper.daemons("runfold-write-%d"));

    /** The shares that one command takes to a shard of one stage. */
    record RoutedWrite(Topology routedBy, Placement placement, List<Share> shares) {}

    private record Address(int shard, Layouts.Piece piece) {}

    Writes(Cluster cluster, Submitter submitter, TtlCounts ttlCounts) {
        this.cluster = cluster;
        this.submitter = submitter;
        this.ttlCounts = ttlCounts;
    }

    /** {@code sending} hears of each routed write before it is sent. */
    void write(WriteRequest request, Consumer<RoutedWrite> sending) {
        List<Share> shares = new ArrayList<>();
        try {
            Router.split(request, cluster.current().groupOf(request.measure()).shards())
                    .forEach((shard, batch) -> shares.add(new Share(request.measure(), shard, batch)));
        } catch (RunfoldException e) {
            throw ShardWrites.nothingStored(e);
        }
        write(shares, request.load(), sending);
    }

    /** The shares are of one group. */
    void write(List<Share> shares, long load, Consumer<RoutedWrite> sending) {
        List<RoutedWrite> pending;
        try {
            pending = shares.isEmpty() ? List.of() : route(shares, 0);
            // What is sure to fail is refused before any shard has stored its share.
            for (RoutedWrite routed : pending) {
                if (cluster.lacksQuorum(routed.placement())) {
                    throw routed.routedBy().unavailable(routed.placement(), "no quorum", "");
                }
            }
        } catch (RunfoldException e) {
            throw ShardWrites.nothingStored(e);
        }
        List<CompletableFuture<Void>> outcomes = new ArrayList<>();
        while (!pending.isEmpty()) {
            pending.forEach(sending);
            List<CompletableFuture<List<RoutedWrite>>> sent = pending.stream()
                    .map(routed -> CompletableFuture.supplyAsync(() -> send(routed, load), senders))
                    .toList();
            pending = new ArrayList<>();
            for (CompletableFuture<List<RoutedWrite>> result : sent) {
                List<RoutedWrite> again =
                        result.exceptionally(failure -> List.of()).join();
                if (again.isEmpty()) {
                    outcomes.add(result.thenRun(() -> {}));
                }
                pending.addAll(again);
            }
        }
        ShardWrites.await(Lists.transform(shares, Share::measure), load, outcomes);
    }

    Executor senders() {
        return senders;
    }

    @Override
    public void close() {
        senders.shutdown();
    }

    /** Returns nothing once the shares are stored, or the shares routed anew if the layout has changed. */
    private List<RoutedWrite> send(RoutedWrite routed, long load) {
        Placement placement = routed.placement();
        List<Share> shares = routed.shares();
        SubmitReply reply = submitter.submitForReply(
                routed.routedBy(), placement, ShardCommands.write(Lists.transform(shares, Share::batch)));
        Verdict verdict = reply.getVerdict();
        if (verdict == Verdict.DROPPED) {
            throw shares.size() == 1
                    ? Topology.dropped("measure " + shares.get(0).measure().name())
                    : new RunfoldException(ErrorCode.OUTCOME_UNKNOWN, "a measure was dropped during the write");
        }
        if (verdict == Verdict.APPLIED && load == LoadIds.NONE) {
            shares.forEach(share -> ttlCounts.afterStoring(
                    reply,
                    placement.getGroup(),
                    share.measure(),
                    () -> share.batch().times().first()));
        }
        return verdict == Verdict.APPLIED
                ? List.of()
                : route(shares, routed.routedBy().layout(placement.getGroup()).getEpoch() + 1);
    }

    /** Routes shares once no move holds any of their points back. */
    private List<RoutedWrite> route(List<Share> shares, long leastEpoch) {
        Backoff backoff = new Backoff(Backoff.DEFAULT_LIMIT);
        for (Topology topology = cluster.current(); ; topology = cluster.latest()) {
            Group group = topology.groupOf(shares.get(0).measure());
            Layout layout = topology.layout(group.id());
            boolean held = layout.hasMove()
                    && shares.stream()
                            .anyMatch(share -> share.measure().changesStage()
                                    && share.batch().within(share.measure(), Layouts.times(layout.getMove())) != null);
            if (!held && layout.getEpoch() >= leastEpoch) {
                return split(topology, group, shares);
            }
            if (!backoff.again()) {
                throw new RunfoldException(
                        ErrorCode.UNAVAILABLE,
                        "some points belong to a segment of group " + group.name()
                                + " that is changing its stage; write them again once it has");
            }
        }
    }

    private static List<RoutedWrite> split(Topology topology, Group group, List<Share> shares) {
        Layout layout = topology.layout(group.id());
        Map<Address, RoutedWrite> byAddress = new LinkedHashMap<>();
        for (Share share : shares) {
            Measure measure = share.measure();
            for (Layouts.Piece piece : Layouts.pieces(layout, measure, TimeRange.ALL)) {
                WriteBatch own = piece.times().equals(TimeRange.ALL)
                        ? share.batch()
                        : share.batch().within(measure, piece.times());
                if (own != null) {
                    byAddress
                            .computeIfAbsent(
                                    new Address(share.shard(), piece),
                                    address -> new RoutedWrite(
                                            topology,
                                            topology.placement(group, piece.stage(), share.shard()),
                                            new ArrayList<>()))
                            .shares()
                            .add(new Share(measure, share.shard(), own));
                }
            }
        }
        return List.copyOf(byAddress.values());
    }
}
