package dev.runfold.server.http;

import com.google.common.base.Throwables;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.server.auth.Caller;
import dev.runfold.server.limit.Body;
import dev.runfold.server.limit.OpenCall;
import dev.runfold.server.limit.Reservation;
import io.netty.channel.Channel;
import io.netty.handler.codec.http.HttpRequest;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/**
 * One request and its response. A worker thread answers it. Any thread may make it {@link #fail}, which the worker
 * learns when it next waits for the client; so a write that is under way is finished, and answered truly.
 */
final class Exchange implements OpenCall {
    private final HttpRequest head;
    private final BodyReceiver receiver;
    private final Response response;
    private final long start = System.nanoTime();
    private final CompletableFuture<RunfoldException> failure = new CompletableFuture<>();
    private volatile CompletableFuture<?> awaited = CompletableFuture.completedFuture(true);
    private volatile @Nullable Caller caller;

    Exchange(Channel channel, HttpRequest head, Reservation reservation) {
        this.head = head;
        receiver = new BodyReceiver(channel, head, reservation);
        response = new Response(channel, head, receiver, reservation);
        response.whenSent(reservation::close);
    }

    HttpRequest head() {
        return head;
    }

    BodyReceiver receiver() {
        return receiver;
    }

    Response response() {
        return response;
    }

    Caller caller() {
        return Objects.requireNonNull(caller, "this endpoint is open to all");
    }

    void setCaller(Caller caller) {
        this.caller = caller;
    }

    /** Waits for the body, as it was sent. */
    Body readBody() {
        return await(receiver.open());
    }

    /** Sends what was written to the response once that is enough, and waits for a client that has fallen behind. */
    void flushIfFull() {
        if (response.isFull()) {
            flush();
        }
    }

    void flush() {
        await(response.flush());
    }

    /** Runs {@code cancel} if the exchange fails, or has. */
    @SuppressWarnings("FutureReturnValueIgnored") // Cancelling throws nothing.
    void onFailure(Runnable cancel) {
        failure.thenRun(cancel);
    }

    /** Throws the failure, if there is one. */
    void requireOpen() {
        if (failure.isDone()) {
            throw failure.join();
        }
    }

    /** Replaces the engine's bare CANCELLED by the failure for which the exchange cancelled it. */
    Throwable causeOf(Throwable thrown) {
        return thrown instanceof RunfoldException known && known.code() == ErrorCode.CANCELLED
                ? failure.getNow(known)
                : thrown;
    }

    @Override
    public void fail(RunfoldException cause) {
        failure.complete(cause);
        awaited.completeExceptionally(failure.join());
    }

    @Override
    public void check(long now, long timeoutNanos, long lingerNanos) {
        try {
            caller().requireUnrevoked();
        } catch (RunfoldException revoked) {
            fail(revoked);
        }
        if (!awaited.isDone() && now - start > timeoutNanos) {
            String what = receiver.hasEnded() ? "read the whole result" : "send the whole body";
            fail(new RunfoldException(
                    ErrorCode.DEADLINE_EXCEEDED,
                    "the client did not " + what + " within the time limit (--query-timeout)"));
        }
    }

    private <T> T await(CompletableFuture<T> future) {
        // Set before the failure is read, as fail() does the reverse: one of the two sees the other.
        awaited = future;
        requireOpen();
        try {
            return future.join();
        } catch (CompletionException e) {
            Throwables.throwIfUnchecked(Objects.requireNonNull(e.getCause()));
            throw e;
        }
    }
}
