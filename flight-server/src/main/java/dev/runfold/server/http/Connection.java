package dev.runfold.server.http;

import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.server.limit.Reservation;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.util.ReferenceCountUtil;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Turns one connection's messages into exchanges, one at a time. It runs on the event loop, and never blocks. */
final class Connection extends ChannelInboundHandlerAdapter {
    /** The wait for the next request. Longer than Prometheus keeps an idle connection, so the client closes first. */
    private static final Duration IDLE = Duration.ofMinutes(6);

    /** How long the rest of a refused body is read. Closing at once would reset the connection and lose the answer. */
    private static final Duration DISCARD = Duration.ofSeconds(10);

    private final Supplier<Reservation> reservations;
    private final Consumer<Exchange> handler;
    private @Nullable Exchange current;
    private @Nullable Future<?> timer;
    private long idleSince = System.nanoTime();
    private boolean ignoresInput;
    private boolean closesAtEndOfBody;

    Connection(Supplier<Reservation> reservations, Consumer<Exchange> handler) {
        this.reservations = reservations;
        this.handler = handler;
    }

    static RunfoldException clientLeft() {
        return new RunfoldException(ErrorCode.CANCELLED, "the client has left");
    }

    @SuppressWarnings("FutureReturnValueIgnored") // There is nothing more to do if closing fails.
    static void close(Channel channel) {
        channel.close();
    }

    @Override
    public void channelActive(ChannelHandlerContext context) {
        timer = context.executor()
                .scheduleWithFixedDelay(
                        () -> closeIfOverdue(context.channel()),
                        DISCARD.toSeconds(),
                        DISCARD.toSeconds(),
                        TimeUnit.SECONDS);
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        try {
            if (!ignoresInput) {
                read(context.channel(), message);
            }
        } finally {
            ReferenceCountUtil.release(message);
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        if (timer != null) {
            timer.cancel(false);
        }
        if (current != null) {
            current.fail(clientLeft());
        }
    }

    /** Resets and failed TLS handshakes are the client's business, and are not logged. */
    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        close(context.channel());
    }

    private void read(Channel channel, Object message) {
        if (message instanceof HttpRequest head) {
            if (current != null) {
                // Pipelined. HTTP has the client send it again when the connection closes.
                current.response().closeAfterwards();
                ignoresInput = true;
                channel.pipeline().get(HttpServerCodec.class).removeInboundHandler();
                return;
            }
            Exchange exchange = new Exchange(channel, head, reservations.get());
            exchange.response().whenSent(() -> responded(channel, exchange));
            current = exchange;
            // After the rest of what was read, so that a short request is whole when its worker starts.
            channel.eventLoop().execute(() -> handler.accept(exchange));
        }
        if (message instanceof HttpContent content && current != null) {
            current.receiver().add(content);
            if (closesAtEndOfBody && current.receiver().hasEnded()) {
                close(channel);
            }
        }
    }

    private void responded(Channel channel, Exchange exchange) {
        if (exchange.response().keepsAlive() && !ignoresInput) {
            current = null;
            idleSince = System.nanoTime();
        } else if (exchange.receiver().hasEnded()) {
            close(channel);
        } else {
            closesAtEndOfBody = true;
        }
    }

    /** The guard times a request while it is being answered. This times the client before and after that. */
    private void closeIfOverdue(Channel channel) {
        if (current != null && !current.response().isFinished()) {
            return;
        }
        long waited = System.nanoTime()
                - (current == null ? idleSince : current.response().finishedAt());
        if (waited > (closesAtEndOfBody ? DISCARD : IDLE).toNanos()) {
            close(channel);
        }
    }
}
