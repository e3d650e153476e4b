package dev.runfold.cluster.net;

import com.google.common.net.HostAndPort;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.runfold.cluster.generated.ClusterState;
import dev.runfold.cluster.generated.ProbeReply;
import dev.runfold.cluster.generated.ProbeRequest;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import io.netty.handler.ssl.SslContext;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The addresses through which a process first finds its cluster. */
public record Seeds(List<HostAndPort> addresses, ClusterTls tls) {

    public static final int DEFAULT_PORT = 17920;

    private static final Duration LIMIT = Duration.ofSeconds(5);
    private static final Duration PAUSE = Duration.ofMillis(250);

    /** What the seeds said. {@code replies} has those that answered, and {@code failures} the reasons of the rest. */
    public record Survey(Map<HostAndPort, ProbeReply> replies, List<String> failures) {

        /** The newest state, if any seed is in a cluster. */
        public Optional<ClusterState> state() {
            List<ClusterState> states = replies.values().stream()
                    .filter(ProbeReply::hasState)
                    .map(ProbeReply::getState)
                    .toList();
            if (states.stream().map(ClusterState::getClusterId).distinct().count() > 1) {
                throw new RunfoldException(
                        ErrorCode.FAILED_PRECONDITION,
                        "the seeds " + replies.keySet() + " belong to different clusters");
            }
            return states.stream().max(Comparator.comparingLong(ClusterState::getVersion));
        }

        public String whyNoCluster() {
            return Stream.concat(
                            failures.stream(),
                            replies.keySet().stream().map(seed -> seed + " is a new node, and in no cluster yet"))
                    .collect(Collectors.joining("; "));
        }
    }

    public Survey survey() {
        addresses.forEach(tls::safeAddress);
        SslContext context = tls.forClient();
        Map<HostAndPort, CompletableFuture<ProbeReply>> calls = new LinkedHashMap<>();
        for (HostAndPort address : addresses) {
            Peer seed = new Peer(Calls.ANY_NODE, address.toString(), address, context);
            calls.put(
                    address,
                    seed.call(Calls.PROBE, ProbeRequest.getDefaultInstance(), LIMIT)
                            .whenComplete((reply, failure) -> seed.close()));
        }
        Survey survey = new Survey(new LinkedHashMap<>(), new ArrayList<>());
        calls.forEach((address, call) -> {
            try {
                survey.replies().put(address, call.join());
            } catch (CompletionException e) {
                survey.failures()
                        .add(String.valueOf(Calls.failure(address.toString(), e).getMessage()));
            }
        });
        return survey;
    }

    /** Waits until a seed answers that it is in a cluster. {@code waiting} hears why, whenever the reason changes. */
    public void await(Consumer<String> waiting) {
        String told = "";
        for (Survey survey = survey(); survey.state().isEmpty(); survey = survey()) {
            if (!survey.whyNoCluster().equals(told)) {
                told = survey.whyNoCluster();
                waiting.accept(told);
            }
            Uninterruptibles.sleepUninterruptibly(PAUSE);
        }
    }

    /** Connects to the cluster, waiting this long for a seed that is in one. */
    public Cluster connect(Duration wait) {
        for (Backoff backoff = new Backoff(wait); ; ) {
            Survey survey = survey();
            if (survey.state().isPresent()) {
                return new Cluster(survey.state().get(), tls, state -> {});
            }
            if (!backoff.again()) {
                throw new RunfoldException(ErrorCode.UNAVAILABLE, "cannot reach the cluster: " + survey.whyNoCluster());
            }
        }
    }
}
