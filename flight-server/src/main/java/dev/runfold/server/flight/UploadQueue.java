package dev.runfold.server.flight;

import com.google.common.primitives.Ints;
import dev.runfold.engine.arrow.DecodeLimit;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.arrow.vector.BaseFixedWidthVector;
import org.apache.arrow.vector.BaseVariableWidthViewVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VariableWidthFieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.complex.LargeListViewVector;
import org.apache.arrow.vector.complex.ListViewVector;
import org.apache.arrow.vector.dictionary.Dictionary;
import org.apache.arrow.vector.dictionary.DictionaryProvider;
import org.apache.arrow.vector.types.pojo.DictionaryEncoding;

/**
 * Makes uploads take turns, so that together they unpack to no more than the {@link DecodeLimit} that the engine gives
 * one. A small message can need a lot of it: every column of the measure takes a word for each row, whether it was sent
 * or not.
 */
final class UploadQueue {
    private static final int BYTES_PER_VALUE = Long.BYTES + 1;
    private static final int KIB = 1024;

    private final Semaphore freeKib = new Semaphore(kib(DecodeLimit.LIMIT), true);

    /** Waits for other batches to make room, and refuses one that cannot fit alone. */
    void run(VectorSchemaRoot batch, DictionaryProvider dictionaries, int measureColumns, Runnable work) {
        long bytes = unpackedBytes(batch, measureColumns);
        if (bytes > DecodeLimit.LIMIT) {
            throw new RunfoldException(
                    ErrorCode.RESOURCE_EXHAUSTED,
                    "a batch of " + batch.getRowCount() + " rows needs more memory than the server has for uploads,"
                            + " and was not stored; send batches of at most "
                            + (long) batch.getRowCount() * kib(DecodeLimit.LIMIT) / (bytes / KIB + 1) + " rows");
        }
        runInParts(batch, dictionaries, measureColumns, work);
    }

    /** For work that unpacks a batch a part at a time, so that one of any size only has to wait. */
    void runInParts(VectorSchemaRoot batch, DictionaryProvider dictionaries, int measureColumns, Runnable work) {
        // This is only an upper bound, so nothing is refused here. The engine refuses a batch that outgrows the limit.
        int kib = kib(unpackedBytes(batch, measureColumns) + referencedBytes(batch.getFieldVectors(), dictionaries));
        freeKib.acquireUninterruptibly(kib);
        try {
            work.run();
        } finally {
            freeKib.release(kib);
        }
    }

    private static long unpackedBytes(VectorSchemaRoot batch, int measureColumns) {
        long bytes = (long) batch.getRowCount() * measureColumns * BYTES_PER_VALUE;
        // The upload's message and dictionaries. A vector's own size comes from offsets that are not checked yet.
        return batch.getFieldVectors().isEmpty()
                ? bytes
                : bytes + batch.getVector(0).getAllocator().getAllocatedMemory();
    }

    /** An upper bound on the bytes that a column's rows refer to without holding them, as through a dictionary. */
    static long referencedBytes(FieldVector vector, DictionaryProvider dictionaries) {
        DictionaryEncoding encoding = vector.getField().getDictionary();
        Dictionary dictionary = encoding == null ? null : dictionaries.lookup(encoding.getId());
        try {
            if (dictionary != null && dictionary.getVector() instanceof VariableWidthFieldVector values) {
                return Math.min(
                        DecodeLimit.LIMIT,
                        vector.getValueCount() * lengths(values).max().orElse(0));
            } else if (vector instanceof BaseVariableWidthViewVector views) {
                return Math.min(DecodeLimit.LIMIT, lengths(views).sum());
            }
        } catch (IndexOutOfBoundsException malformed) {
            return DecodeLimit.LIMIT;
        }
        boolean repeatsAnything = vector instanceof ListViewVector
                || vector instanceof LargeListViewVector
                || (dictionary != null && !(dictionary.getVector() instanceof BaseFixedWidthVector));
        return repeatsAnything ? DecodeLimit.LIMIT : referencedBytes(vector.getChildrenFromFields(), dictionaries);
    }

    private static long referencedBytes(List<FieldVector> vectors, DictionaryProvider dictionaries) {
        return vectors.stream()
                .mapToLong(vector -> referencedBytes(vector, dictionaries))
                .sum();
    }

    private static LongStream lengths(VariableWidthFieldVector values) {
        return IntStream.range(0, values.getValueCount())
                .mapToLong(row -> Integer.toUnsignedLong(values.getValueLength(row)));
    }

    private static int kib(long bytes) {
        return Ints.saturatedCast(Math.min(bytes, DecodeLimit.LIMIT) / KIB);
    }
}
