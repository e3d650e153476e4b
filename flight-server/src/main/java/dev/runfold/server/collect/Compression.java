package dev.runfold.server.collect;

import com.google.protobuf.CodedInputStream;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.ingest.collector.RemoteWrite;
import dev.runfold.server.limit.Body;
import dev.runfold.server.limit.BodyArrays;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Locale;
import java.util.zip.GZIPInputStream;

/** How a collector has compressed its body. */
public enum Compression {
    NONE,
    GZIP,
    /** Snappy's block format. */
    SNAPPY;

    private static final int GZIP_READ_BYTES = 16 << 10;

    /** Detects gzip by its magic number, with which no protobuf message starts. */
    static Compression ofProtobuf(byte[] bytes) {
        return bytes.length >= Short.BYTES && littleEndian(bytes).getChar(0) == GZIPInputStream.GZIP_MAGIC
                ? GZIP
                : NONE;
    }

    /** The decompressed size that the body states. Gzip's is only that of its last member, and is checked last. */
    long statedSize(Body compressed) {
        try {
            return switch (this) {
                case NONE -> compressed.length();
                case GZIP ->
                    compressed.length() < Integer.BYTES
                            ? 0
                            : Math.min(
                                    Body.MAX_BYTES,
                                    Integer.toUnsignedLong(littleEndian(compressed.bytes())
                                            .getInt(compressed.length() - Integer.BYTES)));
                case SNAPPY ->
                    Integer.toUnsignedLong(CodedInputStream.newInstance(compressed.bytes(), 0, compressed.length())
                            .readRawVarint32());
            };
        } catch (IOException e) {
            throw malformed(e);
        }
    }

    /** The caller has already waited for memory for the stated size, so that much is counted but never refused. */
    Body decompress(Body compressed) {
        if (this == NONE) {
            return compressed;
        }
        int size = (int) statedSize(compressed);
        compressed.reservation().add(size);
        if (this == SNAPPY) {
            return new Body(
                    compressed.reservation(),
                    RemoteWrite.uncompress(compressed.bytes(), compressed.length(), Body.MAX_BYTES, BodyArrays::take),
                    size);
        }
        try (InputStream in = new GZIPInputStream(
                new ByteArrayInputStream(compressed.bytes(), 0, compressed.length()), GZIP_READ_BYTES)) {
            Body plain = new Body(compressed.reservation(), BodyArrays.take(size), 0);
            plain.append(in);
            return plain;
        } catch (IOException e) {
            throw malformed(e);
        }
    }

    private RunfoldException malformed(IOException cause) {
        return new RunfoldException(
                ErrorCode.INVALID_DATA,
                "the body is not " + name().toLowerCase(Locale.ROOT) + ", or is cut short; nothing of it was stored",
                cause);
    }

    private static ByteBuffer littleEndian(byte[] bytes) {
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }
}
