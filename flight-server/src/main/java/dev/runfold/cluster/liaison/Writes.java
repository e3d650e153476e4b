package dev.runfold.cluster.liaison;

import dev.runfold.cluster.generated.Layout;
import dev.runfold.cluster.generated.LogCommand;
import dev.runfold.cluster.generated.Placement;
import dev.runfold.cluster.generated.Verdict;
import dev.runfold.cluster.net.Cluster;
import dev.runfold.cluster.net.Patience;
import dev.runfold.cluster.net.Submitter;
import dev.runfold.cluster.state.Layouts;
import dev.runfold.cluster.state.Topology;
import dev.runfold.engine.catalog.Group;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.storage.Router;
import dev.runfold.engine.storage.WriteBatch;
import dev.runfold.engine.store.Housekeeper;
import dev.runfold.engine.store.ShardWrites;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;

/** Splits writes by stage and shard, and routes a share again if its times have moved meanwhile. Thread-safe. */
final class Writes implements AutoCloseable {

    private final Cluster cluster;
    private final Submitter submitter;
    private final ExecutorService senders = Executors.newCachedThreadPool(Housekeeper.daemons("runfold-write-%d"));

    private record Share(Topology routedBy, Placement placement, TimeRange times, WriteBatch batch) {}

    Writes(Cluster cluster, Submitter submitter) {
        this.cluster = cluster;
        this.submitter = submitter;
    }

    void write(Measure measure, Batch points) {
        List<Share> shares;
        try {
            shares = route(measure, points, TimeRange.ALL, 0);
            // What is sure to fail is refused before any shard has stored its share.
            for (Share share : shares) {
                if (cluster.lacksQuorum(share.placement())) {
                    throw share.routedBy().unavailable(share.placement(), "no quorum", "");
                }
            }
        } catch (RunfoldException e) {
            throw ShardWrites.nothingStored(e);
        }
        List<CompletableFuture<Void>> outcomes = new ArrayList<>();
        while (!shares.isEmpty()) {
            List<CompletableFuture<List<Share>>> sent = shares.stream()
                    .map(share -> CompletableFuture.supplyAsync(() -> send(measure, points, share), senders))
                    .toList();
            shares = new ArrayList<>();
            for (CompletableFuture<List<Share>> share : sent) {
                List<Share> again = share.exceptionally(failure -> List.of()).join();
                if (again.isEmpty()) {
                    outcomes.add(share.thenRun(() -> {}));
                }
                shares.addAll(again);
            }
        }
        ShardWrites.await(outcomes);
    }

    @Override
    public void close() {
        senders.shutdown();
    }

    /** Returns what has to be sent in the share's place, which is nothing once it is stored. */
    private List<Share> send(Measure measure, Batch points, Share share) {
        Placement placement = share.placement();
        Verdict verdict = submitter.submit(
                share.routedBy(),
                placement,
                LogCommand.newBuilder().setBatch(share.batch().encode()));
        if (verdict == Verdict.DROPPED) {
            throw Topology.dropped("measure " + measure.name());
        }
        if (verdict == Verdict.APPLIED) {
            return List.of();
        }
        long pastEpoch = share.routedBy().layout(placement.getGroup()).getEpoch();
        return route(measure, points, share.times(), pastEpoch + 1).stream()
                .filter(next -> next.placement().getShard() == placement.getShard())
                .toList();
    }

    /** Routes the points that lie in {@code times}, once no move holds them back. */
    private List<Share> route(Measure measure, Batch points, TimeRange times, long leastEpoch) {
        Patience patience = new Patience(Patience.USUAL);
        for (Topology topology = cluster.current(); ; topology = cluster.latest()) {
            Group group = topology.groupOf(measure);
            Layout layout = topology.layout(group.id());
            boolean held = layout.hasMove()
                    && measure.changesStage()
                    && rowsIn(points, Layouts.times(layout.getMove()).intersect(times)).length > 0;
            if (!held && layout.getEpoch() >= leastEpoch) {
                return split(topology, measure, points, times);
            }
            if (!patience.again()) {
                throw new RunfoldException(
                        ErrorCode.UNAVAILABLE,
                        "some points belong to a segment of group " + group.name()
                                + " that is changing its stage; write them again once it has");
            }
        }
    }

    private static List<Share> split(Topology topology, Measure measure, Batch points, TimeRange times) {
        Group group = topology.groupOf(measure);
        List<Share> shares = new ArrayList<>();
        for (Layouts.Piece piece : Layouts.pieces(topology.layout(group.id()), measure, times)) {
            Batch own = piece.times().equals(TimeRange.ALL)
                    ? points
                    : select(measure, points, rowsIn(points, piece.times()));
            Router.split(measure, group.shards(), own)
                    .forEach((shard, batch) -> shares.add(new Share(
                            topology, topology.placement(group, piece.stage(), shard), piece.times(), batch)));
        }
        return shares;
    }

    private static int[] rowsIn(Batch points, TimeRange range) {
        long[] times = points.column(Measure.TIME).words();
        return IntStream.range(0, points.rows())
                .filter(row -> times[row] >= range.first() && times[row] <= range.last())
                .toArray();
    }

    private static Batch select(Measure measure, Batch points, int[] rows) {
        if (rows.length == points.rows()) {
            return points;
        }
        Batch some = Batch.empty(measure.types(), Account.unlimited());
        some.gather(points, rows, 0, rows.length);
        return some;
    }
}
