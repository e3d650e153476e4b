package dev.runfold.engine.storage.part;

import java.lang.reflect.Field;
import java.nio.ByteBuffer;

/** Unmaps files at once. Left to the collector, a mapping would hold a deleted file's disk space indefinitely. */
final class Mappings {
    private Mappings() {}

    /** JDK 17 has no supported way to do this. Reading the buffer afterwards crashes the JVM. */
    static void unmap(ByteBuffer mapping) {
        try {
            Class<?> unsafe = Class.forName("sun.misc.Unsafe");
            Field instance = unsafe.getDeclaredField("theUnsafe");
            instance.setAccessible(true);
            unsafe.getMethod("invokeCleaner", ByteBuffer.class).invoke(instance.get(null), mapping);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("this JVM cannot unmap a file", e);
        }
    }
}
