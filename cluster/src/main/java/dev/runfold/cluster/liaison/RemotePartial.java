package dev.runfold.cluster.liaison;

import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import com.google.protobuf.ByteString;
import dev.runfold.cluster.frame.FrameReader;
import dev.runfold.cluster.generated.FragmentTicket;
import dev.runfold.cluster.generated.Placement;
import dev.runfold.cluster.generated.StreamNote;
import dev.runfold.cluster.net.Backoff;
import dev.runfold.cluster.net.Cluster;
import dev.runfold.cluster.net.Inbound;
import dev.runfold.cluster.net.Peer;
import dev.runfold.cluster.state.Topology;
import dev.runfold.engine.exec.Profile;
import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.exchange.Fragment;
import dev.runfold.engine.exec.exchange.FragmentCodec;
import dev.runfold.engine.exec.exchange.Partial;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.BudgetExceededException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.apache.arrow.flight.impl.Flight.FlightData;
import org.apache.arrow.flight.impl.Flight.Ticket;
import org.apache.arrow.flight.impl.FlightServiceGrpc;
import org.apache.arrow.memory.OutOfMemoryException;
import org.jspecify.annotations.Nullable;

/**
 * A fragment's partial, from whichever copy of its shard can give it. Until a row has been handed on, a failure only
 * means asking the next copy. After that the snapshot is lost, so no result is ever made of two answers.
 */
final class RemotePartial implements Partial {

    private final RemoteQuery query;
    private final QueryContext context;
    private final Fragment fragment;
    private final ByteString encoded;
    private final long epoch;
    private final RemoteQuery.Pin pin;
    private final Account account;
    private final List<Peer> untried = new ArrayList<>();
    private final Map<Peer, RunfoldException> failures = new LinkedHashMap<>();
    private Placement placement;
    private @Nullable Attempt attempt;
    private @Nullable Partial replacement;

    /** Runs from the first failure on, which may come long after the fragment was started. */
    private @Nullable Backoff backoff;

    private boolean askedPinned;
    private boolean triedAll;
    private boolean hasEmitted;
    private boolean ended;

    private record Attempt(Peer node, Inbound<FlightData> stream, FrameReader reader, long started) {}

    RemotePartial(
            RemoteQuery query,
            Fragment fragment,
            Placement placement,
            long epoch,
            RemoteQuery.Pin pin,
            QueryContext context) {
        this.query = query;
        this.fragment = fragment;
        this.placement = placement;
        this.epoch = epoch;
        this.context = context;
        encoded = FragmentCodec.encode(fragment).toByteString();
        this.pin = pin;
        account = context.budget().account("the frames of shard " + placement.getShard());
        attempt = askNext();
    }

    @Override
    public @Nullable Batch next() {
        while (replacement == null && !ended) {
            Attempt current = Objects.requireNonNull(attempt);
            try {
                FlightData message = hasEmitted ? receive(current) : begin(current);
                if (message != null) {
                    return take(current, message);
                }
            } catch (RunfoldException e) {
                failOver(current, e);
                continue;
            } catch (OutOfMemoryException e) {
                throw new BudgetExceededException("the frames of shard " + placement.getShard(), false);
            }
            closeAttempt();
            replacement = query.replan(fragment, pin, epoch, context);
        }
        return replacement == null ? null : replacement.next();
    }

    @Override
    public void close() {
        ended = true;
        closeAttempt();
        if (replacement != null) {
            replacement.close();
        }
        account.close();
    }

    /** Reads the schema, and returns the message after it; null if the node says that the times have moved. */
    private @Nullable FlightData begin(Attempt current) {
        FlightData first = receive(current);
        StreamNote note = current.reader().note(first);
        if (pin.node == null && (note.getStale() || pin.movedTo != null)) {
            return null;
        }
        if (pin.node != null && (note.getStale() || pin.changes != note.getChanges())) {
            throw new RunfoldException(
                    ErrorCode.UNAVAILABLE,
                    current.node().name() + " does not have the snapshot that the query began with");
        }
        current.reader().begin(first);
        FlightData message = receive(current);
        pin.node = current.node();
        pin.changes = note.getChanges();
        hasEmitted = true;
        return message;
    }

