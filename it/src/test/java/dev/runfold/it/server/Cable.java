package dev.runfold.it.server;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Carries one connection to the server, and can drop it with no word to either side's gRPC. */
final class Cable implements AutoCloseable {
    private final ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
    private final List<Socket> ends = new CopyOnWriteArrayList<>();

    Cable(int serverPort) throws IOException {
        inBackground(() -> {
            Socket near = listener.accept();
            Socket far = new Socket(InetAddress.getLoopbackAddress(), serverPort);
            far.setSoLinger(true, 0);
            ends.addAll(List.of(far, near));
            inBackground(() -> far.getInputStream().transferTo(near.getOutputStream()));
            near.getInputStream().transferTo(far.getOutputStream());
        });
    }

    int port() {
        return listener.getLocalPort();
    }

    void cut() throws IOException {
        listener.close();
        for (Socket end : ends) {
            end.close();
        }
    }

    @Override
    public void close() throws IOException {
        cut();
    }

    private interface Transfer {
        void run() throws IOException;
    }

    private static void inBackground(Transfer untilCut) {
        new Thread(() -> {
                    try {
                        untilCut.run();
                    } catch (IOException expected) {
                        // The cable was cut.
                    }
                })
                .start();
    }
}
