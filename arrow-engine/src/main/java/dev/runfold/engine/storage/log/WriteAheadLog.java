package dev.runfold.engine.storage.log;

import com.google.protobuf.ByteString;
import dev.runfold.engine.storage.file.DurableFiles;
import dev.runfold.engine.storage.file.FileKind;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.NavigableMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A shard's log: numbered entries in files that are named by their first entry, and laid out as {@link LogFrames} says.
 * One thread at a time.
 */
public final class WriteAheadLog implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(WriteAheadLog.class);
    private static final long FILE_BYTES = 16L << 20;

    private final Path directory;
    private final NavigableMap<Long, Path> files;
    private final LogReceipt.Writer receipt;
    private @Nullable FileChannel channel;
    private long lastIndex;
    /** The length of the newest file's acknowledged part. */
    private long soundBytes;
    /** Whether a failed append may have left bytes after that. */
    private boolean dirty;

    /** Opens the log, passes on every entry after {@code flushedIndex}, and cuts a torn tail. */
    public WriteAheadLog(Path directory, long flushedIndex, LogReader.Replay replay) throws IOException {
        this.directory = directory;
        LogReader reader = new LogReader(directory, flushedIndex, replay);
        files = reader.files();
        receipt = new LogReceipt.Writer(directory);
        lastIndex = reader.lastIndex();
        LogReader.Tail tail = reader.tail();
        if (tail == null) {
            return;
        }
        if (tail.tornBytes() > 0) {
            LOG.warn(
                    "{} ends in {} bytes of a write that a crash cut short; they are dropped",
                    tail.file(),
                    tail.tornBytes());
        }
        // Cuts even a file that looks whole: a killed process may have cut it without syncing.
        cut(tail.file(), tail.end(), tail.unconfirmed());
        if (tail.unconfirmed().hasRemaining()) {
            receipt.write(files.lastKey(), lastIndex);
        }
    }

    /** The first entry of the file that the next append goes to. */
    public long nextFile() {
        return dirty || channel == null || soundBytes >= FILE_BYTES ? lastIndex + 1 : files.lastKey();
    }

    /** Makes the entries durable, all or none, and returns the first one's number. */
    public long append(List<ByteString> entries) throws IOException {
        rollBack();
        ByteString frame = LogFrames.encode(lastIndex + 1, entries);
        FileChannel out = channel == null || soundBytes >= FILE_BYTES ? startFile() : channel;
        dirty = true;
        DurableFiles.writeFully(out.position(soundBytes), frame);
        out.force(false);
        dirty = false;
        soundBytes += frame.size();
        lastIndex += entries.size();
        receipt.write(files.lastKey(), lastIndex);
        return lastIndex - entries.size() + 1;
    }

    /** After a failed append, makes sure that a restart will not find its entries. */
    public void rollBack() throws IOException {
        if (dirty) {
            closeFile();
            cut(files.lastEntry().getValue(), soundBytes, ByteBuffer.allocate(0));
            dirty = false;
        }
    }

    /** Has the next entry start a new file. */
    public void endFile() throws IOException {
        rollBack();
        closeFile();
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
        try (receipt) {
            closeFile();
            if (!files.isEmpty()) {
                receipt.sync();
            }
        }
    }

    /** The file appears under its name only once its header is durable, so a header is never torn. */
    private FileChannel startFile() throws IOException {
        closeFile();
        Path file = LogReader.path(directory, lastIndex + 1);
        Path staged = directory.resolve("log.new");
        try (FileChannel out = DurableFiles.create(staged)) {
            DurableFiles.writeFully(out, ByteBuffer.wrap(FileKind.LOG.header()));
            out.force(true);
        }
        DurableFiles.commit(staged, file);
        files.put(lastIndex + 1, file);
        soundBytes = FileKind.HEADER_BYTES;
        channel = FileChannel.open(file, StandardOpenOption.WRITE);
        return channel;
    }

    private void closeFile() throws IOException {
        FileChannel open = channel;
        channel = null;
        if (open != null) {
            open.close();
        }
    }

    /** Writes {@code lastFrame} again: after a failed fsync, the cache holds bytes that no later one would store. */
    private static void cut(Path file, long end, ByteBuffer lastFrame) throws IOException {
        try (FileChannel out = FileChannel.open(file, StandardOpenOption.WRITE)) {
            out.truncate(end);
            DurableFiles.writeFully(out.position(end - lastFrame.remaining()), lastFrame);
            out.force(true);
        }
    }
}
