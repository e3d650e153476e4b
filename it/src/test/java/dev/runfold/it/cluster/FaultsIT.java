package dev.runfold.it.cluster;

import static dev.runfold.it.ServerProcess.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import dev.runfold.cluster.admin.Drain;
import dev.runfold.cluster.generated.NodeReport;
import dev.runfold.cluster.generated.ReplicaReport;
import dev.runfold.cluster.net.Cluster;
import dev.runfold.cluster.net.Seeds;
import dev.runfold.cluster.state.Copies;
import dev.runfold.cluster.state.Placer;
import dev.runfold.cluster.state.Topology;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/**
 * Real node processes suffer seeded faults, one after another, under writes and queries. {@code -Dfaults=N} and
 * {@code -Dfaults.seed=S} choose the run; a failed one leaves its directory and logs.
 */
@Tag("slow")
class FaultsIT {

    private enum Fault {
        KILL,
        PAUSE,
        RESTART,
        WIPE,
        ADD,
        DRAIN
    }

    private static final int FEWEST_NODES = 3;
    private static final int MOST_NODES = 4;

    private final long seed = Long.getLong("faults.seed", 1);
    private final Random random = new Random(seed);
    private final List<NodeProcess> nodes = new CopyOnWriteArrayList<>();
    private final List<Duration> outages = new ArrayList<>();
    private int made;

    @TempDir(cleanup = CleanupMode.ON_SUCCESS)
    private Path directory;

    @AfterEach
    void stop() {
        nodes.forEach(NodeProcess::kill);
    }

    @Test
    @Timeout(value = 2, unit = TimeUnit.HOURS)
    void nothingIsLostOrDoubled() throws Exception {
        IntStream.range(0, FEWEST_NODES).forEach(node -> nodes.add(new NodeProcess(directory, "n" + ++made)));
        for (NodeProcess node : nodes) {
            node.start(seeds().addresses());
        }
        try (Cluster view = seeds().connect(Duration.ofMinutes(2))) {
            eventually().ignoreExceptions().until(() -> isHealed(view));
            try (Workload workload = new Workload(seeds(), seed)) {
                for (Fault fault : faults(Integer.getInteger("faults", Fault.values().length))) {
                    workload.awaitService(System.nanoTime());
                    strike(fault, nodes.get(random.nextInt(nodes.size())), view, workload);
                    eventually().until(() -> isHealed(view));
                }
                workload.awaitService(System.nanoTime());
                Collections.sort(outages);
                System.out.println("seed " + seed + ": " + workload + "; service was back after each kill in (ms) "
                        + Lists.transform(outages, Duration::toMillis));
                assertThat(workload.answeredShare()).isGreaterThanOrEqualTo(0.9);
            }
        }
    }

    /** Each six have every kind once, and add a node before they drain one. */
    private List<Fault> faults(int count) {
        List<Fault> faults = new ArrayList<>();
        while (faults.size() < count) {
            List<Fault> round = new ArrayList<>(List.of(Fault.values()));
            Collections.shuffle(round, random);
            if (round.indexOf(Fault.DRAIN) < round.indexOf(Fault.ADD)) {
                Collections.swap(round, round.indexOf(Fault.DRAIN), round.indexOf(Fault.ADD));
            }
            faults.addAll(round);
        }
        return faults.subList(0, count);
    }

    private void strike(Fault fault, NodeProcess node, Cluster view, Workload workload) throws Exception {
        System.out.println(Instant.now() + " " + fault + " " + node.name() + " (" + workload + ")");
        switch (fault) {
            case KILL, WIPE -> {
                node.kill();
                outages.add(workload.awaitService(System.nanoTime()));
                if (fault == Fault.WIPE) {
                    node.wipe();
                }
                restart(node, view);
            }
            case PAUSE -> {
                node.signal("STOP");
                workload.awaitService(System.nanoTime());
                node.signal("CONT");
            }
            case RESTART -> {
                node.signal("TERM");
                assertThat(node.awaitExit()).as(node.log()).isZero();
                restart(node, view);
            }
            case ADD -> {
                assertThat(nodes).hasSizeLessThan(MOST_NODES);
                NodeProcess added = new NodeProcess(directory, "n" + ++made);
                nodes.add(added);
                added.start(seeds().addresses());
                // The next fault finds its copies on their way.
                eventually().until(() -> view.latest().state().getNodesCount() == nodes.size());
            }
            case DRAIN -> {
                Drain.run(view, node.name(), line -> {});
                assertThat(node.awaitExit()).as(node.log()).isZero();
                nodes.remove(node);
            }
        }
    }

    private void restart(NodeProcess node, Cluster view) throws IOException {
        eventually()
                .until(() ->
                        view.allPeers().stream().anyMatch(peer -> peer.name().equals(node.name()) && peer.isDown()));
        node.start(seeds().addresses());
    }

    /** Whether the cluster can take another fault. It may still be evening out its load. */
    private boolean isHealed(Cluster view) throws IOException {
        for (NodeProcess node : nodes) {
            assertThat(node.isAlive()).as(node.log()).isTrue();
        }
        Topology topology = view.latest();
        Map<String, NodeReport> reports = view.reports();
        return topology.state().getNodesCount() == nodes.size()
                && reports.size() == nodes.size()
                && topology.state().getPlacementsList().stream()
                        .allMatch(placement -> hasThreeCopiesInStep(Copies.of(placement, reports)))
                && topology.catalogPlacement().getSettled()
                && topology.catalogPlacement().getMembersCount() == Placer.CATALOG_VOTERS;
    }

    private static boolean hasThreeCopiesInStep(Copies copies) {
        ReplicaReport best = copies.best().map(Map.Entry::getValue).orElse(ReplicaReport.getDefaultInstance());
        return best.getVotersCount() >= FEWEST_NODES
                && best.getVotersList().stream()
                        .map(copies.byNode()::get)
                        .allMatch(copy -> copy != null
                                && copy.getLastTerm() == best.getLastTerm()
                                && copy.getLastIndex() >= best.getLastIndex() - 2);
    }

    private Seeds seeds() {
        return new Seeds(nodes.stream().map(NodeProcess::address).toList(), null);
    }
}
