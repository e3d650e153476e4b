package dev.runfold.server.http;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.ssl.SslContext;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Listens for HTTP/1.1. Netty's event loops move the bytes, and each request is answered on a worker thread. */
public final class HttpPort implements AutoCloseable {
    private static final int MAX_READ_BYTES = 256 << 10;
    private static final int MAX_HEADER_BYTES = 16 << 10;

    private final Routes routes;
    private final EventLoopGroup eventLoops;
    private final Channel listener;

    private HttpPort(Routes routes, EventLoopGroup eventLoops, Channel listener) {
        this.routes = routes;
        this.eventLoops = eventLoops;
        this.listener = listener;
    }

    public static HttpPort start(InetSocketAddress address, @Nullable SslContext tls, Routes routes, Executor workers)
            throws IOException {
        EventLoopGroup eventLoops = new MultiThreadIoEventLoopGroup(
                Math.max(1, Runtime.getRuntime().availableProcessors() / 2),
                new DefaultThreadFactory("runfold-http", true),
                NioIoHandler.newFactory());
        HttpDecoderConfig limits = new HttpDecoderConfig()
                .setMaxInitialLineLength(MAX_HEADER_BYTES)
                .setMaxHeaderSize(MAX_HEADER_BYTES)
                .setMaxChunkSize(MAX_READ_BYTES);
        ChannelFuture bound = new ServerBootstrap()
                .group(eventLoops)
                .channel(NioServerSocketChannel.class)
                .childOption(ChannelOption.SO_KEEPALIVE, true)
                .childOption(
                        ChannelOption.RECVBUF_ALLOCATOR,
                        new AdaptiveRecvByteBufAllocator(1 << 10, 16 << 10, MAX_READ_BYTES))
                .childHandler(new ChannelInitializer<SocketChannel>() {
                    @Override
                    protected void initChannel(SocketChannel channel) {
                        if (tls != null) {
                            channel.pipeline().addLast(tls.newHandler(channel.alloc()));
                        }
                        channel.pipeline()
                                .addLast(
                                        new HttpServerCodec(limits),
                                        new Connection(
                                                routes::newReservation,
                                                exchange -> workers.execute(() -> routes.handle(exchange))));
                    }
                })
                .bind(address)
                .awaitUninterruptibly();
        if (!bound.isSuccess()) {
            stop(eventLoops);
            throw new IOException(bound.cause());
        }
        return new HttpPort(routes, eventLoops, bound.channel());
    }

    public int port() {
        return ((InetSocketAddress) listener.localAddress()).getPort();
    }

    /** Refuses new connections and requests, and lets the running ones go on. */
    public void shutdown() {
        routes.stop();
        Connection.close(listener);
    }

    /** Closes every connection. */
    @Override
    public void close() {
        stop(eventLoops);
    }

    private static void stop(EventLoopGroup eventLoops) {
        eventLoops.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly();
    }
}
