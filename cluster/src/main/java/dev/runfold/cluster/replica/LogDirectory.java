package dev.runfold.cluster.replica;

import dev.runfold.engine.storage.file.DurableFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.LongSupplier;
import org.apache.ratis.server.protocol.TermIndex;
import org.jspecify.annotations.Nullable;

/** The directory of a copy's log and vote. Ratis syncs the files but not their names, which a power cut can undo. */
final class LogDirectory {

    private final Path path;
    private final LongSupplier flushIndex;
    private @Nullable Segment durableSegment;
    private long segmentTerm;
    private long lastFlushed;

    LogDirectory(Path path, LongSupplier flushIndex) {
        this.path = path;
        this.flushIndex = flushIndex;
    }

    void sync() throws IOException {
        DurableFiles.syncDirectory(path);
    }

    /** Syncs the directory if the entries up to {@code index} start a segment. Only the log's writer may call this. */
    void beforeFlush(long index) throws IOException {
        // A full segment is renamed, but after a truncation a new one may have the name of the old.
        boolean truncated = flushIndex.getAsLong() < lastFlushed;
        if (truncated || durableSegment == null || !Files.exists(durableSegment.path())) {
            sync();
            durableSegment =
                    Segment.in(path).stream().filter(Segment::isOpen).findAny().orElse(null);
            segmentTerm = 0;
        }
        lastFlushed = index;
    }

    /** The last entry that was flushed. Asking Ratis would take a lock whose holder may wait for this thread. */
    TermIndex afterFlush() throws IOException {
        if (segmentTerm == 0 && durableSegment != null) {
            segmentTerm = durableSegment.term();
        }
        return TermIndex.valueOf(segmentTerm, lastFlushed);
    }
}
