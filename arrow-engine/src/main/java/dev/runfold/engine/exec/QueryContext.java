package dev.runfold.engine.exec;

import dev.runfold.engine.catalog.Durations;
import dev.runfold.engine.expr.Times;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.Batch;
import dev.runfold.memory.Budget;
import dev.runfold.memory.BudgetExceededException;
import dev.runfold.memory.SpillException;
import dev.runfold.memory.SpillFile;
import java.nio.channels.ClosedByInterruptException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What all threads of one query share: its memory, time limit, counters and open resources. Thread-safe. */
public final class QueryContext implements AutoCloseable {
    private static final long FORCED_SHARE = 1;
    private static final int BATCHES_PER_BUDGET = 128;

    private final @Nullable QueryContext parent;
    private final Budget budget;
    private final Tuning tuning;
    private final long timeoutNanos;
    private final long started;
    private final Profile profile;
    private final Map<Object, Object> shared = new HashMap<>();
    private final Deque<Runnable> cleanUps = new ArrayDeque<>();
    private volatile boolean cancelled;

    /** Where and how operators run. Operators that are on a worker may not wait for others, and so do all their work themselves. */
    public record Tuning(Executor workers, int threads, boolean simd, boolean spillAlways, boolean isOnWorker) {}

    /** Takes over the budget. */
    public QueryContext(Budget budget, Duration timeout, Tuning tuning) {
        this(null, budget, timeout, tuning, new Profile());
    }

    private QueryContext(
            @Nullable QueryContext parent, Budget budget, Duration timeout, Tuning tuning, Profile profile) {
        this.parent = parent;
        this.budget = budget;
        this.profile = profile;
        this.tuning = tuning;
        timeoutNanos = TimeUnit.NANOSECONDS.convert(timeout);
        budget.watchWork(steps -> check());
        started = parent == null ? System.nanoTime() : parent.started;
    }

    /**
     * For a part of the query that can be cancelled and closed alone, and at the latest is with this one. It shares the limits
     * and the counters.
     */
    public QueryContext branch() {
        return branch(tuning);
    }

    /** A {@link #branch} for operators that one worker runs. */
    public QueryContext branchOnWorker() {
        return branch(new Tuning(tuning.workers(), 1, tuning.simd(), tuning.spillAlways(), true));
    }

    private QueryContext branch(Tuning own) {
        QueryContext branch = new QueryContext(this, budget.branch(), Duration.ofNanos(timeoutNanos), own, profile);
        Runnable closing = branch::close;
        onClose(closing);
        // A recursive query opens branches without number.
        branch.onClose(() -> forget(closing));
        return branch;
    }

    /** The context of the whole query, for what has to outlast a branch. */
    private QueryContext whole() {
        return parent == null ? this : parent.whole();
    }

    public Budget budget() {
        return budget;
    }

    public Tuning tuning() {
        return tuning;
    }

    public Profile profile() {
        return profile;
    }

    /**
     * The memory that an operator may hold before it spills. The shards of one scan divide one such share. It is a quarter
     * of the budget, since shards, their merge and an operator above it work at once, and each needs room to grow.
     */
    public long operatorShare() {
        return tuning.spillAlways() ? FORCED_SHARE : budget.capacity() / 4;
    }

    /** How many rows of so many columns an operator should pass on at a time. */
    public int outputRows(int columns) {
        return (int) Math.max(
                1, Math.min(Batch.MAX_ROWS, budget.limit() / BATCHES_PER_BUDGET / Long.BYTES / Math.max(1, columns)));
    }

    /** A spill file whose bytes are added to {@code counter}. */
    public SpillFile spillFile(String consumer, Profile.Counter counter) {
        return budget.spillFile(
                consumer, tuning.spillAlways() ? 0 : operatorShare(), bytes -> profile.add(counter, bytes));
    }

    public long elapsedNanos() {
        return System.nanoTime() - started;
    }

    public long remainingNanos() {
        return timeoutNanos - elapsedNanos();
    }

    public void cancel() {
        cancelled = true;
    }

    /** Ends the calling work if the query was cancelled or is out of time. */
    public void check() {
        if (isCancelled()) {
            throw new RunfoldException(ErrorCode.CANCELLED, "the query was cancelled");
        }
        if (remainingNanos() < 0) {
            throw new RunfoldException(
                    ErrorCode.DEADLINE_EXCEEDED,
                    "the query ran longer than " + Durations.format(timeoutNanos)
                            + "; narrow it or raise --query-timeout");
        }
    }

    /** The query's one instance for a key, such as its snapshot of a shard. {@code create} is given the {@link #whole}. */
    public <T> T shared(Object key, Class<T> type, Function<QueryContext, T> create) {
        QueryContext whole = whole();
        synchronized (whole) {
            return type.cast(whole.shared.computeIfAbsent(key, absent -> create.apply(whole)));
        }
    }

    /** Runs {@code cleanUp} when this context closes, before those that were added earlier. */
    public synchronized void onClose(Runnable cleanUp) {
        cleanUps.push(cleanUp);
    }

    /** Runs {@code cleanUp} when this context closes, after the others, and so once all its workers have stopped. */
    public synchronized void afterClose(Runnable cleanUp) {
        cleanUps.addLast(cleanUp);
    }

    /** Words a refusal for the user, with the start of the bucket being worked on if there is one. */
    public RunfoldException exhausted(BudgetExceededException refusal, @Nullable Long bucket) {
        String where = refusal.consumer() + (bucket == null ? "" : ", in the bucket at " + Times.format(bucket) + ",");
        String why = refusal.poolExhausted()
                ? " found the memory for all queries used up; try again when fewer are running, or give the JVM more"
                : " needs more than the query's " + Budget.describe(budget.limit())
                        + " of memory; ask for fewer groups or rows, or raise --query-memory";
        return new RunfoldException(ErrorCode.RESOURCE_EXHAUSTED, where + why, refusal);
    }

    /** Words a failure to spill for the user. */
    public RunfoldException exhausted(SpillException failure) {
        return failure.getCause() instanceof ClosedByInterruptException
                ? new RunfoldException(ErrorCode.CANCELLED, "the query's thread was interrupted", failure)
                : new RunfoldException(ErrorCode.RESOURCE_EXHAUSTED, String.valueOf(failure.getMessage()), failure);
    }

    /** Stops the query's workers, and then frees all that they used, even if freeing a part of it fails. */
    @Override
    public void close() {
        cancel();
        RuntimeException failure = null;
        for (Runnable cleanUp = nextCleanUp(); cleanUp != null; cleanUp = nextCleanUp()) {
            try {
                cleanUp.run();
            } catch (RuntimeException e) {
                failure = failure == null ? e : failure;
            }
        }
        try (budget) {
            if (failure != null) {
                throw failure;
            }
        }
    }

    private synchronized void forget(Runnable cleanUp) {
        cleanUps.remove(cleanUp);
    }

    private boolean isCancelled() {
        return cancelled || (parent != null && parent.isCancelled());
    }

    private synchronized @Nullable Runnable nextCleanUp() {
        return cleanUps.poll();
    }
}
