package dev.runfold.it.cluster;

import static dev.runfold.it.ServerProcess.eventually;

import com.google.common.net.HostAndPort;
import dev.runfold.cluster.generated.Layout;
import dev.runfold.cluster.generated.Placement;
import dev.runfold.cluster.generated.ReplicaReport;
import dev.runfold.cluster.liaison.ClusterStore;
import dev.runfold.cluster.net.Cluster;
import dev.runfold.cluster.net.ClusterSecret;
import dev.runfold.cluster.net.ClusterTls;
import dev.runfold.cluster.net.Seeds;
import dev.runfold.cluster.node.DataNode;
import dev.runfold.cluster.node.NodeOptions;
import dev.runfold.cluster.state.Copies;
import dev.runfold.cluster.state.Layouts;
import dev.runfold.cluster.state.Placer;
import dev.runfold.cluster.state.Topology;
import dev.runfold.engine.Engine;
import dev.runfold.engine.Settings;
import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.catalog.Group;
import dev.runfold.engine.catalog.SqlText;
import dev.runfold.engine.catalog.Stage;
import dev.runfold.engine.script.EmbeddedDatabase;
import dev.runfold.engine.storage.file.DurableFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** Data nodes n1, n2… in this process, talking over loopback, on a clock that the test sets. */
final class LocalCluster implements AutoCloseable {

    private final Path root;
    private final ClusterTls tls;
    private final List<HostAndPort> addresses = new ArrayList<>();
    private final List<List<String>> labels = new ArrayList<>();
    private final Map<Integer, DataNode> nodes = new ConcurrentHashMap<>();
    private final Settings settings =
            Settings.defaults().withMemtableBytes(1 << 20).withClock(new SharedClock());
    private volatile Clock clock = Clock.fixed(EmbeddedDatabase.START, ZoneOffset.UTC);
    private Engine liaison;
    private Cluster view;

    /** One node for each label; "" is none. With no {@code tls}, they share the usual secret. */
    LocalCluster(Path root, ClusterTls tls, String... labels) {
        this.root = root;
        this.tls = tls == null ? ClusterTls.ofSecret(ClusterSecret.defaultFile()) : tls;
        Arrays.stream(labels).forEach(this::add);
        awaitSettled();
    }

    /** Seeds with the secret that this user's processes share. */
    static Seeds seedsAt(List<HostAndPort> addresses) {
        return new Seeds(addresses, ClusterTls.ofSecret(ClusterSecret.defaultFile()));
    }

    int add(String label) {
        addresses.add(Ports.freePair());
        labels.add(label.isEmpty() ? List.of() : List.of(label));
        start(addresses.size());
        return addresses.size();
    }

    void start(int node) {
        nodes.put(
                node,
                DataNode.start(
                        new NodeOptions(directory(node), "n" + node, address(node), labels.get(node - 1), seeds()),
                        settings));
    }

    void stop(int node) {
        nodes.remove(node).close();
    }

    /** Stops a node, and leaves the files of its shards as a kill would: without the flush of a shutdown. */
    void crash(int node) throws IOException {
        Path copies = directory(node).resolve("copies");
        Path saved = root.resolve("saved");
        try (Stream<Path> files = Files.walk(copies)) {
            for (Path file :
                    files.filter(path -> !path.startsWith(copies.resolve("0"))).toList()) {
                Files.copy(file, saved.resolve(copies.relativize(file)));
            }
        }
        stop(node);
        Files.move(copies.resolve("0"), saved.resolve("0"));
        DurableFiles.discard(copies);
        Files.move(saved, copies);
    }

    /** What the nodes that answer say of a placement. */
    List<ReplicaReport> copies(long placement) {
        return List.copyOf(Copies.of(view().current().placement(placement), view().reports())
                .byNode()
                .values());
    }

    DataNode node(int node) {
        return nodes.get(node);
    }

    Collection<DataNode> nodes() {
        return nodes.values();
    }

    Path directory(int node) {
        return root.resolve("n" + node);
    }

    HostAndPort address(int node) {
        return addresses.get(node - 1);
    }

    Seeds seeds() {
        return new Seeds(List.copyOf(addresses), tls);
    }

    void setClock(Instant now) {
        clock = Clock.fixed(now, ZoneOffset.UTC);
    }

    /** A liaison that is closed with the cluster. */
    synchronized Engine liaison() {
        if (liaison == null) {
            liaison = ClusterStore.engine(seeds(), Duration.ZERO, settings);
        }
        return liaison;
    }

    /** A liaison for the caller to close. The nodes go by its clock from now on. */
    Engine liaison(Settings own) {
        clock = own.clock();
        return ClusterStore.engine(seeds(), Duration.ZERO, own);
    }

    synchronized Cluster view() {
        if (view == null) {
            view = seeds().connect(Duration.ZERO);
        }
        return view;
    }

    /** The number of a node that holds a shard of the group's first stage. */
    int holder(String group, int shard, int copy) {
        Topology topology = view().latest();
        Placement placement = topology.placement(topology.catalog().groups().get(group), Stage.HOT, shard);
        return Integer.parseInt(topology.nameOf(placement.getMembers(copy)).substring(1));
    }

    void awaitSettled() {
        eventually().until(() -> isSettled(view()));
    }

    /** Waits until each of the group's segments is in its stage. */
    void awaitMoves(String name) {
        eventually().until(() -> {
            Topology topology = view().latest();
            Group group = topology.catalog().groups().get(name);
            Layout layout = topology.layout(group.id());
            return !layout.hasMove()
                    && Layouts.nextMove(layout, group, settings.now()).isEmpty();
        });
    }

    /** Whether every node is up, and every copy is where it should be. */
    static boolean isSettled(Cluster view) {
        Topology topology = view.latest();
        return view.recheck(view.allPeers()) == topology.state().getNodesCount()
                && topology.state().getPlacementsList().stream().allMatch(Placement::getSettled)
                && Placer.place(topology, node -> true, 0).equals(topology.state());
    }

    /** Drops all that a test has made. */
    void clear() {
        Catalog catalog = liaison().catalog();
        catalog.groups().keySet().stream()
                .filter(group -> !group.equals(Group.PUBLIC))
                .forEach(group -> Sql.run(liaison(), "DROP GROUP " + SqlText.name(group) + " CASCADE"));
        liaison()
                .catalog()
                .measures()
                .keySet()
                .forEach(measure -> Sql.run(liaison(), "DROP MEASURE " + SqlText.name(measure.name())));
        liaison().catalog().views().keySet().forEach(view -> Sql.run(liaison(), "DROP VIEW " + SqlText.measure(view)));
        setClock(EmbeddedDatabase.START);
    }

    @Override
    public void close() {
        if (liaison != null) {
            liaison.close();
        }
        view().close();
        nodes.values().stream()
                .map(node -> CompletableFuture.runAsync(node::close, work -> new Thread(work).start()))
                .toList()
                .forEach(CompletableFuture::join);
    }

    private final class SharedClock extends Clock {
        @Override
        public Instant instant() {
            return clock.instant();
        }

        @Override
        public ZoneId getZone() {
            return ZoneOffset.UTC;
        }

        @Override
        public Clock withZone(ZoneId zone) {
            return clock.withZone(zone);
        }
    }
}
