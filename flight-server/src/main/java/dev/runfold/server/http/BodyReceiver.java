package dev.runfold.server.http;

import dev.runfold.server.limit.Body;
import dev.runfold.server.limit.Reservation;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Gathers a request's body on the connection's event loop. Until the caller is known to have the right to send one, it
 * takes only a little, and then stops reading.
 */
final class BodyReceiver {
    private final Channel channel;
    private final HttpRequest head;
    private final Reservation reservation;
    private final CompletableFuture<Body> whole = new CompletableFuture<>();
    private final ByteBuf early = Unpooled.buffer(0);
    private @Nullable Body body;
    private boolean ended;

    BodyReceiver(Channel channel, HttpRequest head, Reservation reservation) {
        this.channel = channel;
        this.head = head;
        this.reservation = reservation;
    }

    synchronized void add(HttpContent content) {
        boolean malformed = content.decoderResult().isFailure();
        ended = content instanceof LastHttpContent && !malformed;
        if (malformed) {
            refuse(Refusal.invalid("the body's chunks are malformed; nothing of it was stored"));
        } else if (body != null) {
            gather(body, content.content());
        } else if (!whole.isDone()) {
            early.writeBytes(content.content());
            channel.config().setAutoRead(ended || early.readableBytes() <= Reservation.SMALL_BYTES);
        }
    }

    /** Starts reading the whole body, once the caller is known to have the right to send it. */
    synchronized CompletableFuture<Body> open() {
        if (whole.isDone()) {
            return whole;
        }
        body = Body.expecting(HttpUtil.getContentLength(head, 0L), reservation);
        if (HttpUtil.is100ContinueExpected(head) && !ended) {
            channel.writeAndFlush(new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.CONTINUE))
                    .addListener(ChannelFutureListener.CLOSE_ON_FAILURE);
        }

        gather(body, early);
        channel.config().setAutoRead(true);
        return whole;
    }

    /** Drops the body, and what is yet to come of it. Most clients read no answer before they have sent all. */
    synchronized void discard() {
        body = null;
        whole.cancel(false);
        channel.config().setAutoRead(true);
    }

    /** Whether the request was read to its end, so that another can follow on the connection. */
    synchronized boolean hasEnded() {
        return ended;
    }

    private void gather(Body into, ByteBuf more) {
        try {
            into.append(more);
            if (ended) {
                whole.complete(into);
            }
        } catch (RuntimeException | OutOfMemoryError e) {
            refuse(e);
        }
    }

    private void refuse(Throwable cause) {
        whole.completeExceptionally(cause);
        discard();
    }
}
