package dev.runfold.cli.cluster;

import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.function.IntSupplier;

/** Finds loopback ports for a node, which listens on two in a row. */
final class FreePorts {
    private static final int TRIES = 100;

    private FreePorts() {}

    /** The first port of a free pair. For a candidate of 0, the system chooses. */
    static int pair(IntSupplier candidates) throws IOException {
        InetAddress loopback = InetAddress.getLoopbackAddress();
        for (int tries = 1; ; tries++) {
            try (ServerSocket first = new ServerSocket(candidates.getAsInt(), 1, loopback);
                    ServerSocket second = new ServerSocket(first.getLocalPort() + 1, 1, loopback)) {
                return second.getLocalPort() - 1;
            } catch (BindException e) {
                if (tries == TRIES) {
                    throw e;
                }
            }
        }
    }
}
