package dev.runfold.engine;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.runfold.engine.exec.QueryContext;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.Account;
import dev.runfold.memory.BudgetExceededException;
import dev.runfold.memory.MemoryPool;
import dev.runfold.memory.SpillSpace;
import java.nio.Buffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;

/** The memory, spill space and threads that a process's queries share. Thread-safe. */
public final class QueryRuntime implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofSeconds(2);

    private final BufferAllocator allocator;
    private final MemoryPool pool;
    private final MemoryPool unlimited;
    private final ExecutorService workers;

    /** For a process with no data directory, which spills to the JVM's temporary one. */
    public QueryRuntime(Settings settings) {
        this(settings, Path.of(System.getProperty("java.io.tmpdir")));
    }

    public QueryRuntime(Settings settings, Path spillDirectory) {
        if (!Buffer.class.getModule().isOpen("java.nio", ArrowBuf.class.getModule())) {
            throw new RunfoldException(
                    ErrorCode.FAILED_PRECONDITION,
                    "Arrow needs access to java.nio: start the JVM with --add-opens=java.base/java.nio=ALL-UNNAMED");
        }
        allocator = settings.allocator() == null
                ? Account.newRootAllocator()
                : settings.allocator()
                        .newChildAllocator("runfold", 0, settings.allocator().getLimit());
        // Query memory is native, but the heap limit is the one setting that says how large the process may be.
        pool = new MemoryPool(
                allocator,
                Runtime.getRuntime().maxMemory() * 3 / 8,
                PATIENCE,
                new SpillSpace(spillDirectory, settings.spilling().limit()));
        unlimited = new MemoryPool(allocator, Long.MAX_VALUE, PATIENCE, pool.spillSpace());
        workers = Executors.newFixedThreadPool(
                settings.threads(),
                new ThreadFactoryBuilder()
                        .setNameFormat("runfold-query-%d")
                        .setDaemon(true)
                        .build());
    }

    /** For Arrow memory outside queries. */
    public BufferAllocator allocator() {
        return allocator;
    }

    public long memoryUsed() {
        return pool.used();
    }

    public long spillBytesUsed() {
        return pool.spillSpace().used();
    }

    /** Admits a query under the memory, timeout, threads and kernels that {@code settings} give. */
    public QueryContext admit(Settings settings) {
        try {
            return new QueryContext(pool.admit(settings.queryMemory()), settings.queryTimeout(), tuning(settings));
        } catch (BudgetExceededException e) {
            throw new RunfoldException(
                    ErrorCode.RESOURCE_EXHAUSTED,
                    "the memory for all queries is used up; try again when fewer are running",
                    e);
        }
    }

    /** Admits work that may be neither refused nor stopped, and that is known to need little memory. */
    public QueryContext admitUnlimited(Settings settings) {
        return new QueryContext(unlimited.admit(Long.MAX_VALUE), Duration.ofNanos(Long.MAX_VALUE), tuning(settings));
    }

    /** Every query must have ended. */
    @Override
    public void close() {
        workers.shutdown();
        Uninterruptibles.awaitTerminationUninterruptibly(workers);
        pool.close();
        unlimited.close();
        allocator.close();
    }

    private QueryContext.Tuning tuning(Settings settings) {
        return new QueryContext.Tuning(
                workers,
                settings.threads(),
                settings.simd(),
                settings.spilling().always(),
                false);
    }
}
