package dev.runfold.engine.storage.memtable;

import com.google.common.collect.ImmutableList;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.MeasureKind;
import dev.runfold.engine.storage.part.MemoryBlocks;
import dev.runfold.engine.storage.part.Part;
import dev.runfold.engine.storage.part.PartSink;
import dev.runfold.engine.storage.part.PartWindows;
import dev.runfold.engine.storage.write.PointColumn;
import dev.runfold.engine.storage.write.WriteBatch;
import dev.runfold.memory.Account;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Points that are in the log but in no file yet, as parts that queries read in place. Each write, or many {@link SmallWrites small} ones, is a part, and writers
 * merge the newest parts so that they stay few. What the parts are follows from the writes alone. Immutable.
 */
public final class Memtable {
    /** However well points pack, a flush needs memory to sort them. */
    private static final long MIN_POINT_BYTES = 16;

    /** What a small write counts besides its words, so that the log that a restart replays stays short. */
    private static final long SMALL_WRITE_BYTES = 32;

    /** A part with fewer bytes than this for each block costs a query more than it costs a writer to copy. */
    private static final long SHORT_BLOCK_BYTES = 256;
    /** Opening a part counts as this many blocks. */
    private static final long PART_BLOCKS = 1024;
    /** A bulk write has at least this many rows for each block, so it adds few blocks for its size. */
    private static final long BULK_BLOCK_ROWS = 4;
    /** Any part is merged once the newer ones have this many times its rows. A bulk load is thus copied about once. */
    private static final long LATE_MERGE_RATIO = 11;

    private final Measure measure;
    private final MeasureKind kind;
    private final List<Part> parts;

    /** The writes after the parts. */
    private final @Nullable SmallWrites small;

    /** The parts and one of the small writes, once a reader has asked for that. */
    private volatile @Nullable List<Part> allParts;
    /** The size of the writes as they came. Replaced points count too, since only a flush frees the log of them. */
    private final long writtenBytes;

    private final long bytes;

    private Memtable(
            Measure measure, MeasureKind kind, List<Part> parts, @Nullable SmallWrites small, long writtenBytes) {
        this.small = small;
        this.measure = measure;
        this.kind = kind;
        this.parts = parts;
        this.writtenBytes = writtenBytes;
        long held = 0;
        for (Part part : parts) {
            held += part.entry().getBytes();
        }
        bytes = Math.max(writtenBytes, held + (small == null ? 0 : small.bytes()));
    }

    /** {@code kind} says which rows it keeps. */
    public static Memtable empty(Measure measure, MeasureKind kind) {
        return new Memtable(measure, kind, List.of(), null, 0);
    }

    /** With one more batch, whose series have the given ids. {@code current} has all its columns. */
    public Memtable with(Measure current, WriteBatch batch, int[] seriesIds) {
        Measure newest = current.columns().size() > measure.columns().size() ? current : measure;
        if (SmallWrites.takes(batch)) {
            boolean goesOn = small != null && small.isLike(batch);
            SmallWrites more = (small != null && goesOn ? small : SmallWrites.like(batch)).with(batch, seriesIds);
            Memtable next = new Memtable(
                    newest,
                    kind,
                    goesOn ? parts : parts(),
                    more,
                    writtenBytes + SMALL_WRITE_BYTES + (long) Long.BYTES * batch.points() * batch.columns().length);
            return more.isFull() ? new Memtable(newest, kind, next.parts(), null, next.writtenBytes) : next;
        }
        long packed = 0;
        for (PointColumn column : batch.columns()) {
            packed += column.heapBytes();
        }
        long written = Math.max(packed, MIN_POINT_BYTES * batch.points());
        for (byte[] dictionary : batch.dictionaries()) {
            written += dictionary.length;
        }
        Part part = WriteParts.of(newest, kind, seriesIds, batch.ends(), batch.columns(), batch.dictionaries());
        return new Memtable(newest, kind, plus(parts(), part), null, writtenBytes + written);
    }

    /**
     * This memtable with its newest parts merged, if they are due, into one of about {@code maxBytes} at most. The
     * parts of bulk writes are merged only for the sake of queries, and so only if it {@code isQueried}.
     */
    public Memtable merged(long maxBytes, boolean isQueried) {
        int first = small == null ? firstToMerge(maxBytes, isQueried) : parts.size() - 1;
        if (first == parts.size() - 1) {
            return this;
        }
        MemoryBlocks[] inputs = blocksFrom(first);
        Part merged =
                RunCopier.copy(measure, inputs, RunSorter.sort(inputs, kind)).toPart();
        return new Memtable(measure, kind, plus(parts.subList(0, first), merged), null, writtenBytes);
    }

    public Measure measure() {
        return measure;
    }

    /** From the oldest to the newest. */
    public List<Part> parts() {
        if (small == null) {
            return parts;
        }
        List<Part> all = allParts;
        if (all == null) {
            all = plus(parts, small.toPart(measure, kind));
            allParts = all;
        }
        return all;
    }

    public long bytes() {
        return bytes;
    }

    /** Writes the points that are kept, cut into windows. */
    public void write(PartWindows cuts, PartSink sink) throws IOException {
        MemoryBlocks[] inputs = blocksFrom(0);
        try (Account account = Account.unlimited()) {
            new RunWriter(measure, inputs, sink, account).write(RunSorter.sort(inputs, kind), cuts);
        }
    }

    /** Taking in only parts of like size keeps their number, and the copies of each row, logarithmic. */
    private int firstToMerge(long maxBytes, boolean isQueried) {
        int first = parts.size() - 1;
        long newerRows = parts.get(first).rows();
        boolean isBulk =
                newerRows >= BULK_BLOCK_ROWS * (parts.get(first).blocks().count() + PART_BLOCKS);
        for (int older = first - 1;
                older >= 0 && (isQueried || !isBulk);
                newerRows += parts.get(older--).rows()) {
            Part part = parts.get(older);
            boolean due = part.rows() * LATE_MERGE_RATIO <= newerRows
                    || (!isBulk && older == first - 1 && part.rows() <= 2 * newerRows && hasShortBlocks(part));
            if (due) {
                if (RunCopier.maxBytes(measure, blocksFrom(older)) > maxBytes) {
                    break;
                }
                first = older;
            }
        }
        return first;
    }

    private static boolean hasShortBlocks(Part part) {
        long bytes = Math.max(part.entry().getBytes(), MIN_POINT_BYTES * part.rows());
        return bytes < SHORT_BLOCK_BYTES * (part.blocks().count() + PART_BLOCKS);
    }

    private MemoryBlocks[] blocksFrom(int first) {
        List<Part> all = parts();
        MemoryBlocks[] blocks = new MemoryBlocks[all.size() - first];
        Arrays.setAll(blocks, nth -> all.get(first + nth).memoryBlocks());
        return blocks;
    }

    private static List<Part> plus(List<Part> earlier, Part part) {
        return ImmutableList.<Part>builderWithExpectedSize(earlier.size() + 1)
                .addAll(earlier)
                .add(part)
                .build();
    }
}
