package dev.runfold.server.flight;

import com.google.common.primitives.Ints;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.util.concurrent.Semaphore;
import org.apache.arrow.vector.VectorSchemaRoot;

/**
 * The heap that uploads share while their batches are decoded and stored. A small message can need a lot of it: every
 * column of the measure takes a word for each row, whether it was sent or not.
 */
final class DecodingRoom {
    private static final int BYTES_PER_VALUE = Long.BYTES + 1;
    private static final int KIB = 1024;

    private final int totalKib = Ints.saturatedCast(Runtime.getRuntime().maxMemory() / 4 / KIB);
    private final Semaphore freeKib = new Semaphore(totalKib, true);

    /** Waits for other batches to make room, and refuses one that would not fit alone. */
    void use(VectorSchemaRoot batch, int measureColumns, Runnable work) {
        long bytes = (long) batch.getRowCount() * measureColumns * BYTES_PER_VALUE;
        if (!batch.getFieldVectors().isEmpty()) {
            // The upload's message and dictionaries. A vector's own size comes from offsets that are not checked yet.
            bytes += batch.getVector(0).getAllocator().getAllocatedMemory();
        }
        if (bytes / KIB > totalKib) {
            throw new RunfoldException(
                    ErrorCode.RESOURCE_EXHAUSTED,
                    "a batch of " + batch.getRowCount() + " rows needs more memory than the server has for uploads,"
                            + " and was not stored; send batches of at most "
                            + (long) batch.getRowCount() * totalKib / (bytes / KIB + 1) + " rows");
        }
        int kib = (int) (bytes / KIB);
        freeKib.acquireUninterruptibly(kib);
        try {
            work.run();
        } finally {
            freeKib.release(kib);
        }
    }
}
