package dev.runfold.memory;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Objects;
import org.apache.arrow.memory.util.MemoryUtil;

/** Little-endian numbers in byte arrays and buffers. */
public final class Bytes {
    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final VarHandle INTS = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);

    private static final VarHandle BUFFER_LONGS =
            MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    private Bytes() {}

    /** Unlike {@link ByteBuffer#getLong(int)}, this is always inlined. */
    public static long getLong(ByteBuffer bytes, int at) {
        return (long) BUFFER_LONGS.get(bytes, at);
    }

    /** Avoids a {@code VarHandle}, which is several times slower until the caller is fully compiled. */
    public static long getLong(byte[] bytes, int at) {
        return MemoryUtil.getLong(bytes, Objects.checkIndex(at, bytes.length - (Long.BYTES - 1)));
    }

    public static void putLong(byte[] bytes, int at, long value) {
        LONGS.set(bytes, at, value);
    }

    public static int getInt(byte[] bytes, int at) {
        return (int) INTS.get(bytes, at);
    }

    public static void putInt(byte[] bytes, int at, int value) {
        INTS.set(bytes, at, value);
    }
}
