package dev.runfold.engine.storage.log;

import com.google.common.io.MoreFiles;
import dev.runfold.engine.storage.file.FileKind;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Reads and checks a shard's log, and changes nothing. */
public final class LogReader {
    private static final String PREFIX = "log-";

    private final TreeMap<Long, Path> files = new TreeMap<>();
    private final LogReceipt receipt;
    private long lastIndex;
    private @Nullable Tail tail;

    public interface Replay {
        void entry(long index, ByteBuffer bytes);

        /** Shows an entry that is not to be applied again. Later entries of its file may refer to it. */
        default void flushedEntry(ByteBuffer bytes) {}
    }

    /**
     * How the newest file ends.
     *
     * @param end where its last whole frame ends
     * @param unconfirmed that frame, unless the receipt shows that it was synced; else empty
     * @param tornBytes what a crash left of one more frame
     */
    public record Tail(Path file, int end, ByteBuffer unconfirmed, int tornBytes) {}

    /** Passes on every entry after {@code flushedIndex}. */
    public LogReader(Path directory, long flushedIndex, Replay replay) throws IOException {
        lastIndex = flushedIndex;
        receipt = LogReceipt.read(directory);
        for (Path file : MoreFiles.listFiles(directory)) {
            String name = String.valueOf(file.getFileName());
            if (name.matches(PREFIX + "\\d{1,18}")) {
                files.put(Long.parseLong(name.substring(PREFIX.length())), file);
            }
        }
        long first = Objects.requireNonNullElse(files.floorKey(flushedIndex + 1), 0L);
        for (Map.Entry<Long, Path> file : files.tailMap(first).entrySet()) {
            if (file.getKey() > lastIndex + 1) {
                String where = tail == null ? "" : ", from the end of " + tail.file() + " or a file that is gone";
                throw FileKind.damaged(
                        file.getValue(), "the log entries from " + (lastIndex + 1) + " up to it are missing" + where);
            }
            tail = read(file.getValue(), file.getKey(), replay);
        }
        if (lastIndex < receipt.entry()) {
            throw lost(directory);
        }
    }

    static Path path(Path directory, long firstIndex) {
        return directory.resolve(String.format(Locale.ROOT, "%s%012d", PREFIX, firstIndex));
    }

    /** By their first entry. */
    public NavigableMap<Long, Path> files() {
        return files;
    }

    long lastIndex() {
        return lastIndex;
    }

    /** Null if there is no file. */
    public @Nullable Tail tail() {
        return tail;
    }

    private RunfoldException lost(Path directory) {
        String fault = files.containsKey(receipt.file()) ? " is damaged or cut short" : " is missing";
        return new RunfoldException(
                ErrorCode.DATA_CORRUPTED,
                path(directory, receipt.file()) + fault + ", and held acknowledged writes; put it back, or delete "
                        + LogReceipt.path(directory) + " to go on without them");
    }

    private Tail read(Path file, long firstIndex, Replay replay) throws IOException {
        ByteBuffer log = ByteBuffer.wrap(Files.readAllBytes(file)).order(ByteOrder.LITTLE_ENDIAN);
        FileKind.LOG.check(file, log);
        long index = firstIndex;
        int at = FileKind.HEADER_BYTES;
        int lastFrame = at;
        while (LogFrames.isNext(log, at, index)) {
            lastFrame = at;
            int end = at + LogFrames.HEADER_BYTES + LogFrames.payloadBytes(log, at);
            for (at += LogFrames.HEADER_BYTES; at < end; at += Integer.BYTES + log.getInt(at), index++) {
                ByteBuffer entry = log.slice(at + Integer.BYTES, log.getInt(at));
                if (index > lastIndex) {
                    replay.entry(index, entry);
                    lastIndex = index;
                } else {
                    replay.flushedEntry(entry);
                }
            }
        }
        int torn = log.limit() - at;
        if (torn > 0 && (firstIndex != files.lastKey() || !LogFrames.isTornTail(log, at))) {
            throw FileKind.damaged(file, "the frame at byte " + at + " does not match its checksum");
        }
        int unconfirmed = index - 1 <= receipt.entry() ? 0 : at - lastFrame;
        return new Tail(file, at, log.slice(at - unconfirmed, unconfirmed), torn);
    }
}
