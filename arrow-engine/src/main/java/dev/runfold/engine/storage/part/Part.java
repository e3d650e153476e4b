package dev.runfold.engine.storage.part;

import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.generated.PartEntry;
import dev.runfold.engine.storage.file.DurableFiles;
import dev.runfold.engine.storage.file.FileKind;
import dev.runfold.engine.storage.file.PagedInput;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Immutable points, sorted by series and time, each once. A file is mapped when first read, so damage to it fails only
 * what needs it. It starts with one reference, and must not be read after the last is released. Thread-safe.
 */
public final class Part {
    private final PartEntry entry;
    private final TimeRange times;
    private final Path file;
    private @Nullable ByteBuffer mapping;
    private @Nullable Blocks blocks;
    private int references = 1;
    private boolean obsolete;

    public Part(PartEntry entry, Path file) {
        this.entry = entry;
        this.file = file;
        times = new TimeRange(entry.getFirstTime(), entry.getLastTime());
    }

    static Part inMemory(PartEntry entry, byte[] contents) {
        Part part = new Part(entry, Path.of("memtable"));
        part.blocks = new Blocks(new PagedInput(part.file, FileKind.PART, ByteBuffer.wrap(contents)));
        return part;
    }

    public PartEntry entry() {
        return entry;
    }

    public TimeRange times() {
        return times;
    }

    public long rows() {
        return entry.getRows();
    }

    public long sequence() {
        return entry.getSequence();
    }

    public synchronized Blocks blocks() {
        if (references == 0) {
            throw new IllegalStateException(file + " was released");
        }
        if (blocks == null) {
            if (mapping == null) {
                mapping = map();
            }
            blocks = new Blocks(new PagedInput(file, FileKind.PART, mapping));
        }
        return blocks;
    }

    public synchronized void retain() {
        references++;
    }

    public synchronized void release() {
        if (--references > 0) {
            return;
        }
        blocks = null;
        if (mapping != null) {
            Mappings.unmap(mapping);
            mapping = null;
        }
        if (obsolete) {
            DurableFiles.discard(file);
        }
    }

    /** Releases the first reference, and has the file deleted once no reader is left. */
    public synchronized void retire() {
        obsolete = true;
        release();
    }

    private ByteBuffer map() {
        try (FileChannel channel = FileChannel.open(file)) {
            if (channel.size() != entry.getBytes()) {
                throw FileKind.damaged(file, "it has " + channel.size() + " bytes instead of " + entry.getBytes());
            }
            return channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size());
        } catch (IOException e) {
            throw DurableFiles.unreadable(file, e);
        }
    }
}
