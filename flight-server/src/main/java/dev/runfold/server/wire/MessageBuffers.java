package dev.runfold.server.wire;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.buffer.Unpooled;

/**
 * Netty's pool, but for the buffers of tiny messages, such as the reply to each point of a write stream. Those are
 * plain arrays, which cost less to make than pooled memory, and which Netty joins before it writes a frame to the
 * socket.
 */
public final class MessageBuffers extends PooledByteBufAllocator {
    public static final ByteBufAllocator INSTANCE = new MessageBuffers();

    private static final int TINY_BYTES = 256;

    private MessageBuffers() {
        super(true);
    }

    @Override
    public ByteBuf buffer(int initialCapacity, int maxCapacity) {
        return initialCapacity == maxCapacity && maxCapacity <= TINY_BYTES
                ? Unpooled.wrappedBuffer(new byte[maxCapacity]).clear()
                : super.buffer(initialCapacity, maxCapacity);
    }
}
