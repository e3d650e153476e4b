package dev.runfold.ingest.collector;

import com.google.protobuf.CodedInputStream;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.Account;
import dev.runfold.memory.Budget;
import io.airlift.compress.MalformedInputException;
import io.airlift.compress.snappy.SnappyDecompressor;
import java.io.IOException;
import java.util.function.IntFunction;
import org.apache.arrow.memory.BufferAllocator;

/** Decodes Prometheus's remote write, once it is {@linkplain #uncompress uncompressed}. */
public enum RemoteWrite implements Decoder {
    /** {@code prometheus.WriteRequest}. */
    V1,
    /** {@code io.prometheus.write.v2.Request}. */
    V2;

    /** Snappy's best is a copy of 64 bytes that is written in 3. */
    private static final int GREATEST_RATIO = 22;

    /** Unpacks snappy's block format into the start of an array that {@code arrays} makes for its size, once that is checked. */
    public static byte[] uncompress(byte[] body, int length, long maxBytes, IntFunction<byte[]> arrays) {
        try {
            long size = length == 0
                    ? 0
                    : CodedInputStream.newInstance(body, 0, length).readRawVarint64();
            if (size < 0 || size > (long) length * GREATEST_RATIO) {
                throw notSnappy();
            }
            if (size > Math.min(maxBytes, Integer.MAX_VALUE / 2)) {
                throw new RunfoldException(
                        ErrorCode.LIMIT_EXCEEDED,
                        "the body unpacks to " + Budget.describe(size) + ", and the limit is "
                                + Budget.describe(maxBytes));
            }
            byte[] plain = arrays.apply((int) size);
            if (length > 0) {
                new SnappyDecompressor().decompress(body, 0, length, plain, 0, (int) size);
            }
            return plain;
        } catch (IOException | MalformedInputException | IllegalArgumentException e) {
            throw notSnappy();
        }
    }

    @Override
    public Outcome decode(byte[] body, int length, BufferAllocator allocator, PointSink sink) {
        try (Account account = Account.unlimited(allocator);
                SampleWriter samples = new SampleWriter(LabelKeys.FORMAT, "sample", length, allocator, sink)) {
            return new RemoteWriteReader(this == V2, body, samples, account).read(length);
        } catch (BadPoint e) {
            throw new RunfoldException(
                    ErrorCode.INVALID_DATA,
                    "the body is not a remote write " + (this == V1 ? "1.0" : "2.0") + " request: " + e.reason());
        }
    }

    private static RunfoldException notSnappy() {
        return new RunfoldException(ErrorCode.INVALID_DATA, "the body is not in snappy's block format");
    }
}
