package dev.runfold.server.limit;

import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import io.netty.buffer.ByteBuf;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.function.Supplier;
import java.util.zip.GZIPInputStream;

/**
 * The bytes of a request, in an array that is reserved before it grows. One thread at a time.
 */
public final class Body {
    /** Before and after decompression. A small heap lowers it, so that a request that is accepted can be stored. */
    public static final int MAX_BYTES =
            (int) Math.min(CallGuard.MAX_INBOUND_BYTES, Runtime.getRuntime().maxMemory() / 8 >> 20 << 20);

    /** The most that is allocated on the sender's word alone. */
    private static final int MAX_FIRST_BYTES = 4 << 20;

    private final Reservation reservation;
    private final long expected;
    private byte[] bytes = new byte[0];
    private int length;

    /** An empty body that is said to grow to {@code expected} bytes, or 0 if nobody knows. */
    public Body(Reservation reservation, long expected) {
        this.reservation = reservation;
        this.expected = expected;
    }

    /** A body whose array was reserved already. */
    public Body(Reservation reservation, byte[] bytes) {
        this(reservation, bytes.length);
        this.bytes = bytes;
        length = bytes.length;
    }

    /** The array, of which the first {@link #length()} bytes count. */
    public byte[] bytes() {
        return bytes;
    }

    public int length() {
        return length;
    }

    public void append(ByteBuf more) {
        int count = more.readableBytes();
        grow((long) length + count);
        more.readBytes(bytes, length, count);
        length += count;
    }

    public boolean isGzip() {
        return length >= 2
                && bytes[0] == (byte) GZIPInputStream.GZIP_MAGIC
                && bytes[1] == (byte) (GZIPInputStream.GZIP_MAGIC >> 8);
    }

    /** Unpacks gzip, and stops as soon as the limit is passed. */
    public Body gunzip() {
        // The last four bytes give the size, though only of the last member, and perhaps falsely.
        long said = length < 4
                ? 0
                : Integer.toUnsignedLong(
                        ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).getInt(length - 4));
        Body plain = new Body(reservation, said);
        try (InputStream in = new GZIPInputStream(new ByteArrayInputStream(bytes, 0, length), 16 << 10)) {
            for (int next = in.read(); next >= 0; next = in.read()) {
                plain.grow(plain.length + 1L);
                plain.bytes[plain.length++] = (byte) next;
                plain.length += in.readNBytes(plain.bytes, plain.length, plain.bytes.length - plain.length);
            }
        } catch (IOException e) {
            throw new RunfoldException(
                    ErrorCode.INVALID_DATA, "the body is not gzip, or is cut short; nothing of it was stored", e);
        }
        return plain;
    }

    /** Reserves room for the unpacked form of a body. */
    public Body unpack(long unpackedBytes, Supplier<byte[]> unpacker) {
        checkSize(unpackedBytes);
        reservation.take(unpackedBytes);
        return new Body(reservation, unpacker.get());
    }

    public static void checkSize(long bytes) {
        if (bytes > MAX_BYTES) {
            throw new TooLargeException();
        }
    }

    private void grow(long needed) {
        if (needed <= bytes.length) {
            return;
        }
        checkSize(needed);
        long wanted = needed <= expected ? Math.min(expected, Math.max(MAX_FIRST_BYTES, 2 * needed)) : 2 * needed;
        int size = (int) Math.min(wanted, MAX_BYTES);
        reservation.take(size - bytes.length);
        bytes = Arrays.copyOf(bytes, size);
    }

    /** Its own class because HTTP has a status for it, at which senders split their batch. */
    public static final class TooLargeException extends RuntimeException {
        private static final long serialVersionUID = 1;

        TooLargeException() {
            super("the body is over the limit of " + (MAX_BYTES >> 20)
                    + " MiB, packed or unpacked, and nothing of it was stored; send smaller batches");
        }
    }
}
