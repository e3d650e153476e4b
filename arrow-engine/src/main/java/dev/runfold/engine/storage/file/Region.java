package dev.runfold.engine.storage.file;

import dev.runfold.engine.generated.RegionEntry;
import dev.runfold.error.RunfoldException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * An immutable range of a file, which one {@link PagedOutput} wrote and which is read in place. It is opened when first
 * read, so damage to it fails only what needs it. A reader pins it, and touches neither its view nor any buffer from that
 * once it has unpinned it: the file may then be unmapped. Thread-safe.
 */
public final class Region {
    private final FileKind kind;
    private final long bytes;
    private RegionFile file;
    private long offset;
    private boolean ownsFile = true;

    private int pins;
    private boolean released;
    private boolean retired;
    private boolean used;
    /** Where the region was when it was opened. It differs from {@link #file} while a moved region is still pinned. */
    private @Nullable RegionFile mappedFile;

    private long mappedOffset;
    private @Nullable Object view;

    Region(FileKind kind, RegionFile file, long offset, long bytes) {
        this.kind = kind;
        this.file = file;
        this.offset = offset;
        this.bytes = bytes;
        file.own();
    }

    /** Where the region is now. */
    public synchronized RegionEntry entry() {
        return RegionEntry.newBuilder()
                .setFile(file.number())
                .setOffset(offset)
                .setBytes(bytes)
                .build();
    }

    public synchronized RegionFile file() {
        return file;
    }

    public long bytes() {
        return bytes;
    }

    /** Keeps the region readable, also once it is retired or moved. */
    public void pin() {
        if (!tryPin()) {
            throw new IllegalStateException("a region of " + file().path() + " was released");
        }
    }

    /** Pins the region, unless it is gone already. */
    public synchronized boolean tryPin() {
        if (released && pins == 0) {
            return false;
        }
        pins++;
        return true;
    }

    public synchronized void unpin() {
        pins--;
        releaseUnused();
    }

    /** What {@code reader} makes of the pinned region's bytes. It is kept for later callers, who ask for the same type. */
    public <T> T view(Class<T> type, Function<PagedInput, T> reader) {
        MappingCache cache;
        synchronized (this) {
            if (view != null && pins > 0) {
                used = true;
                return type.cast(view);
            }
            cache = file.cache();
        }
        cache.makeRoom();
        synchronized (this) {
            if (view == null || pins == 0) {
                view = reader.apply(input());
                cache.opened(this);
            }
            return type.cast(view);
        }
    }

    /** Reads and checks every byte of the pinned region, whatever was checked before. */
    public PagedInput readChecked() {
        PagedInput input = input();
        input.check(0, input.length());
        return input;
    }

    /** Ends the region's use in this process, and leaves it on disk. */
    public synchronized void release() {
        released = true;
        releaseUnused();
    }

    /** Gives the region's bytes up for good. Its file is deleted once no other region is left in it. */
    public synchronized void retire() {
        retired = true;
        release();
    }

    /**
     * Changes places with a copy that nobody else knows yet, which from then on stands for the old bytes. Does nothing
     * if this region was released meanwhile.
     */
    public synchronized void swapWith(Region copy) {
        if (released) {
            return;
        }
        RegionFile from = file;
        long fromOffset = offset;
        synchronized (copy) {
            file = copy.file;
            offset = copy.offset;
            copy.file = from;
            copy.offset = fromOffset;
        }
        releaseUnused();
    }

    FileKind kind() {
        return kind;
    }

    /** A region that was read since the last call gets a second chance. */
    synchronized void closeIfIdle() {
        if (pins == 0 && !used) {
            close();
        }
        used = false;
    }

    private synchronized PagedInput input() {
        if (pins == 0) {
            throw new IllegalStateException("a region of " + file.path() + " is read without a pin");
        }
        RegionFile mapped = map();
        return new PagedInput(mapped.path(), kind, mapped.slice(mappedOffset, bytes), mappedOffset);
    }

    private RegionFile map() {
        if (mappedFile == null) {
            file.map();
            mappedFile = file;
            mappedOffset = offset;
        }
        return mappedFile;
    }

    /** Frees the view and the file once unused. A failed open is tried afresh, as the file may be put back. */
    private void releaseUnused() {
        if (pins == 0 && (released || view == null || !file.equals(mappedFile))) {
            close();
        }
        if (retired && ownsFile && (pins == 0 || canMap())) {
            ownsFile = false;
            file.disown();
        }
    }

    /** Maps the file if it can. Readers then need no file name, so it can be deleted without waiting for them. */
    private boolean canMap() {
        try {
            map();
            return true;
        } catch (RunfoldException e) {
            return false;
        }
    }

    private void close() {
        if (mappedFile != null) {
            mappedFile.cache().closed(this);
            mappedFile.unmap();
            mappedFile = null;
            view = null;
        }
    }
}
