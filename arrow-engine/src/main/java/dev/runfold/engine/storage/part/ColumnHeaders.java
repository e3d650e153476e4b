package dev.runfold.engine.storage.part;

import dev.runfold.engine.storage.codec.PackedArray;
import dev.runfold.engine.storage.file.PagedInput;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One column's share of every block header in a stored part, with its dictionary and tag index. Immutable. */
public final class ColumnHeaders extends PartColumn {
    /** What follows the headers in a section. */
    static final int HAS_TEXT = 1;

    static final int HAS_INDEX = 2;

    private final int column;
    private final PackedArray chunks;
    private final PackedArray nulls;
    private final PackedArray mins;
    private final PackedArray maxes;
    private final PackedArray lasts;
    private final PackedArray sums;
    private final PackedArray sumHighs;
    private final PackedArray positions;
    private final @Nullable TextValues text;
    private final @Nullable BlockIndex index;
    private final @Nullable SeriesPostings postings;

    ColumnHeaders(int column, PagedInput input, int start, int end) {
        this.column = column;
        ArrayReader arrays = new ArrayReader(input, start, end);
        chunks = arrays.next();
        nulls = arrays.next();
        mins = arrays.next();
        maxes = arrays.next();
        PackedArray stored = arrays.next();
        lasts = stored.size() == 0 ? maxes : stored;
        sums = arrays.next();
        sumHighs = arrays.next();
        if (arrays.isVersion2()) {
            positions = chunks;
            text = new TextValues(input, arrays);
            index = null;
            SeriesPostings found = new SeriesPostings(input, arrays.next(), arrays.next());
            postings = found.bounds().size() > 0 ? found : null;
        } else {
            positions = arrays.next();
            long contents = arrays.nextWord();
            text = (contents & HAS_TEXT) == 0 ? null : new TextValues(input, arrays);
            index = (contents & HAS_INDEX) == 0
                    ? null
                    : new BlockIndex(arrays.nextWord(), arrays.next(), arrays.next(), arrays.next());
            postings = null;
        }
    }

    /** The column's place in its measure. */
    int column() {
        return column;
    }

    @Override
    int nulls(int block) {
        return (int) nulls.get(block);
    }

    @Override
    public long min(int block) {
        return mins.get(block);
    }

    @Override
    public long max(int block) {
        return maxes.get(block);
    }

    @Override
    public void gather(Statistic statistic, int[] blocks, int from, int to, long[] out) {
        of(statistic).gather(blocks, from, to, out);
    }

    /** One statistic of every block. */
    PackedArray of(Statistic statistic) {
        return switch (statistic) {
            case CHUNK -> chunks;
            case NULLS -> nulls;
            case MIN -> mins;
            case MAX -> maxes;
            case LAST -> lasts;
            case SUM -> sums;
            case SUM_HIGH -> sumHighs;
        };
    }

    /** Null unless the tag was indexed when the part was written, and that in format version 3 or later. */
    @Nullable
    BlockIndex index() {
        return index;
    }

    /** The same for format version 2. */
    @Nullable
    SeriesPostings postings() {
        return postings;
    }

    @Override
    public boolean hasNoNulls() {
        return nulls.isWithin(1);
    }

    @Override
    public boolean isWithin(long limit) {
        return mins.isWithin(limit) && maxes.isWithin(limit);
    }

    @Override
    public int dictionarySize() {
        return text == null ? 0 : text.dictionarySize();
    }

    @Override
    public long maxValues() {
        return text == null ? 0 : text.dictionarySize() + text.pagedValues();
    }

    @Override
    long last(int block) {
        return lasts.get(block);
    }

    /** Whether a block's rows have to be read from its pack's chunk. */
    boolean varies(int block) {
        return chunks.get(block) != 0;
    }

    /** The position in words of the chunk of a block that varies, given its {@link StoredBlocks#pack}. */
    int chunk(int pack) {
        return (int) positions.get(pack);
    }

    int firstWithMaxFrom(long value, int from, int to) {
        return maxes.firstAtLeast(value, from, to);
    }

    /** For a byte type, the values behind its codes. */
    TextValues text() {
        return Objects.requireNonNull(text);
    }
}
