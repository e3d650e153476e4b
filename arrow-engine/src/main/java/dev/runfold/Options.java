package dev.runfold;

import dev.runfold.engine.Settings;
import java.time.Duration;
import org.apache.arrow.memory.BufferAllocator;

/** How {@link Runfold#open(java.nio.file.Path, Options)} runs the database. Immutable. */
public final class Options {
    private final Settings settings;

    private Options(Settings settings) {
        this.settings = settings;
    }

    /** Returns the defaults: 256 MiB and 5 minutes for a query, and a thread for each core. */
    public static Options defaults() {
        return new Options(Settings.defaults());
    }

    /** Takes all query memory from a child of {@code allocator}, which must outlive the database. */
    public Options withAllocator(BufferAllocator allocator) {
        return new Options(settings.withAllocator(allocator));
    }

    /** Sets the memory that one query may use. */
    public Options withQueryMemory(long bytes) {
        return new Options(settings.withQueryMemory(bytes));
    }

    /** Sets the disk space that all queries together may spill to; 0 turns spilling to disk off. By default it is half of the free space. */
    public Options withSpillLimit(long bytes) {
        return new Options(settings.withSpillLimit(bytes));
    }

    /** Sets how long a query may stay open. */
    public Options withQueryTimeout(Duration timeout) {
        return new Options(settings.withQueryTimeout(timeout));
    }

    /** Sets the number of threads that scan for queries. */
    public Options withThreads(int threads) {
        return new Options(settings.withThreads(threads));
    }

    Settings settings() {
        return settings;
    }
}