    private @Nullable Batch take(Attempt current, FlightData message) {
        RemoteQuery.Traffic traffic = query.traffic(fragment.identity(), current.node());
        if (!message.getDataHeader().isEmpty()) {
            traffic.bytes += message.getSerializedSize();
            traffic.nanos = Math.max(traffic.nanos, System.nanoTime() - current.started());
            return current.reader().read(message);
        }
        StreamNote note = current.reader().note(message);
        Profile.Counter[] counters = Profile.Counter.values();
        for (int counter = 0; counter < Math.min(counters.length, note.getCountersCount()); counter++) {
            context.profile().add(counters[counter], note.getCounters(counter));
        }
        traffic.nanos = note.getElapsedNanos();
        ended = true;
        return null;
    }

    private FlightData receive(Attempt current) {
        FlightData message = current.stream().next(context::check);
        if (message == null) {
            throw current.reader().invalid("ends without saying that it is complete");
        }
        return message;
    }

    private void failOver(Attempt failed, RunfoldException failure) {
        context.check();
        if (failure.code() != ErrorCode.UNAVAILABLE && failure.code() != ErrorCode.DATA_CORRUPTED) {
            throw failure;
        }
        if (hasEmitted) {
            throw query.lost(placement, failed.node(), failure);
        }
        failures.put(failed.node(), failure);
        backoff = backoff == null ? new Backoff(Backoff.DEFAULT_LIMIT) : backoff;
        closeAttempt();
        attempt = askNext();
    }

    private Attempt askNext() {
        Peer node = nextNode();
        FragmentTicket ticket = FragmentTicket.newBuilder()
                .setQuery(query.registerWith(node))
                .setReplica(query.cluster().current().ref(placement))
                .setEpoch(epoch)
                .setFragment(encoded)
                .build();
        return new Attempt(
                node,
                node.stream(
                        FlightServiceGrpc.getDoGetMethod(),
                        Ticket.newBuilder().setTicket(ticket.toByteString()).build()),
                new FrameReader(fragment, context.budget().allocator(), account),
                System.nanoTime());
    }

    /** The pinned node comes first: another fragment has read from it, so only it is sure to have the snapshot. */
    private Peer nextNode() {
        if (pin.node != null && !askedPinned) {
            askedPinned = true;
            return pin.node;
        }
        if (untried.isEmpty()) {
            // Each copy has had one chance to show that it has the same points.
            if (pin.node != null && triedAll) {
                throw query.lost(
                        placement,
                        pin.node,
                        Objects.requireNonNullElse(failures.get(pin.node), Iterables.getLast(failures.values())));
            }
            triedAll = pin.node != null;
            startRound();
        }
        return untried.remove(0);
    }

    /** Lines up the copies that are worth asking, the most promising first. */
    private void startRound() {
        Cluster cluster = query.cluster();
        boolean damaged = pin.node == null
                && !failures.isEmpty()
                && failures.values().stream().allMatch(failure -> failure.code() == ErrorCode.DATA_CORRUPTED);
        if (damaged) {
            throw Iterables.getLast(failures.values());
        }
        boolean givenUp = backoff != null && !backoff.again();
        Topology topology = failures.isEmpty() ? cluster.current() : cluster.latest();
        topology.groupOf(fragment.measure());
        placement = Objects.requireNonNullElse(topology.placement(placement.getId()), placement);
        List<Peer> hosts = new ArrayList<>(cluster.peers(Topology.hosts(placement)));
        if (givenUp || (hosts.stream().allMatch(Peer::isDown) && cluster.recheck(hosts) == 0)) {
            throw topology.unavailable(
                    placement,
                    "no usable copy",
                    hosts.stream()
                            .map(node -> failures.containsKey(node)
                                    ? failures.get(node).getMessage()
                                    : node.lastError())
                            .filter(trouble -> trouble != null && !trouble.isEmpty())
                            .collect(Collectors.joining("; ")));
        }
        // Shards that have the same nodes are spread over them, and each is always read from the same one.
        hosts.sort(Comparator.comparing(Peer::name));
        Collections.rotate(hosts, -placement.getShard());
        hosts.sort(query.byFewestFailures(placement));
        Map<Peer, Integer> ranks = Maps.toMap(hosts, node -> node.isDown() ? 2 : node.isSuspect() ? 1 : 0);
        hosts.sort(Comparator.comparing(ranks::get));
        hosts.stream()
                .filter(node -> node.equals(hosts.get(0)) || !node.isDown())
                .forEach(untried::add);
    }

    private void closeAttempt() {
        if (attempt != null) {
            attempt.stream().close();
            attempt.reader().close();
            attempt = null;
        }
    }
}
