package dev.runfold.memory;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystemException;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Objects;
import java.util.Queue;
import java.util.function.LongConsumer;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * Rows that an operator has put aside, as any number of {@link Stream streams} in one file. While the query has memory
 * to spare, a stream's first blocks stay there, and the file is created only when a block has to go to disk.
 *
 * <p>A block is the position (8 bytes) and length (4) of its stream's next block, a CRC-32C (4) of the rest, and an
 * Arrow IPC message from {@link SpillCodec}. The links keep memory flat however many blocks there are.
 *
 * <p>One thread writes. After that, each stream may be read once, by any one thread.
 */
public final class SpillFile implements AutoCloseable {
    static final int BLOCK_HEADER_BYTES = 16;
    private static final int LINK_BYTES = 12;

    private final Budget budget;
    private final SpillSpace space;
    private final String consumer;
    private final long cacheLimit;
    private final LongConsumer written;
    private final Account cache;
    private final byte[] link = new byte[LINK_BYTES];
    private @Nullable FileChannel channel;
    private long size;

    SpillFile(Budget budget, SpillSpace space, String consumer, long cacheLimit, LongConsumer written) {
        this.budget = budget;
        this.space = space;
        this.consumer = consumer;
        this.cacheLimit = cacheLimit;
        this.written = written;
        cache = budget.account(consumer);
    }

    public Stream newStream() {
        return new Stream();
    }

    /** Whether the files of all queries take half of the space that they may. */
    public boolean isSpaceHalfFull() {
        return space.isHalfFull();
    }

    /** Frees the file and the blocks in memory. Safe to repeat. */
    @Override
    public synchronized void close() {
        budget.cachedSpill().addAndGet(-cache.charged());
        cache.close();
        budget.forget(this);
        try {
            if (channel != null) {
                channel.close();
            }
        } catch (IOException ignored) {
            // Nothing in the file is needed any more.
        }
        space.release(size);
        size = 0;
    }

    /** Batches that are read back in the order in which they were written. */
    public final class Stream {
        private final Queue<byte[]> cached = new ArrayDeque<>(1);
        private long lastWritten = -1;
        private long nextPosition;
        /** 0 if no block on disk is left to read. */
        private int nextLength;

        /** Whether another stream owns the blocks in memory. */
        private boolean isCopy;

        private Stream() {}

        /** A stream to read the same batches from, which leaves them in this one. */
        public Stream copy() {
            Stream copy = new Stream();
            copy.cached.addAll(cached);
            copy.nextPosition = nextPosition;
            copy.nextLength = nextLength;
            copy.isCopy = true;
            return copy;
        }

        /** Appends the rows that {@code rows[from..to)} name, as one block. */
        public void write(SpillCodec codec, Batch batch, int[] rows, int from, int to) {
            int length = codec.encode(batch, rows, from, to);
            byte[] block = codec.block(length);
            if (lastWritten < 0 && tryToCache(length)) {
                cached.add(Arrays.copyOf(block, length));
                return;
            }
            Arrays.fill(block, 0, LINK_BYTES, (byte) 0);
            Bytes.putInt(block, LINK_BYTES, checksum(block, length));
            try {
                long position = allocate(length);
                writeFully(block, length, position);
                if (lastWritten < 0) {
                    nextPosition = position;
                    nextLength = length;
                } else {
                    Bytes.putLong(link, 0, position);
                    Bytes.putInt(link, Long.BYTES, length);
                    writeFully(link, LINK_BYTES, lastWritten);
                }
                lastWritten = position;
            } catch (IOException e) {
                throw failure("write", e);
            }
            written.accept(length);
        }

        public boolean hasNext() {
            return !cached.isEmpty() || nextLength > 0;
        }

        /** Makes {@code out} the next block's rows. There must be one. */
        public void read(SpillCodec codec, Batch out) {
            byte[] block = cached.poll();
            if (block != null) {
                codec.decode(block, out);
                uncache(isCopy ? 0 : block.length);
                return;
            }
            block = codec.block(nextLength);
            try {
                readFully(block, nextLength, nextPosition);
            } catch (IOException e) {
                throw failure("read", e);
            }
            nextPosition = Bytes.getLong(block, 0);
            nextLength = Bytes.getInt(block, Long.BYTES);
            codec.decode(block, out);
        }
    }

    private synchronized boolean tryToCache(int bytes) {
        if (budget.cachedSpill().get() + bytes > cacheLimit || budget.available() - bytes < budget.capacity() / 2) {
            return false;
        }
        cache.charge(bytes);
        budget.cachedSpill().addAndGet(bytes);
        return true;
    }

    private synchronized void uncache(int bytes) {
        cache.release(bytes);
        budget.cachedSpill().addAndGet(-bytes);
    }

    /** Takes room at the end of the file, and returns its position. */
    private synchronized long allocate(int bytes) throws IOException {
        space.reserve(consumer, bytes);
        size += bytes;
        if (channel == null) {
            channel = space.createFile();
        }
        return size - bytes;
    }

    private void writeFully(byte[] bytes, int length, long position) throws IOException {
        for (ByteBuffer rest = ByteBuffer.wrap(bytes, 0, length); rest.hasRemaining(); ) {
            Objects.requireNonNull(channel).write(rest, position + rest.position());
        }
    }

    private void readFully(byte[] block, int length, long position) throws IOException {
        for (ByteBuffer rest = ByteBuffer.wrap(block, 0, length); rest.hasRemaining(); ) {
            if (Objects.requireNonNull(channel).read(rest, position + rest.position()) < 0) {
                throw new IOException("it is cut short");
            }
        }
        if (Bytes.getInt(block, LINK_BYTES) != checksum(block, length)) {
            throw new IOException("a checksum does not match");
        }
    }

    private static int checksum(byte[] block, int length) {
        CRC32C crc = new CRC32C();
        crc.update(block, BLOCK_HEADER_BYTES, length - BLOCK_HEADER_BYTES);
        return (int) crc.getValue();
    }

    private SpillException failure(String action, IOException cause) {
        String reason = cause instanceof FileSystemException named ? named.getReason() : cause.getMessage();
        return new SpillException(
                consumer + " does not fit in memory, and cannot " + action + " its spill file in " + space.directory()
                        + ": "
                        + Objects.requireNonNullElse(
                                reason, cause.getClass().getSimpleName().replace("Exception", "")),
                cause);
    }
}
