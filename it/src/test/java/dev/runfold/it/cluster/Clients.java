package dev.runfold.it.cluster;

import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntSupplier;

/** Repeats work in the background until closed, and keeps the first failure. */
final class Clients implements AutoCloseable {
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final AtomicReference<Throwable> failure = new AtomicReference<>();

    /** Starts the work at every interval, unless it is still running. */
    void repeat(Duration interval, Runnable work) {
        repeat(interval, () -> 1, work);
    }

    /** Starts the work at every interval, unless it is running {@code mostAtOnce} times already. */
    @SuppressWarnings("FutureReturnValueIgnored") // Failures are kept.
    void repeat(Duration interval, IntSupplier mostAtOnce, Runnable work) {
        AtomicInteger running = new AtomicInteger();
        Runnable once = () -> {
            try {
                work.run();
                running.decrementAndGet();
            } catch (RuntimeException | AssertionError e) {
                failure.compareAndSet(null, e);
            }
        };
        timer.scheduleWithFixedDelay(
                () -> {
                    if (running.get() < mostAtOnce.getAsInt()) {
                        running.incrementAndGet();
                        threads.execute(once);
                    }
                },
                0,
                interval.toMillis(),
                TimeUnit.MILLISECONDS);
    }

    void raiseFailure() {
        Throwable first = failure.getAndSet(null);
        if (first != null) {
            throw new AssertionError(first.getMessage(), first);
        }
    }

    @Override
    public void close() {
        timer.shutdown();
        Uninterruptibles.awaitTerminationUninterruptibly(timer);
        threads.shutdown();
        Uninterruptibles.awaitTerminationUninterruptibly(threads);
        raiseFailure();
    }
}
