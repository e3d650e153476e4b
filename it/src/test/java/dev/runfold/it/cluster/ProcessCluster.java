package dev.runfold.it.cluster;

import static dev.runfold.it.ServerProcess.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.net.HostAndPort;
import dev.runfold.cluster.generated.NodeReport;
import dev.runfold.cluster.generated.Placement;
import dev.runfold.cluster.generated.ReplicaReport;
import dev.runfold.cluster.net.Cluster;
import dev.runfold.cluster.state.Copies;
import dev.runfold.cluster.state.Placer;
import dev.runfold.cluster.state.Topology;
import dev.runfold.error.RunfoldException;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.awaitility.core.ConditionTimeoutException;

/** Node processes n1, n2… and liaison processes a and b, which reach the nodes through a {@link Network}. */
final class ProcessCluster {
    static final int FIRST_NODES = 3;
    private static final Pattern HTTP = Pattern.compile("HTTP on (\\S+)\n");

    final Network network;
    final List<NodeProcess> nodes = new ArrayList<>();
    final List<LiaisonClient> liaisons = new ArrayList<>();
    private final Path directory;
    private final List<String> jvmOptions;
    private final Map<NodeProcess, Path> routes = new HashMap<>();
    private Cluster view;
    private int made;

    ProcessCluster(Path directory, String... jvmOptions) {
        this.jvmOptions = List.of(jvmOptions);
        this.directory = directory;
        network = new Network(directory.resolve("routes"));
    }

    /** Returns once all serve. */
    void start() throws IOException {
        while (nodes.size() < FIRST_NODES) {
            add();
        }
        for (NodeProcess node : nodes) {
            start(node);
        }
        view = LocalCluster.seedsAt(addresses()).connect(Duration.ofMinutes(2));
        awaitHealed();
        List<NodeProcess> serving = List.of(process("a"), process("b"));
        for (NodeProcess liaison : serving) {
            run(liaison, "liaison", "--http-port", "0", "--no-warm-up");
        }
        for (NodeProcess liaison : serving) {
            eventually().until(() -> !liaison.isAlive() || liaison.log().contains("listening on"));
            assertThat(liaison.isAlive()).as(liaison.log()).isTrue();
            String http = HTTP.matcher(liaison.log())
                    .results()
                    .findFirst()
                    .orElseThrow()
                    .group(1);
            liaisons.add(new LiaisonClient(liaison.name(), liaison.address().getPort(), URI.create(http)));
        }
    }

    /** The test's own view, which no partition affects. */
    Cluster view() {
        return view;
    }

    /** A node that has yet to be started. */
    NodeProcess add() throws IOException {
        NodeProcess node = process("n" + ++made);
        network.addNode(node.name(), node.address());
        nodes.add(node);
        return node;
    }

    /** Does not wait. */
    void start(NodeProcess node) throws IOException {
        run(node, "node", "--data", node.directory().toString(), "--name", node.name());
    }

    /** The placement of a group's first shard. */
    Placement placement(String group) {
        Topology topology = view.latest();
        return topology.placements(topology.catalog().groups().get(group)).get(0);
    }

    /** Waits until the placement has a leader, and names it. */
    String leader(Placement placement) {
        return eventually()
                .until(
                        () -> copies(placement)
                                .best()
                                .filter(copy -> copy.getValue().getLeader()),
                        Optional::isPresent)
                .map(copy -> view.current().nameOf(copy.getKey()))
                .orElseThrow();
    }

    Copies copies(Placement placement) {
        return Copies.of(placement, view.reports());
    }

    /** Waits until the cluster can take another fault. It may still be evening out its load. */
    void awaitHealed() {
        try {
            eventually().ignoreException(RunfoldException.class).until(this::isHealed);
        } catch (ConditionTimeoutException e) {
            throw new AssertionError("not healed: " + view.current().state().getPlacementsList() + view.reports(), e);
        }
    }

    private boolean isHealed() throws IOException {
        for (NodeProcess node : nodes) {
            assertThat(node.isAlive()).as(node.log()).isTrue();
        }
        Topology topology = view.latest();
        Map<String, NodeReport> reports = view.reports();
        return topology.state().getNodesCount() == nodes.size()
                && reports.size() == nodes.size()
                && topology.state().getPlacementsList().stream()
                        .allMatch(placement -> hasCopiesInStep(placement, Copies.of(placement, reports)))
                && topology.catalogPlacement().getSettled()
                && topology.catalogPlacement().getMembersCount() == Placer.CATALOG_VOTERS;
    }

    void stop() throws IOException, InterruptedException {
        routes.keySet().forEach(NodeProcess::kill);
        for (LiaisonClient liaison : liaisons) {
            liaison.close();
        }
        if (view != null) {
            view.close();
        }
        network.close();
    }

    private static boolean hasCopiesInStep(Placement placement, Copies copies) {
        ReplicaReport best = copies.best().map(Map.Entry::getValue).orElse(ReplicaReport.getDefaultInstance());
        return best.getVotersCount() >= placement.getMembersCount()
                && best.getVotersList().stream()
                        .map(copies.byNode()::get)
                        .allMatch(copy -> copy != null
                                && !copy.getCut()
                                && copy.getLastTerm() == best.getLastTerm()
                                && copy.getLastIndex() >= best.getLastIndex() - 2);
    }

    private NodeProcess process(String name) throws IOException {
        NodeProcess process = new NodeProcess(directory, name);
        routes.put(process, network.addCaller(name));
        return process;
    }

    private void run(NodeProcess process, String... command) throws IOException {
        List<String> arguments = new ArrayList<>(List.of(routes.get(process).toString()));
        arguments.addAll(List.of(command));
        arguments.addAll(List.of("--port", Integer.toString(process.address().getPort()), "--seeds"));
        arguments.add(addresses().stream().map(HostAndPort::toString).collect(Collectors.joining(",")));
        process.start(RoutedMain.class, arguments, jvmOptions);
    }

    private List<HostAndPort> addresses() {
        return nodes.stream().map(NodeProcess::address).toList();
    }
}
