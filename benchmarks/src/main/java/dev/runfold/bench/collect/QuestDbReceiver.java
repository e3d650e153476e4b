package dev.runfold.bench.collect;

import dev.runfold.bench.contender.QuestDbContender;
import io.questdb.ServerMain;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** QuestDB in this process. It acknowledges a write once that is in its log, and applies it to the table later. */
final class QuestDbReceiver implements Receiver {
    private static final Duration PATIENCE = Duration.ofMinutes(5);

    private final ServerMain server;

    QuestDbReceiver(Path directory, boolean syncs) throws IOException {
        server = QuestDbContender.startServer(directory, Map.of("QDB_CAIRO_COMMIT_MODE", syncs ? "sync" : "nosync"));
    }

    @Override
    public int port() {
        return server.getHttpServerPort();
    }

    @Override
    public ProcessHandle process() {
        return ProcessHandle.current();
    }

    @Override
    public void awaitVisible(long units) throws IOException, InterruptedException {
        for (long start = System.nanoTime(); rows() < units && System.nanoTime() - start < PATIENCE.toNanos(); ) {
            Thread.sleep(20);
        }
    }

    @Override
    public long count(Protocol protocol, List<String> fields) throws IOException {
        return rows();
    }

    @Override
    public void close() {
        server.close();
    }

    private long rows() throws IOException {
        return getJson("/exec?query=", "SELECT count() FROM " + Protocol.MEASUREMENT)
                .at("/dataset/0/0")
                .asLong();
    }
}
