package dev.runfold.cluster.node;

import dev.runfold.cluster.frame.FrameWriter;
import dev.runfold.cluster.generated.FragmentTicket;
import dev.runfold.cluster.generated.StreamNote;
import dev.runfold.cluster.net.Cluster;
import dev.runfold.cluster.net.Outbound;
import dev.runfold.cluster.replica.Replicas;
import dev.runfold.cluster.replica.ShardContent;
import dev.runfold.cluster.state.Topology;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.exec.Profile;
import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.exchange.Fragment;
import dev.runfold.engine.exec.exchange.FragmentCodec;
import dev.runfold.engine.exec.exchange.FragmentRunner;
import dev.runfold.engine.exec.exchange.Partial;
import dev.runfold.frame.generated.FragmentMessage;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.BudgetExceededException;
import dev.runfold.memory.SpillException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.apache.arrow.flight.impl.Flight.FlightData;
import org.apache.arrow.memory.OutOfMemoryException;
import org.jspecify.annotations.Nullable;

/** One query on one node: the budget that its fragments share, and its one snapshot of each shard. Thread-safe. */
final class NodeQuery implements AutoCloseable {

    private final Replicas replicas;
    private final Cluster cluster;
    private final Supplier<QueryContext> admission;
    private final Map<List<Long>, AtomicReference<ShardContent.@Nullable Snapshot>> snapshots =
            new ConcurrentHashMap<>();
    private final AtomicInteger running = new AtomicInteger();
    private final long[] reported = new long[Profile.Counter.values().length];
    private volatile @Nullable QueryContext context;

    NodeQuery(Replicas replicas, Cluster cluster, Supplier<QueryContext> admission) {
        this.replicas = replicas;
        this.cluster = cluster;
        this.admission = admission;
    }

    int runningFragments() {
        return running.get();
    }

    /** Streams a fragment's partial. */
    void run(FragmentTicket ticket, FragmentMessage message, Outbound<FlightData> out, Runnable beforeMessage) {
        long started = System.nanoTime();
        Measure measure = cluster.atLeast(ticket.getReplica().getStateVersion()).measure(message.getMeasureId());
        if (measure == null) {
            throw Topology.dropped("a measure that the query reads");
        }
        Fragment fragment = FragmentCodec.decode(message, measure);
        QueryContext shared = context();
        ShardContent.Snapshot snapshot = snapshot(ticket, measure, shared);
        if (snapshot == null) {
            out.send(FrameWriter.end(StreamNote.newBuilder().setStale(true).build()));
            return;
        }
        fragment.requireColumns(cluster.current().catalog());
        running.incrementAndGet();
        QueryContext own = shared.branch();
        out.onCancel(own::cancel);
        try (own;
                Account account = own.budget().account("the frames for the liaison");
                Partial partial = FragmentRunner.run(fragment, snapshot.table(), false, own)) {
            FrameWriter writer = new FrameWriter(own.budget().allocator(), account, next -> {
                beforeMessage.run();
                out.send(next, own::check);
            });
            writer.begin(
                    fragment.header(),
                    fragment.types(),
                    StreamNote.newBuilder().setChanges(snapshot.changes()).build());
            for (Batch frame = partial.next(); frame != null; frame = partial.next()) {
                own.check();
                writer.write(frame);
            }
        } catch (BudgetExceededException e) {
            throw own.exhausted(e, null);
        } catch (SpillException e) {
            throw own.exhausted(e);
        } catch (OutOfMemoryException e) {
            throw own.exhausted(new BudgetExceededException("the frames for the liaison", false), null);
        } finally {
            running.decrementAndGet();
        }
        beforeMessage.run();
        out.send(FrameWriter.end(unreported(shared.profile())
                .setElapsedNanos(System.nanoTime() - started)
                .build()));
    }

    /** No fragment may be running. */
    @Override
    public void close() {
        QueryContext admitted = context;
        if (admitted != null) {
            admitted.close();
        }
    }

    private synchronized QueryContext context() {
        QueryContext admitted = context;
        if (admitted == null) {
            admitted = admission.get();
            context = admitted;
        }
        return admitted;
    }

    /** Snapshots are kept by epoch too, since one from before a move lacks the points that the move brought. */
    private ShardContent.@Nullable Snapshot snapshot(FragmentTicket ticket, Measure measure, QueryContext shared) {
        AtomicReference<ShardContent.@Nullable Snapshot> slot = snapshots.computeIfAbsent(
                List.of(ticket.getReplica().getPlacement(), measure.id(), ticket.getEpoch()),
                key -> new AtomicReference<>());
        if (slot.get() == null) {
            ShardContent.Snapshot taken =
                    replicas.get(ticket.getReplica()).readable().snapshot(measure, ticket.getEpoch());
            if (taken != null) {
                shared.onClose(taken.table()::close);
                slot.compareAndSet(null, taken);
            }
        }
        return slot.get();
    }

    private synchronized StreamNote.Builder unreported(Profile profile) {
        StreamNote.Builder note = StreamNote.newBuilder();
        for (Profile.Counter counter : Profile.Counter.values()) {
            long count = profile.get(counter);
            note.addCounters(count - reported[counter.ordinal()]);
            reported[counter.ordinal()] = count;
        }
        return note;
    }
}
