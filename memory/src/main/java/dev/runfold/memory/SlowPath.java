package dev.runfold.memory;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/**
 * Keeps a seldom taken path out of its caller's compiled code. The JIT would inline all of Arrow's allocator into each method
 * that may grow an array, and have no room left to inline the accessors in that method's loop.
 */
public final class SlowPath {
    /** Not final, since the JIT looks through a constant handle. */
    @SuppressWarnings("FieldCanBeFinal")
    private static MethodHandle runner = findRunner();

    private SlowPath() {}

    public static void run(Runnable path) {
        try {
            runner.invokeExact(path);
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }

    private static MethodHandle findRunner() {
        try {
            return MethodHandles.publicLookup().findVirtual(Runnable.class, "run", MethodType.methodType(void.class));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("Runnable has no run", e);
        }
    }
}
