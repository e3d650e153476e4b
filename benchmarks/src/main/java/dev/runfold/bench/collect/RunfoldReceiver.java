package dev.runfold.bench.collect;

import dev.runfold.bench.contender.RunningServer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.BigIntVector;

/** {@code runfold serve} with its defaults. */
final class RunfoldReceiver implements Receiver {
    private final BufferAllocator allocator = new RootAllocator();
    private final RunningServer server;

    RunfoldReceiver(Path directory) throws IOException {
        server = new RunningServer(RunningServer.serve(), directory, allocator);
    }

    @Override
    public int port() {
        return server.httpPort();
    }

    @Override
    public ProcessHandle process() {
        return server.process();
    }

    /** A write is visible when it is acknowledged. */
    @Override
    public void awaitVisible(long units) {}

    @Override
    public long count(Protocol protocol, List<String> fields) throws Exception {
        AtomicLong values = new AtomicLong();
        for (String field : fields) {
            String sql = protocol == Protocol.LINES
                    ? "SELECT COUNT(" + field + ") FROM " + Protocol.MEASUREMENT
                    : "SELECT COUNT(value) FROM " + Protocol.MEASUREMENT + "_" + field;
            server.ask(sql, batch -> values.addAndGet(((BigIntVector) batch.getVector(0)).get(0)));
        }
        return protocol == Protocol.LINES ? values.get() / fields.size() : values.get();
    }

    @Override
    public void close() {
        server.close();
        allocator.close();
    }
}
