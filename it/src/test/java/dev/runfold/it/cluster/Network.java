package dev.runfold.it.cluster;

import com.google.common.net.HostAndPort;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Predicate;

/**
 * A proxy for each port of each node and each process that calls it, which {@link RoutedMain} sends the process through.
 * Across a cut, both ends hear only silence. What they sent arrives late once it has healed, as TCP would have it.
 */
final class Network implements AutoCloseable {
    /** One direction of the connections that {@code caller} opens to {@code callee}. */
    record Flow(String caller, String callee, boolean reply) {
        String from() {
            return reply ? callee : caller;
        }

        String to() {
            return reply ? caller : callee;
        }

        /** Whether it runs between one of the processes and one that is not among them. */
        boolean crosses(List<String> side) {
            return side.contains(caller) != side.contains(callee);
        }
    }

    private final Path root;
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final List<ServerSocket> listeners = new ArrayList<>();
    private final List<String> callers = new ArrayList<>();
    private final Map<String, HostAndPort> nodes = new HashMap<>();
    private Predicate<Flow> cut = flow -> false;

    Network(Path root) {
        this.root = root;
    }

    /** Returns the directory of the new process's routes. */
    Path addCaller(String name) throws IOException {
        callers.add(name);
        Path routes = Files.createDirectories(root.resolve(name));
        for (String node : nodes.keySet()) {
            route(name, node);
        }
        return routes;
    }

    void addNode(String name, HostAndPort address) throws IOException {
        nodes.put(name, address);
        for (String caller : callers) {
            route(caller, name);
        }
    }

    /** Replaces the cut. */
    synchronized void cut(Predicate<Flow> flows) {
        cut = flows.and(flow -> !flow.caller().equals(flow.callee()));
        notifyAll();
    }

    void heal() {
        cut(flow -> false);
    }

    /** The processes must have ended. */
    @Override
    public void close() throws IOException {
        for (ServerSocket listener : listeners) {
            listener.close();
        }
        threads.shutdownNow();
    }

    private void route(String caller, String callee) throws IOException {
        int first = nodes.get(callee).getPort();
        for (int port : List.of(first, first + 1)) {
            ServerSocket listener = new ServerSocket(0, 200, InetAddress.getLoopbackAddress());
            listeners.add(listener);
            Files.writeString(
                    root.resolve(caller).resolve(Integer.toString(port)), Integer.toString(listener.getLocalPort()));
            inBackground(() -> {
                while (!listener.isClosed()) {
                    Socket near = listener.accept();
                    inBackground(() -> connect(near, caller, callee, port));
                }
            });
        }
    }

    private void connect(Socket near, String caller, String callee, int port) throws IOException, InterruptedException {
        Flow requests = new Flow(caller, callee, false);
        try (near) {
            awaitPassage(requests);
            Socket far = new Socket(InetAddress.getLoopbackAddress(), port);
            inBackground(() -> carry(far, near, new Flow(caller, callee, true)));
            carry(near, far, requests);
        }
    }

    private void carry(Socket from, Socket to, Flow flow) throws IOException, InterruptedException {
        try (from;
                to) {
            to.setTcpNoDelay(true);
            InputStream in = from.getInputStream();
            byte[] buffer = new byte[1 << 14];
            for (int read = in.read(buffer); read >= 0; read = in.read(buffer)) {
                awaitPassage(flow);
                to.getOutputStream().write(buffer, 0, read);
            }
            awaitPassage(flow);
        }
    }

    private synchronized void awaitPassage(Flow flow) throws InterruptedException {
        while (cut.test(flow)) {
            wait();
        }
    }

    private interface Transfer {
        void run() throws IOException, InterruptedException;
    }

    private void inBackground(Transfer transfer) {
        threads.execute(() -> {
            try {
                transfer.run();
            } catch (IOException | InterruptedException expected) {
                // One end has gone, or the network was closed.
            }
        });
    }
}
