package dev.runfold.bench.collect;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** Posts bodies over kept connections. It writes to the socket itself, to leave the cores to the server. */
final class Sender {
    private Sender() {}

    /** Each connection takes the next body once its last is acknowledged. Any answer but 204 is a failure. */
    static void send(Protocol protocol, List<Protocol.Body> bodies, int port, int connections) throws Exception {
        Queue<Protocol.Body> waiting = new ConcurrentLinkedQueue<>(bodies);
        Callable<Void> connection = () -> {
            try (SocketChannel socket =
                    SocketChannel.open(new InetSocketAddress(InetAddress.getLoopbackAddress(), port))) {
                socket.socket().setTcpNoDelay(true);
                BufferedReader replies = new BufferedReader(Channels.newReader(socket, UTF_8));
                for (Protocol.Body body = waiting.poll(); body != null; body = waiting.poll()) {
                    post(socket, protocol, body.bytes().duplicate());
                    awaitNoContent(replies);
                }
            }
            return null;
        };
        ExecutorService threads = Executors.newFixedThreadPool(connections);
        try {
            for (Future<Void> done : threads.invokeAll(Collections.nCopies(connections, connection))) {
                done.get();
            }
        } finally {
            threads.shutdown();
        }
    }

    private static void post(SocketChannel socket, Protocol protocol, ByteBuffer body) throws IOException {
        String head = "POST " + protocol.target + " HTTP/1.1\r\nHost: 127.0.0.1\r\n" + protocol.headers
                + "\r\nContent-Length: " + body.remaining() + "\r\n\r\n";
        ByteBuffer[] request = {UTF_8.encode(head), body};
        while (body.hasRemaining()) {
            socket.write(request);
        }
    }

    private static void awaitNoContent(BufferedReader replies) throws IOException {
        String status = replies.readLine();
        for (String header = status; header != null && !header.isEmpty(); ) {
            header = replies.readLine();
        }
        if (status == null || !status.startsWith("HTTP/1.1 204")) {
            throw new IOException("the server answered " + status + (replies.ready() ? ": " + replies.readLine() : ""));
        }
    }
}
