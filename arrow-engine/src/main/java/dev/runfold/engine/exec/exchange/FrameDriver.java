package dev.runfold.engine.exec.exchange;

import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.fold.GroupNumbers;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.DataType;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Runs a producer, on the caller's thread or a few frames ahead on the workers. A worker never waits: with no free
 * frame it returns to the pool, which is the back-pressure, and the consumer sends for one again.
 */
final class FrameDriver implements Partial {
    private static final int FRAMES_AHEAD = 4;
    private static final long CHECK_MILLIS = 50;

    private final QueryContext context;
    private final boolean ahead;
    private final FrameProducer producer;
    private final List<Account> accounts = new ArrayList<>();
    private final Queue<Frame> free = new ArrayDeque<>();
    private final Queue<Frame> ready = new ArrayDeque<>();
    private @Nullable Frame lent;
    private @Nullable Throwable failure;
    private boolean scheduled;
    private boolean producing;
    private boolean ended;
    private volatile boolean closed;

    /** {@code producers} makes the producer from the checkpoint that it has to run now and then. */
    FrameDriver(
            List<DataType> types,
            String consumer,
            QueryContext context,
            boolean ahead,
            Function<Runnable, FrameProducer> producers) {
        this.context = context;
        this.ahead = ahead;

        for (int frame = 0; frame < (ahead ? FRAMES_AHEAD : 1); frame++) {
            accounts.add(context.budget().account(consumer));
            Account account = accounts.get(frame);
            free.add(new Frame(Batch.empty(types, account), new GroupNumbers(account)));
        }
        producer = producers.apply(this::checkpoint);
    }

    synchronized FrameDriver start() {
        if (ahead && !scheduled && !ended && !free.isEmpty()) {
            context.tuning().workers().execute(this::work);
            scheduled = true;
        }
        return this;
    }

    @Override
    public @Nullable Batch next() {
        Frame own = takeForCaller();
        if (own != null && !ahead) {
            own.rows().clear();
            return producer.produce(own) ? own.rows() : null;
        } else if (own != null) {
            produce(own);
        }
        return takeReady();
    }

    /** Takes the last frame back. Returns one for the caller to fill if there are no workers, or if that beats waiting for one. */
    private synchronized @Nullable Frame takeForCaller() {
        boolean isCheap = lent != null && lent.groups().tableGoesOn();
        if (lent != null) {
            free.add(lent);
            lent = null;
        }
        if (!ahead) {
            lent = free.remove();
            return lent;
        }
        return isCheap && ready.isEmpty() ? takeFree() : null;
    }

    private synchronized @Nullable Batch takeReady() {
        // Waking a worker for every frame would cost more than the frame.
        if (ready.size() <= FRAMES_AHEAD / 2) {
            start();
        }
        while (ready.isEmpty() && !ended) {
            context.check();
            if (awaitChange()) {
                Thread.currentThread().interrupt();
                throw new RunfoldException(ErrorCode.CANCELLED, "the query's thread was interrupted");
            }
        }
        lent = ready.poll();
        if (lent == null && failure != null) {
            throw failure instanceof RuntimeException e ? e : new IllegalStateException(failure);
        }
        return lent == null ? null : lent.rows();
    }

    @Override
    public synchronized @Nullable GroupNumbers groupNumbers() {
        return lent == null ? null : lent.groups();
    }

    @Override
    public synchronized boolean isReady() {
        return !ahead || ended || !ready.isEmpty();
    }

    @Override
    public synchronized void close() {
        closed = true;
        boolean interrupted = false;
        while (producing) {
            interrupted |= awaitChange();
        }
        producer.close();
        accounts.forEach(Account::close);
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private void work() {
        for (Frame frame = takeForWorker(); frame != null; frame = takeForWorker()) {
            produce(frame);
        }
    }

    private void produce(Frame frame) {
        try {
            frame.rows().clear();
            produced(producer.produce(frame) ? frame : null, null);
        } catch (RuntimeException | Error e) {
            produced(null, e);
        }
    }

    private synchronized @Nullable Frame takeForWorker() {
        Frame frame = takeFree();
        scheduled = frame != null;
        return frame;
    }

    private synchronized @Nullable Frame takeFree() {
        Frame frame = closed || ended || producing ? null : free.poll();
        producing |= frame != null;
        return frame;
    }

    private synchronized void produced(@Nullable Frame frame, @Nullable Throwable error) {
        if (frame == null) {
            ended = true;
            failure = error;
        } else {
            ready.add(frame);
        }
        producing = false;
        notifyAll();
    }

    /** Returns whether the wait was interrupted. */
    @SuppressWarnings("WaitNotInLoop") // Its callers loop.
    private synchronized boolean awaitChange() {
        try {
            wait(CHECK_MILLIS);
            return false;
        } catch (InterruptedException e) {
            return true;
        }
    }

    private void checkpoint() {
        context.check();
        if (closed) {
            throw new RunfoldException(ErrorCode.CANCELLED, "the fragment is no longer needed");
        }
    }
}
