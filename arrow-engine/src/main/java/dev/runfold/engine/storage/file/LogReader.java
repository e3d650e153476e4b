package dev.runfold.engine.storage.file;

import com.google.common.io.MoreFiles;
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
    private long lastIndex;
    private @Nullable Tail tail;

    public interface Replay {
        void entry(long index, ByteBuffer bytes);
    }

    /**
     * How the newest file ends.
     *
     * @param end where its last whole frame ends
     * @param unconfirmed that frame, if no receipt shows that it was synced; else empty
     * @param tornBytes what a crash left of one more frame
     */
    public record Tail(Path file, int end, long nextIndex, ByteBuffer unconfirmed, int tornBytes) {}

    /** Passes on every entry after {@code flushedIndex}. */
    public LogReader(Path directory, long flushedIndex, Replay replay) throws IOException {
        lastIndex = flushedIndex;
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

    private Tail read(Path file, long firstIndex, Replay replay) throws IOException {
        ByteBuffer log = ByteBuffer.wrap(Files.readAllBytes(file)).order(ByteOrder.LITTLE_ENDIAN);
        FileKind.LOG.check(file, log);
        long index = firstIndex;
        int at = FileKind.HEADER_BYTES;
        int lastFrame = at;
        while (LogFrames.isNext(log, at, index) && LogFrames.payloadBytes(log, at) > 0) {
            lastFrame = at;
            int end = at + LogFrames.HEADER_BYTES + LogFrames.payloadBytes(log, at);
            for (at += LogFrames.HEADER_BYTES; at < end; at += Integer.BYTES + log.getInt(at), index++) {
                if (index > lastIndex) {
                    replay.entry(index, log.slice(at + Integer.BYTES, log.getInt(at)));
                    lastIndex = index;
                }
            }
        }
        int rest = log.limit() - at;
        // No more than a receipt holds no entry, whatever its state.
        boolean torn = rest > LogFrames.HEADER_BYTES;
        if (torn && (firstIndex != files.lastKey() || !LogFrames.isTornTail(log, at))) {
            throw FileKind.damaged(file, "the frame at byte " + at + " does not match its checksum");
        }
        int unconfirmed = LogFrames.isNext(log, at, index) ? 0 : at - lastFrame;
        return new Tail(file, at, index, log.slice(at - unconfirmed, unconfirmed), torn ? rest : 0);
    }
}
