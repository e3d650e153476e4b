package dev.runfold.it.cluster;

import static dev.runfold.it.ServerProcess.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import dev.runfold.cluster.admin.Drain;
import dev.runfold.it.cluster.Network.Flow;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.function.BiPredicate;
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
        CUT_LOG,
        ADD,
        DRAIN,
        FULL_PARTITION,
        ONE_WAY_PARTITION,
        CHANGING_PARTITION
    }

    /** Which of the flows between one side and the rest are cut. */
    private enum Cut {
        ALL((flow, side) -> true),
        BYTES_OUT((flow, side) -> side.contains(flow.from())),
        BYTES_IN((flow, side) -> side.contains(flow.to())),
        CALLS_OUT((flow, side) -> side.contains(flow.caller())),
        CALLS_IN((flow, side) -> side.contains(flow.callee()));

        @SuppressWarnings("ImmutableEnumChecker") // The lambdas have no state.
        private final BiPredicate<Flow, List<String>> covers;

        Cut(BiPredicate<Flow, List<String>> covers) {
            this.covers = covers;
        }
    }

    /** About 7 s, which is past an election and past the time after which a silent node is given up. */
    private static final int LONG_CUT_ATTEMPTS = 35;

    private final long seed = Long.getLong("faults.seed", 1);
    private final Random random = new Random(seed);
    private final List<Duration> outages = new ArrayList<>();
    private ProcessCluster cluster;

    @TempDir(cleanup = CleanupMode.ON_SUCCESS)
    private Path directory;

    @AfterEach
    void stop() throws Exception {
        cluster.stop();
    }

    @Test
    @Timeout(value = 2, unit = TimeUnit.HOURS)
    void nothingIsLostDoubledOrStale() throws Exception {
        cluster = new ProcessCluster(directory, "-Drunfold.idleMillis=1200");
        cluster.start();
        try (Workload workload = new Workload(cluster.liaisons, seed)) {
            workload.awaitService();
            for (Fault fault : faults(Integer.getInteger("faults", Fault.values().length))) {
                System.out.println(Instant.now() + " " + fault + " (" + workload + ")");
                try {
                    strike(fault, pick(cluster.nodes), workload);
                } finally {
                    cluster.network.heal();
                }
                cluster.awaitHealed();
                workload.awaitService();
                workload.setPartitioned(false);
            }
            workload.checkAllPoints();
            Collections.sort(outages);
            System.out.println("seed " + seed + ": " + workload + "; service was back after each kill in (ms) "
                    + Lists.transform(outages, Duration::toMillis));
            workload.checkAllAnswered();
        }
    }

    /** Each round has every kind once, and adds a node before it drains one. */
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

    private void strike(Fault fault, NodeProcess node, Workload workload) throws Exception {
        switch (fault) {
            case KILL, WIPE -> {
                node.kill();
                outages.add(workload.awaitService());
                if (fault == Fault.WIPE) {
                    node.wipe();
                }
                restart(node);
            }
            case CUT_LOG -> {
                node.kill();
                RaftLogs.harmAll(node.directory(), random);
                restart(node);
            }
            case PAUSE -> {
                node.signal("STOP");
                workload.awaitService();
                node.signal("CONT");
            }
            case RESTART -> {
                node.signal("TERM");
                assertThat(node.awaitExit()).as(node.log()).isZero();
                restart(node);
            }
            case ADD -> {
                cluster.start(cluster.add());
                // The next fault finds its copies on their way.
                eventually().until(() -> cluster.view().latest().state().getNodesCount() == cluster.nodes.size());
            }
            case DRAIN -> {
                Drain.run(cluster.view(), node.name(), line -> {});
                assertThat(node.awaitExit()).as(node.log()).isZero();
                cluster.nodes.remove(node);
            }
            case FULL_PARTITION -> {
                List<LiaisonClient> liaisons = new ArrayList<>(cluster.liaisons);
                LiaisonClient cutOff = liaisons.remove(random.nextInt(liaisons.size()));
                cut(Cut.ALL, List.of(leader(), cutOff.name()), workload);
                // The larger side must go on, and the smaller is asked once it has.
                workload.awaitService(liaisons);
                workload.awaitAttempts(3);
            }
            case ONE_WAY_PARTITION -> {
                cut(pick(List.of(Cut.BYTES_OUT, Cut.BYTES_IN, Cut.CALLS_OUT, Cut.CALLS_IN)), side(leader()), workload);
                workload.awaitAttempts(LONG_CUT_ATTEMPTS);
            }
            case CHANGING_PARTITION -> changeCuts(workload);
        }
    }

    /** Each cut gives way to the next with no healing between. The first leaves the other nodes in touch with both ends. */
    private void changeCuts(Workload workload) {
        String leader = leader();
        List<String> ends = List.of(
                leader,
                pick(cluster.nodes.stream()
                        .map(NodeProcess::name)
                        .filter(name -> !name.equals(leader))
                        .toList()));
        System.out.println("  cut between " + ends);
        workload.setPartitioned(true);
        cluster.network.cut(flow -> ends.contains(flow.caller()) && ends.contains(flow.callee()));
        for (int cuts = 1; ; cuts++) {
            workload.awaitAttempts(5 + random.nextInt(15));
            if (cuts == 4) {
                return;
            }
            cut(pick(List.of(Cut.values())), side(pick(cluster.nodes).name()), workload);
        }
    }

    private void cut(Cut cut, List<String> side, Workload workload) {
        System.out.println("  cut " + cut + " of " + side);
        workload.setPartitioned(true);
        cluster.network.cut(flow -> flow.crosses(side) && cut.covers.test(flow, side));
    }

    /** Mostly the one shard's, and otherwise the catalog's. */
    private String leader() {
        return cluster.leader(
                random.nextInt(3) == 0
                        ? cluster.view().latest().catalogPlacement()
                        : cluster.placement(Workload.ONE_SHARD));
    }

    private List<String> side(String node) {
        return random.nextBoolean()
                ? List.of(node)
                : List.of(node, pick(cluster.liaisons).name());
    }

    private void restart(NodeProcess node) throws IOException {
        eventually()
                .until(() -> cluster.view().allPeers().stream()
                        .anyMatch(peer -> peer.name().equals(node.name()) && peer.isDown()));
        cluster.start(node);
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
