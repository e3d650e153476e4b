package dev.runfold.engine.storage.part;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.generated.PartEntry;
import dev.runfold.engine.generated.RegionEntry;
import dev.runfold.engine.storage.file.FileKind;
import dev.runfold.engine.storage.file.Region;
import dev.runfold.engine.storage.file.RegionDirectory;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;
import org.roaringbitmap.RoaringBitmapWriter;

/**
 * Immutable points, sorted by series and time, each once, in a {@link Region} or a memtable. It may be read only while it is
 * retained. A delete replaces it by a part that has the same region and a {@link RowMask}. Thread-safe.
 */
public final class Part {
    private static final AtomicLong SERIALS = new AtomicLong();

    private final long serial = SERIALS.incrementAndGet();
    private final PartEntry entry;
    private final TimeRange times;
    private final @Nullable Region region;
    private final @Nullable Region maskRegion;
    private final @Nullable MemoryBlocks inMemory;

    Part(PartEntry entry, @Nullable Region region, @Nullable MemoryBlocks inMemory) {
        this(entry, region, null, inMemory);
    }

    private Part(
            PartEntry entry, @Nullable Region region, @Nullable Region maskRegion, @Nullable MemoryBlocks inMemory) {
        this.entry = entry;
        this.maskRegion = maskRegion;
        this.region = region;
        this.inMemory = inMemory;
        times = new TimeRange(entry.getFirstTime(), entry.getLastTime());
    }

    /** The part that a manifest lists. */
    public static Part open(PartEntry entry, RegionDirectory regions) {
        RegionEntry place = RegionEntry.newBuilder()
                .setFile(entry.getFile())
                .setOffset(entry.getOffset())
                .setBytes(entry.getBytes())
                .build();
        Region mask = entry.hasMask() ? regions.open(entry.getMask(), FileKind.MASK) : null;
        return new Part(entry, regions.open(place, FileKind.PART), mask, null);
    }

    Part withMask(Region mask, long deletedRows) {
        return new Part(entry.toBuilder().setDeletedRows(deletedRows).build(), region(), mask, null);
    }

    /** What the part holds. Its place is that of {@link #region()}. */
    public PartEntry entry() {
        return entry;
    }

    /** The entry for a manifest, with the place where the part is now. */
    public PartEntry toListing() {
        RegionEntry place = region().entry();
        PartEntry.Builder listing = entry.toBuilder().setFile(place.getFile()).setOffset(place.getOffset());
        return (maskRegion == null ? listing : listing.setMask(maskRegion.entry())).build();
    }

    public Region region() {
        return Objects.requireNonNull(region);
    }

    public @Nullable Region maskRegion() {
        return maskRegion;
    }

    /** Null if no row is deleted. Whoever reads the part's rows has to leave these out. */
    public @Nullable RowMask mask() {
        return maskRegion == null ? null : maskRegion.view(RowMask.class, RowMask::new);
    }

    public long deletedRows() {
        return entry.getDeletedRows();
    }

    public TimeRange times() {
        return times;
    }

    /** The stored rows, deleted ones included. */
    public long rows() {
        return entry.getRows();
    }

    /** No series of the part has a lesser id. */
    public int firstSeries() {
        return entry.getFirstSeries();
    }

    /** No series of the part has a greater id. */
    public int lastSeries() {
        return entry.getSeries() == 0 ? Integer.MAX_VALUE : entry.getLastSeries();
    }

    /** Whether the two parts' times meet, and their ranges of series. */
    public boolean mayShareAPoint(Part other) {
        return times.overlaps(other.times)
                && firstSeries() <= other.lastSeries()
                && other.firstSeries() <= lastSeries();
    }

    /** A number that no other part in this process has. */
    public long serial() {
        return serial;
    }

    /** Adds the ids of its series, deleted rows' too. It reads the blocks only if its entry and the bitmap leave a doubt. */
    public void addSeriesTo(RoaringBitmap ids) {
        long end = lastSeries() + 1L;
        if (entry.getSeries() == end - firstSeries()) {
            ids.add(firstSeries(), end);
        } else if (!ids.contains(firstSeries(), end)) {
            Blocks blocks = blocks();
            RoaringBitmapWriter<RoaringBitmap> own =
                    RoaringBitmapWriter.writer().get();
            for (int block = 0; block < blocks.count(); block++) {
                own.add(blocks.series(block));
            }
            ids.or(own.get());
        }
    }

    public long sequence() {
        return entry.getSequence();
    }

    /** Whether the part stores a column that has been dropped since it was written. */
    public boolean hasDroppedValues(Measure measure) {
        return IntStream.of(measure.droppedColumns())
                        .filter(column -> column < entry.getColumns())
                        .count()
                > entry.getDroppedColumns();
    }

    public Blocks blocks() {
        return inMemory != null ? inMemory : storedBlocks();
    }

    /** For a part that is in no memtable. */
    public StoredBlocks storedBlocks() {
        return region().view(StoredBlocks.class, StoredBlocks::new);
    }

    /** For a part of a memtable. */
    public MemoryBlocks memoryBlocks() {
        return Objects.requireNonNull(inMemory);
    }

    public void retain() {
        if (region != null) {
            region.pin();
        }
        if (maskRegion != null) {
            maskRegion.pin();
        }
    }

    /** Retains all the listed parts, or none if a delete has replaced one meanwhile. */
    public static boolean tryRetain(List<Part> parts) {
        List<Region> pinned = new ArrayList<>();
        for (Region region : parts.stream().flatMap(Part::regions).toList()) {
            if (!region.tryPin()) {
                pinned.forEach(Region::unpin);
                return false;
            }
            pinned.add(region);
        }
        return true;
    }

    /** The regions of a listed part. */
    public Stream<Region> regions() {
        return maskRegion == null ? Stream.of(region()) : Stream.of(region(), maskRegion);
    }

    public void release() {
        if (region != null) {
            region.unpin();
        }
        if (maskRegion != null) {
            maskRegion.unpin();
        }
    }
}
