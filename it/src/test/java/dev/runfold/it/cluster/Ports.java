package dev.runfold.it.cluster;

import com.google.common.net.HostAndPort;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.concurrent.ThreadLocalRandom;

/** Loopback ports for nodes, which need two in a row and keep them across restarts. */
public final class Ports {

    /** Below the range from which the system takes the ports of outgoing connections, and apart from the other test JVM's. */
    private static int next = 10_000
            + Integer.getInteger("runfold.fork", 0) % 2 * 5_000
            + 2 * ThreadLocalRandom.current().nextInt(2_000);

    private Ports() {}

    public static synchronized HostAndPort freePair() {
        while (!isFree(next) || !isFree(next + 1)) {
            next += 2;
        }
        next += 2;
        return HostAndPort.fromParts("127.0.0.1", next - 2);
    }

    private static boolean isFree(int port) {
        try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
            return socket.isBound();
        } catch (IOException e) {
            return false;
        }
    }
}
