package dev.runfold.bench.collect;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** VictoriaMetrics from the PATH. It acknowledges a write once that is in memory, and has no log. */
final class VictoriaReceiver implements Receiver {
    private static final String PROGRAM = "victoria-metrics";

    private final int port;
    private final Process process;

    VictoriaReceiver(Path directory) throws IOException, InterruptedException {
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = free.getLocalPort();
        }
        Path log = directory.resolve("log");
        // It has no telemetry, and its other listeners are off unless they are given an address.
        process = new ProcessBuilder(
                        PROGRAM,
                        "-httpListenAddr=127.0.0.1:" + port,
                        "-storageDataPath=" + directory.resolve("data"),
                        "-retentionPeriod=50y",
                        "-search.maxQueryDuration=5m")
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        Runtime.getRuntime().addShutdownHook(new Thread(process::destroy));
        while (!answers()) {
            if (process.waitFor(50, TimeUnit.MILLISECONDS)) {
                throw new IOException(PROGRAM + " did not start: " + Files.readString(log));
            }
        }
    }

    @Override
    public int port() {
        return port;
    }

    @Override
    public ProcessHandle process() {
        return process.toHandle();
    }

    @Override
    public void awaitVisible(long units) throws IOException {
        get("/internal/force_flush", "").close();
    }

    @Override
    public long count(Protocol protocol, List<String> fields) throws IOException {
        long samples = 0;
        for (String field : fields) {
            samples += getJson(
                            "/api/v1/query?nocache=1&time=2026-01-01T23:00:00Z&query=",
                            "sum(count_over_time(" + Protocol.MEASUREMENT + "_" + field + "[1d]))")
                    .at("/data/result/0/value/1")
                    .asLong();
        }
        return protocol == Protocol.LINES ? samples / fields.size() : samples;
    }

    @Override
    public void close() {
        process.destroy();
        process.onExit().join();
    }

    private boolean answers() {
        try {
            get("/health", "").close();
            return true;
        } catch (IOException e) {
            return false;
        }
    }
}
