package dev.runfold.engine.storage.file;

import com.google.common.primitives.Ints;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.io.IOException;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Bounds the mapped files and the open regions, since a JVM that runs out of mappings dies. A file is mapped while a
 * region of it is open, and the regions that nobody has pinned are closed, the least recently used first. Thread-safe.
 */
public final class MappingCache {
    private static final int DEFAULT_MAX_MAP_COUNT = 65_530;
    /** An open part holds a few KiB of heap, so this keeps them to about a tenth of it. */
    private static final int HEAP_BYTES_PER_REGION = 32 << 10;

    private static final int EVICTION_TRIES = 64;

    /** The process's cache leaves half of the mappings that the system allows to the JVM itself. */
    public static final MappingCache PROCESS = forProcess(maxMapCount() / 2);

    private final int maxMappings;
    private final int maxOpen;
    private final AtomicInteger mappings = new AtomicInteger();
    private final Set<Region> open = new LinkedHashSet<>();

    /** Pinned regions may take the open ones past {@code maxOpen}, but the mappings never pass {@code maxMappings}. */
    MappingCache(int maxMappings, int maxOpen) {
        this.maxMappings = maxMappings;
        this.maxOpen = maxOpen;
    }

    /** How many files are mapped. */
    public int mappings() {
        return mappings.get();
    }

    ByteBuffer map(Path file) {
        boolean mapped = false;
        try {
            if (mappings.incrementAndGet() > maxMappings) {
                throw exhausted(file, "queries and merges are reading " + maxMappings + " files at once");
            }
            try (FileChannel channel = FileChannel.open(file)) {
                ByteBuffer mapping =
                        channel.map(FileChannel.MapMode.READ_ONLY, 0, Math.min(channel.size(), Integer.MAX_VALUE));
                mapped = true;
                return mapping;
            }
        } catch (IOException e) {
            throw e.getCause() instanceof OutOfMemoryError
                    ? exhausted(file, "the system gives this process no more mappings or address space")
                    : DurableFiles.unreadable(file, e);
        } finally {
            if (!mapped) {
                mappings.decrementAndGet();
            }
        }
    }

    /**
     * Unmaps at once: left to the collector, a mapping would hold a deleted file's disk space indefinitely. JDK 17 has
     * no supported way to do this. Reading the buffer afterwards crashes the JVM.
     */
    void unmap(ByteBuffer mapping) {
        try {
            Class<?> unsafe = Class.forName("sun.misc.Unsafe");
            Field instance = unsafe.getDeclaredField("theUnsafe");
            instance.setAccessible(true);
            unsafe.getMethod("invokeCleaner", ByteBuffer.class).invoke(instance.get(null), mapping);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("this JVM cannot unmap a file", e);
        }
        mappings.decrementAndGet();
    }

    /** Makes room for one more open region. It locks other regions, so the caller must not hold the lock of any. */
    void makeRoom() {
        for (int tries = 0; tries < EVICTION_TRIES; tries++) {
            Region eldest = nextIfFull();
            if (eldest == null) {
                return;
            }
            eldest.closeIfIdle();
        }
    }

    synchronized void opened(Region region) {
        open.add(region);
    }

    synchronized void closed(Region region) {
        open.remove(region);
    }

    /** Takes the region at the front and puts it at the back, as the hand of a clock passes over it. */
    private synchronized @Nullable Region nextIfFull() {
        if (open.size() < maxOpen) {
            return null;
        }
        Iterator<Region> front = open.iterator();
        Region eldest = front.next();
        front.remove();
        open.add(eldest);
        return eldest;
    }

    private static RunfoldException exhausted(Path file, String why) {
        return new RunfoldException(
                ErrorCode.RESOURCE_EXHAUSTED,
                "cannot map " + file + ": " + why + "; run fewer queries at once, or raise vm.max_map_count");
    }

    private static MappingCache forProcess(int maxMappings) {
        long fitInHeap = Runtime.getRuntime().maxMemory() / HEAP_BYTES_PER_REGION;
        return new MappingCache(maxMappings, (int) Math.max(1, Math.min(maxMappings / 2, fitInHeap)));
    }

    private static int maxMapCount() {
        try {
            String limit =
                    Files.readAllLines(Path.of("/proc/sys/vm/max_map_count")).get(0);
            return Objects.requireNonNullElse(Ints.tryParse(limit.strip()), DEFAULT_MAX_MAP_COUNT);
        } catch (IOException notLinux) {
            return DEFAULT_MAX_MAP_COUNT;
        }
    }
}
