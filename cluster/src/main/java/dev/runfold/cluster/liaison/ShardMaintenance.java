package dev.runfold.cluster.liaison;

import com.google.protobuf.ByteString;
import dev.runfold.cluster.generated.Expiry;
import dev.runfold.cluster.generated.LogCommand;
import dev.runfold.cluster.generated.MaintainReply;
import dev.runfold.cluster.generated.MaintainRequest;
import dev.runfold.cluster.generated.Placement;
import dev.runfold.cluster.net.Backoff;
import dev.runfold.cluster.net.Calls;
import dev.runfold.cluster.net.Cluster;
import dev.runfold.cluster.net.Peer;
import dev.runfold.cluster.net.Submitter;
import dev.runfold.cluster.state.Topology;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/** Has the copies of one shard flush or compact. Every copy that is up takes part, and there must be one. */
record ShardMaintenance(Cluster cluster, Topology topology, Placement placement) {
    private static final Duration CALL_LIMIT = Duration.ofDays(1);

    void flush() {
        ask(request(), false);
    }

    /** Waits a while for copies that are behind. If deleted values must be erased, every live copy must succeed. */
    void compact(Submitter submitter) {
        if (ask(request(), true).values().stream().noneMatch(MaintainReply::getNeedsPurge)) {
            ask(request().setCompact(true), true);
            return;
        }
        // Ratis deletes only whole log files, and never the one that it is writing, so padding ends that file.
        submitter.submit(topology, placement, LogCommand.newBuilder().setPadding(ByteString.EMPTY));
        // The purge follows once all copies have caught up, since one that needs a purged entry must fetch every file.
        for (MaintainRequest.Builder step :
                List.of(request().setCompact(true), request().setPurgeLog(true))) {
            if (!coversMembers(ask(step, true))) {
                throw topology.unavailable(placement, "a copy that has not erased its deleted values", "");
            }
        }
    }

    /** Asks each live copy once, and does not retry one that is unavailable. */
    void removeExpired(Expiry expiry) {
        askOnce(request().setExpiry(expiry).build(), new HashMap<>());
    }

    private MaintainRequest.Builder request() {
        return MaintainRequest.newBuilder().setReplica(topology.ref(placement));
    }

    /** Returns the replies by node id, of which there is at least one. */
    private Map<String, MaintainReply> ask(MaintainRequest.Builder request, boolean waitsForAll) {
        Backoff backoff = new Backoff(Backoff.DEFAULT_LIMIT);
        Map<String, MaintainReply> replies = new HashMap<>();
        do {
            askOnce(request.build(), replies);
        } while ((replies.isEmpty() || (waitsForAll && !coversMembers(replies)))
                && !cluster.lacksQuorum(placement)
                && backoff.again());
        if (replies.isEmpty()) {
            throw topology.unavailable(placement, "no usable copy", "");
        }
        return replies;
    }

    /** Asks the nodes that are up and have not replied, and adds the replies of those that succeed. */
    private void askOnce(MaintainRequest request, Map<String, MaintainReply> replies) {
        Map<Peer, CompletableFuture<MaintainReply>> calls = new LinkedHashMap<>();
        cluster.peers(Topology.hosts(placement)).stream()
                .filter(peer -> !peer.isDown() && !replies.containsKey(peer.id()))
                .forEach(peer -> calls.put(peer, peer.call(Calls.MAINTAIN, request, CALL_LIMIT)));
        for (Map.Entry<Peer, CompletableFuture<MaintainReply>> call : calls.entrySet()) {
            try {
                replies.put(call.getKey().id(), call.getValue().join());
            } catch (CompletionException e) {
                RunfoldException failure = Calls.failure(call.getKey().name(), e);
                if (failure.code() != ErrorCode.UNAVAILABLE) {
                    throw failure;
                }
            }
        }
    }

    private boolean coversMembers(Map<String, MaintainReply> replies) {
        return cluster.peers(placement.getMembersList()).stream()
                .allMatch(peer -> peer.isDown() || replies.containsKey(peer.id()));
    }
}
