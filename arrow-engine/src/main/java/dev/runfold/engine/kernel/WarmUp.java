package dev.runfold.engine.kernel;

import java.util.Arrays;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Gets the vector kernels compiled before a query uses them. Until the JIT has done so they are about a hundred times slower than
 * plain loops, which made a process's first queries take seconds. A process that does little never starts on it.
 */
public final class WarmUp {
    /** A demand is one scan, or about 65,000 values that it unpacks. */
    private static final int DEMANDS_TO_START = 1024;

    private static final int WORDS = 256;
    private static final int CALLS_PER_ROUND = 64;
    /** A JVM that has not compiled them by then, after about a minute, never will. */
    private static final int MAX_ROUNDS = 10_000;

    private static final long PAUSE_NANOS = 2_000_000;
    private static final String VECTOR_MODULE = "jdk.incubator.vector";

    private static final AtomicBoolean STARTED = new AtomicBoolean();
    private static final AtomicInteger DEMANDS = new AtomicInteger();
    private static volatile @Nullable Kernels ready;

    private final long[] words = new long[WORDS];
    private final long[] out = new long[WORDS];
    private final double[] sums = new double[4];
    /** Keeps the compiler from dropping the calls. */
    @SuppressWarnings("UnusedVariable")
    private long results;

    private WarmUp() {
        Arrays.setAll(words, at -> Double.doubleToRawLongBits(at * 37 % 101 - 50.5));
    }

    /** Has the vector kernels used from now on, compiled or not. For tests and measurements of them. */
    public static void skip() {
        ready = load();
    }

    /** Kernels of the class to use, or null until they are compiled. */
    static @Nullable Kernels demand() {
        Kernels vectors = ready;
        if (vectors == null && DEMANDS.incrementAndGet() == DEMANDS_TO_START) {
            start();
        }
        return vectors;
    }

    /** Starts without waiting for demands, as a server does. */
    public static void start() {
        if (!STARTED.getAndSet(true)) {
            Thread thread = new Thread(
                    () -> ready = hasOptimizer() ? new WarmUp().compiled(load()) : new Kernels(false),
                    "runfold-warm-up");
            thread.setDaemon(true);
            thread.start();
        }
    }

    /** HotSpot names its mode so when it runs without C2, the only compiler that makes the Vector API fast. */
    private static boolean hasOptimizer() {
        String mode = System.getProperty("java.vm.info", "");
        return !mode.contains("emulated-client") && !mode.contains("interpreted");
    }

    /** The launcher lets this load the module, since {@code --add-modules} prints a warning and turns the class archive off. */
    private static boolean hasVectorApi() {
        try {
            if (ModuleLayer.boot().findModule(VECTOR_MODULE).isEmpty()) {
                Class.forName("jdk.internal.module.Modules")
                        .getMethod("loadModule", String.class)
                        .invoke(null, VECTOR_MODULE);
            }
            return true;
        } catch (ReflectiveOperationException e) {
            return false;
        }
    }

    private static Kernels load() {
        if (!hasVectorApi()) {
            return new Kernels(false);
        }
        try {
            return Class.forName(Kernels.class.getPackageName() + ".SimdKernels")
                    .asSubclass(Kernels.class)
                    .getDeclaredConstructor()
                    .newInstance()
                    .another();
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("the vector kernels are missing from this build", e);
        }
    }

    /** Runs the kernels until they keep up with the scalar ones, which it returns instead if that never happens. */
    private Kernels compiled(Kernels vectors) {
        Kernels scalar = new Kernels(false);
        long fastestScalar = Long.MAX_VALUE;
        for (int round = 0; round < MAX_ROUNDS; round++) {
            fastestScalar = Math.min(fastestScalar, nanosOfRound(scalar));
            if (nanosOfRound(vectors) <= 2 * fastestScalar) {
                return vectors;
            }
            LockSupport.parkNanos(PAUSE_NANOS);
        }
        return scalar;
    }

    /** A round takes every branch of the kernels, since compiled code that meets a new one is thrown away. */
    private long nanosOfRound(Kernels kernels) {
        long start = System.nanoTime();
        for (int call = 0; call < CALLS_PER_ROUND; call++) {
            int length = call % 8 == 0 ? call / 8 : 2 * call;
            int from = call % 4 == 1 ? WORDS - length : call % 7;
            int to = from + length;
            kernels.unpack(words, call % 3, call + 1, call, call % 5, call % 5 + length / Kernels.LANES, out, call % 8);
            kernels.ramp(out, from, to, call, call % 3);
            kernels.divideToFloats(out, from, to, 100);
            kernels.toBins(out, length, 0, Long.MAX_VALUE, call % 9);
            kernels.sumSplit(words, from, to, 0, 0x1.8p40, sums);
            kernels.toFloats(words, out, length);
            kernels.addFloats(words, words, out, length);
            kernels.subtractFloats(words, words, out, length);
            kernels.multiplyFloats(words, words, out, length);
            kernels.divideFloats(words, words, out, length);
            results += kernels.within(words, call, call, Long.MAX_VALUE)
                    + kernels.among(words, call, call)
                    + kernels.sumInts(words, from, to)
                    + (long) kernels.sumFloats(words, from, to)
                    + kernels.min(words, from, to)
                    + kernels.max(words, from, to);
        }
        return System.nanoTime() - start;
    }
}
