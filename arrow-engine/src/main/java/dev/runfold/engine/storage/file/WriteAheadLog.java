package dev.runfold.engine.storage.file;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A shard's log: numbered entries in files named by their first entry. One thread at a time.
 *
 * <pre>
 * file    the kind's header, then frames
 * frame   payload length (4 bytes), first entry's number (8), CRC-32C of the payload (4), CRC-32C of those 16 (4),
 *         then the payload: each entry's length (4) and bytes
 * </pre>
 *
 * A frame is synced before the next is begun. So only the last one can be torn, and a bad frame with anything sound
 * after it is damage.
 */
public final class WriteAheadLog implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(WriteAheadLog.class);
    private static final String PREFIX = "log-";
    private static final int FRAME_HEADER_BYTES = 20;
    private static final long FILE_BYTES = 16L << 20;

    private final Path directory;
    private final TreeMap<Long, Path> files = new TreeMap<>();
    private @Nullable FileChannel channel;
    private long lastIndex;
    /** The length of the newest file's acknowledged part. */
    private long soundBytes;
    /** Whether a failed append may have left bytes after that. */
    private boolean dirty;

    public interface Replay {
        void entry(long index, ByteBuffer bytes);
    }

    /** Opens the log, passes on every entry after {@code flushedIndex}, and cuts a torn tail. */
    public WriteAheadLog(Path directory, long flushedIndex, Replay replay) throws IOException {
        this.directory = directory;
        lastIndex = flushedIndex;
        try (Stream<Path> listing = Files.list(directory)) {
            listing.filter(file -> String.valueOf(file.getFileName()).matches(PREFIX + "\\d{1,18}"))
                    .forEach(file -> files.put(
                            Long.parseLong(String.valueOf(file.getFileName()).substring(PREFIX.length())), file));
        }
        for (Map.Entry<Long, Path> file : files.tailMap(
                        Objects.requireNonNullElse(files.floorKey(flushedIndex + 1), 0L))
                .entrySet()) {
            if (file.getKey() > lastIndex + 1) {
                throw FileKind.damaged(
                        file.getValue(), "the log entries from " + (lastIndex + 1) + " up to it are missing");
            }
            replay(file.getValue(), file.getKey(), file.getKey().equals(files.lastKey()), replay);
        }
    }

    /** Makes the entries durable, all or none, and returns the first one's number. */
    public long append(List<byte[]> entries) throws IOException {
        rollBack();
        ByteBuffer frame = frame(entries);
        FileChannel out = channel == null || soundBytes >= FILE_BYTES ? startFile() : channel;
        dirty = true;
        DurableFiles.writeFully(out, frame);
        out.force(false);
        dirty = false;
        soundBytes += frame.capacity();
        lastIndex += entries.size();
        return lastIndex - entries.size() + 1;
    }

    /** After a failed append, makes sure that a restart will not find its entries. */
    public void rollBack() throws IOException {
        if (dirty) {
            closeFile();
            cut(files.lastEntry().getValue(), soundBytes);
            dirty = false;
        }
    }

    /** Deletes the files that hold nothing after {@code flushedIndex}. */
    public void discardThrough(long flushedIndex) throws IOException {
        rollBack();
        while (!files.isEmpty()) {
            Long next = files.higherKey(files.firstKey());
            if ((next == null ? lastIndex : next - 1) > flushedIndex) {
                return;
            }
            if (next == null) {
                closeFile();
            }
            DurableFiles.discard(files.pollFirstEntry().getValue());
        }
    }

    @Override
    public void close() throws IOException {
        closeFile();
    }

    private ByteBuffer frame(List<byte[]> entries) {
        int length = Math.toIntExact(entries.stream()
                .mapToLong(entry -> Integer.BYTES + (long) entry.length)
                .sum());
        ByteBuffer frame = ByteBuffer.allocate(FRAME_HEADER_BYTES + length).order(ByteOrder.LITTLE_ENDIAN);
        frame.position(FRAME_HEADER_BYTES);
        entries.forEach(entry -> frame.putInt(entry.length).put(entry));
        frame.rewind()
                .putInt(length)
                .putLong(lastIndex + 1)
                .putInt(DurableFiles.checksum(frame, FRAME_HEADER_BYTES, length));
        return frame.putInt(DurableFiles.checksum(frame, 0, frame.position())).rewind();
    }

    /** The file appears under its name only once its header is durable, so a header is never torn. */
    private FileChannel startFile() throws IOException {
        closeFile();
        Path file = directory.resolve(String.format(Locale.ROOT, "%s%012d", PREFIX, lastIndex + 1));
        Path staged = directory.resolve("log.new");
        try (FileChannel out = DurableFiles.create(staged)) {
            DurableFiles.writeFully(out, ByteBuffer.wrap(FileKind.LOG.header()));
            out.force(true);
        }
        DurableFiles.commit(staged, file);
        files.put(lastIndex + 1, file);
        soundBytes = FileKind.HEADER_BYTES;
        channel = FileChannel.open(file, StandardOpenOption.APPEND);
        return channel;
    }

    private void closeFile() throws IOException {
        FileChannel open = channel;
        channel = null;
        if (open != null) {
            open.close();
        }
    }

    private void replay(Path file, long firstIndex, boolean newest, Replay replay) throws IOException {
        ByteBuffer log = ByteBuffer.wrap(Files.readAllBytes(file)).order(ByteOrder.LITTLE_ENDIAN);
        FileKind.LOG.check(file, log);
        long index = firstIndex;
        int at = FileKind.HEADER_BYTES;
        while (isSoundFrame(log, at) && log.getLong(at + 4) == index) {
            int end = at + FRAME_HEADER_BYTES + log.getInt(at);
            for (at += FRAME_HEADER_BYTES; at < end; at += Integer.BYTES + log.getInt(at), index++) {
                if (index > lastIndex) {
                    replay.entry(index, log.slice(at + Integer.BYTES, log.getInt(at)));
                    lastIndex = index;
                }
            }
        }
        if (at < log.limit()) {
            if (!newest || !isTornTail(log, at)) {
                throw FileKind.damaged(file, "the frame at byte " + at + " does not match its checksum");
            }
            LOG.warn("{} ends in {} bytes of a write that a crash cut short; they are dropped", file, log.limit() - at);
        }
        if (newest) {
            // Also syncs a last frame that a killed process wrote but never synced: it is about to be visible.
            cut(file, at);
        }
    }

    private static boolean isTornTail(ByteBuffer log, int at) {
        if (isSoundHeader(log, at)) {
            return !isSoundFrame(log, at) && log.getInt(at) >= log.limit() - at - FRAME_HEADER_BYTES;
        }
        for (int later = at + 1; later < log.limit(); later++) {
            if (isSoundFrame(log, later)) {
                return false;
            }
        }
        return true;
    }

    private static boolean isSoundHeader(ByteBuffer log, int at) {
        return log.limit() - at >= FRAME_HEADER_BYTES
                && log.getInt(at) > 0
                && log.getInt(at + 16) == DurableFiles.checksum(log, at, 16);
    }

    private static boolean isSoundFrame(ByteBuffer log, int at) {
        return isSoundHeader(log, at)
                && log.getInt(at) <= log.limit() - at - FRAME_HEADER_BYTES
                && log.getInt(at + 12) == DurableFiles.checksum(log, at + FRAME_HEADER_BYTES, log.getInt(at));
    }

    private static void cut(Path file, long length) throws IOException {
        try (FileChannel out = FileChannel.open(file, StandardOpenOption.WRITE)) {
            out.truncate(length);
            out.force(true);
        }
    }
}
