package dev.runfold.server.collect;

import com.google.common.primitives.Ints;
import dev.runfold.engine.Engine;
import dev.runfold.engine.access.Right;
import dev.runfold.engine.access.Session;
import dev.runfold.engine.arrow.DecodeLimit;
import dev.runfold.ingest.collector.Decoder;
import dev.runfold.ingest.collector.Outcome;
import dev.runfold.server.limit.Body;
import dev.runfold.server.ops.QueryLog;
import java.util.concurrent.Semaphore;
import org.apache.arrow.memory.BufferAllocator;

/** Decodes and stores what collectors send, whatever carried it. Thread-safe. */
public final class PointStore {
    /** About how many bytes of memory it takes to decode and store one byte of a body. */
    private static final int GROWTH = 4;

    private static final int KIB = 1024;
    private static final int ALL_KIB = Ints.saturatedCast(DecodeLimit.LIMIT / KIB);

    private final Engine engine;
    private final BufferAllocator allocator;
    private final QueryLog log;
    private final Semaphore freeKib = new Semaphore(ALL_KIB, true);

    public PointStore(Engine engine, BufferAllocator allocator, QueryLog log) {
        this.engine = engine;
        this.allocator = allocator;
        this.log = log;
    }

    /** The time of a point that has none, in nanoseconds. */
    public long now() {
        return engine.settings().now();
    }

    /** Returns once the points are durable, and recycles the body. A large body waits for memory still compressed. */
    public Outcome store(Decoder decoder, Body compressed, Compression compression, String group, Session session) {
        session.require(Right.WRITE, group);
        long size = compression.statedSize(compressed);
        Body.checkSize(size);
        int kib = (int) Math.min(ALL_KIB, size * GROWTH / KIB);
        freeKib.acquireUninterruptibly(kib);
        try {
            Body body = compression.decompress(compressed);
            Outcome outcome = decoder.decode(
                    body.bytes(), body.length(), allocator, batches -> engine.write(group, batches, session));
            body.recycle();
            compressed.recycle();
            log.rowsWritten(outcome.stored());
            log.rowsRefused(outcome.refused());
            return outcome;
        } finally {
            freeKib.release(kib);
        }
    }
}
