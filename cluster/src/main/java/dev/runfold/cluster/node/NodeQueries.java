package dev.runfold.cluster.node;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.protobuf.InvalidProtocolBufferException;
import dev.runfold.cluster.generated.FragmentTicket;
import dev.runfold.cluster.generated.QueryRef;
import dev.runfold.cluster.net.Cluster;
import dev.runfold.cluster.net.Outbound;
import dev.runfold.cluster.replica.Replicas;
import dev.runfold.engine.QueryRuntime;
import dev.runfold.engine.Settings;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.frame.generated.FragmentMessage;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import org.apache.arrow.flight.impl.Flight.FlightData;
import org.apache.arrow.flight.impl.Flight.Ticket;

/** The queries that liaisons run on this node. Each lasts while any of its calls is open. Thread-safe. */
final class NodeQueries {

    private final Function<QueryRef, NodeQuery> starter;
    private final Map<String, NodeQuery> queries = new HashMap<>();
    private final Multiset<String> calls = HashMultiset.create();
    private volatile Runnable beforeMessage = () -> {};
    private long begun;

    NodeQueries(Replicas replicas, Cluster cluster, QueryRuntime runtime, Settings settings) {
        starter = ref -> new NodeQuery(
                replicas,
                cluster,
                () -> runtime.admit(settings.withQueryMemory(ref.getMemory())
                        .withQueryTimeout(Duration.ofNanos(ref.getTimeoutNanos()))));
    }

    /** The caller must {@link #leave} afterwards. */
    synchronized NodeQuery enter(QueryRef ref) {
        begun++;
        calls.add(ref.getId());
        return queries.computeIfAbsent(ref.getId(), id -> starter.apply(ref));
    }

    void leave(QueryRef ref) {
        NodeQuery ended;
        synchronized (this) {
            ended = calls.remove(ref.getId(), 1) == 1 ? queries.remove(ref.getId()) : null;
        }
        if (ended != null) {
            ended.close();
        }
    }

    void run(Ticket flightTicket, Outbound<FlightData> out) {
        FragmentTicket ticket;
        FragmentMessage fragment;
        try {
            ticket = FragmentTicket.parseFrom(flightTicket.getTicket());
            fragment = FragmentMessage.parseFrom(ticket.getFragment());
        } catch (InvalidProtocolBufferException e) {
            throw new RunfoldException(ErrorCode.INTERNAL, "a fragment's ticket does not parse", e);
        }
        NodeQuery query = enter(ticket.getQuery());
        try {
            query.run(ticket, fragment, out, beforeMessage);
        } finally {
            leave(ticket.getQuery());
        }
    }

    void beforeMessage(Runnable step) {
        beforeMessage = step;
    }

    synchronized long begun() {
        return begun;
    }

    synchronized int runningFragments() {
        return queries.values().stream().mapToInt(NodeQuery::runningFragments).sum();
    }
}
