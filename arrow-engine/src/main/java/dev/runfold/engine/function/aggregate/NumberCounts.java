package dev.runfold.engine.function.aggregate;

import com.google.common.math.LongMath;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.engine.storage.codec.Decimals;
import dev.runfold.memory.Account;
import dev.runfold.memory.ByteArray;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.Floats;
import dev.runfold.memory.KeyTable;
import dev.runfold.memory.LongArray;
import dev.runfold.memory.SlowPath;
import dev.runfold.memory.Validity;
import java.util.Arrays;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.LongConsumer;

/**
 * The values of a type that is one word, floats in their sortable form. A group starts as a list, to which a span is simply
 * copied. Once its values are seen to repeat, as integers and decimals do, it becomes a hash table of counts.
 *
 * <p>A piece is a word that is 1 or 2, and then values, or pairs of value and count.
 */
final class NumberCounts extends ValueCounts {
    private static final int MIN_BITS = 2;
    private static final int FIRST_TABLE_BITS = 6;
    /** A list that is full at 2 to this power values, or more, becomes a table if that has room for their whole range. */
    private static final int RANGE_TEST_BITS = 10;

    private static final int RANGE_SAMPLES = 64;

    /** A list is tested for repeats when it is full at 2 to this power values, and at every fourfold of that. */
    private static final int FOLD_TEST_BITS = 12;

    /** As {@link #FOLD_TEST_BITS} when merging, but later, since a partial's lists have been tested before. */
    private static final int MERGE_TEST_BITS = 16;

    private static final int SMALL_TABLE_BITS = 13;
    private static final int SCALE_SAMPLES = 24;
    /** With more groups than this, few rows of a run are likely to share one. */
    private static final int MAX_SORTED_GROUPS = 1 << 14;

    private final boolean floats;
    private final Kernels kernels;
    private final WordArena arena;
    private final LongArray words;
    private final GroupArray starts;

    /** The values in a list, or the different values in a table. */
    private final GroupArray sizes;

    /** The region has 2 to this power words, and it is negative for a table. 0 stands for no region. */
    private final GroupArray shapes;

    /** The salt keeps anyone from choosing values that collide again and again. */
    private final long salt = ThreadLocalRandom.current().nextLong();

    private final RankSelector selector;
    private final LongArray scratch;
    private final RowsByGroup byGroup;
    private final Spans withoutNulls;
    private long[] heapScratch = {};
    private boolean isCounting;

    /** What makes most floats integers; 0 until a list is tested. */
    private double scale;

    NumberCounts(Expr argument, Account account, Kernels kernels) {
        super(argument, account);
        this.kernels = kernels;
        floats = argument.type() == DataType.FLOAT;
        arena = new WordArena(account);
        words = arena.words;
        starts = new GroupArray(account, 0);
        sizes = new GroupArray(account, 0);
        shapes = new GroupArray(account, 0);
        selector = new RankSelector(account, kernels);
        scratch = new LongArray(account);
        byGroup = new RowsByGroup(account);
        withoutNulls = new Spans(account);
    }

    @Override
    void clear() {
        arena.clear();
        isCounting = false;
    }

    @Override
    void resizeGroups(int groups) {
        starts.resize(groups);
        sizes.resize(groups);
        shapes.resize(groups);
    }

    @Override
    public boolean isCounting() {
        return isCounting;
    }

    @Override
    public long bytes() {
        return arena.bytes();
    }

    @Override
    public long partialBytes(int group) {
        return (1 + sizes.get(group) * stride(group)) * Long.BYTES;
    }

    @Override
    public void fold(RowSource rows, Spans spans) {
        int count = spans.end(spans.count - 1);
        BlockRows run = rows.asBlocks();
        long[] values = run == null ? null : run.words(argument.column(), kernels);
        Spans present = spans;
        if (values == null) {
            ColumnVector vector = rows.values(argument);
            values = kernels.load(vector.words(), count);
            present = vector.hasNulls() ? dropNulls(values, vector.validity(), spans) : spans;
        }
        if (floats) {
            Kernels.makeSortable(values, count);
        }
        scratch.reset(count);
        if (present.byRow && groupCount() <= MAX_SORTED_GROUPS) {
            present = byGroup.sort(values, present, groupCount(), scratch);
        } else {
            scratch.set(0, values, 0, count);
        }
        addSpans(scratch, present);
    }

    @Override
    long mergePiece(int group, ByteArray piece, int from, int length) {
        int count = length / Long.BYTES - 1;
        if (piece.getLong(from) == 1 && roomFor(group, count, MERGE_TEST_BITS) > 0) {
            words.set((int) (starts.get(group) + sizes.get(group)), piece, from + Long.BYTES, count);
            sizes.words().add(group, count);
            return count;
        }
        scratch.reset(count);
        scratch.set(0, piece, from + Long.BYTES, count);
        if (piece.getLong(from) == 1) {
            count(group, scratch, 0, count, 1);
            return count;
        }
        if (stride(group) == 1) {
            startCounting(group, Math.max(FIRST_TABLE_BITS, bitsFor(count)));
        }
        count(group, scratch, 0, count, 2);
        long total = 0;
        for (int at = 1; at < count; at += 2) {
            total += scratch.get(at);
        }
        return total;
    }

    @Override
    int appendPiece(int group, int cursor, int maxBytes, ColumnVector out) {
        int stride = stride(group);
        int start = (int) starts.get(group);
        int end = extent(group);
        int most = Math.max(1, (maxBytes / Long.BYTES - 1) / stride) * stride;
        int next = cursor;
        int count;
        if (stride == 1) {
            count = Math.min(most, end - cursor);
            next += count;
        } else {
            scratch.reset(Math.min(most, 2 * sizes.get(group)) + 2);
            for (count = 0; next < end && count < most; next += 2) {
                count = copyPair(start + next, scratch, count);
            }
        }
        out.append(count == 0 ? 0 : out.ownDictionary().allocate((count + 1) * Long.BYTES));
        if (count > 0) {
            int at = out.start(out.size() - 1);
            out.data().setLong(at, stride);
            (stride == 1 ? words : scratch).get(stride == 1 ? start + cursor : 0, out.data(), at + Long.BYTES, count);
        }
        return next < end ? next : -1;
    }

    @Override
    void pickRanks(int group, long[] ranks, int count, ColumnVector out) {
        int start = (int) starts.get(group);
        int end = start + extent(group);
        long[] found;
        if (stride(group) == 1) {
            found = selector.select(words, start, end, 1, ranks, count);
        } else {
            scratch.reset(2 * sizes.get(group) + 2);
            int copied = 0;
            for (int slot = start; slot < end; slot += 2) {
                copied = copyPair(slot, scratch, copied);
            }
            found = selector.select(scratch, 0, copied, 2, ranks, count);
        }
        for (int rank = 0; rank < count; rank++) {
            out.append(word(found[rank]));
        }
    }

    @Override
    void pickModes(int group, ColumnVector out) {
        int start = (int) starts.get(group);
        int extent = extent(group);
        boolean list = stride(group) == 1;
        if (list) {
            heapScratch = account.grow(heapScratch, extent);
            words.get(start, heapScratch, 0, extent);
            Arrays.sort(heapScratch, 0, extent);
        }
        long least = 0;
        long greatest = 0;
        long most = 0;
        for (int at = 0, next; at < extent; at = next) {
            long value = list ? heapScratch[at] : words.get(start + at);
            next = at + (list ? 1 : 2);
            while (list && next < extent && heapScratch[next] == value) {
                next++;
            }
            long count = list ? next - at : words.get(start + at + 1);
            if (count >= most) {
                least = count > most ? value : Math.min(least, value);
                greatest = count > most ? value : Math.max(greatest, value);
                most = count;
            }
        }
        out.append(word(least));
        out.append(word(greatest));
    }

    @Override
    void forEachValue(int group, ColumnVector values, LongConsumer counts) {
        int stride = stride(group);
        for (int at = (int) starts.get(group), end = at + extent(group); at < end; at += stride) {
            long count = stride == 1 ? 1 : words.get(at + 1);
            if (count > 0) {
                values.append(word(words.get(at)));
                counts.accept(count);
            }
        }
    }

    private int stride(int group) {
        return shapes.get(group) < 0 ? 2 : 1;
    }

    /** The words of a list, or of a whole table. */
    private int extent(int group) {
        return shapes.get(group) < 0 ? 1 << -shapes.get(group) : (int) sizes.get(group);
    }

    private long word(long value) {
        return floats ? Floats.fromSortable(value) : value;
    }

    /** Copies a slot, and returns the place for the next: the same if this one is empty. It has no branch. */
    private int copyPair(int slot, LongArray out, int at) {
        long count = words.get(slot + 1);
        out.set(at, words.get(slot));
        out.set(at + 1, count);
        return at + 2 * (int) (-count >>> 63);
    }

    /** Moves the values that are not null to the front, and returns their spans. */
    private Spans dropNulls(long[] values, Validity validity, Spans spans) {
        withoutNulls.begin(spans.count);
        for (int span = 0, row = 0, kept = 0; span < spans.count; span++) {
            for (int end = spans.end(span); row < end; row++) {
                values[kept] = values[row];
                kept += validity.bit(row);
            }
            withoutNulls.add(spans.groups[span], kept);
        }
        withoutNulls.dropEmpty(0, 0);
        withoutNulls.byRow = spans.byRow;
        return withoutNulls;
    }

    private void addSpans(LongArray values, Spans spans) {
        LongArray own = totals.words();
        for (int span = 0, from = 0; span < spans.count; from = spans.end(span++)) {
            if (spans.end(span) > from) {
                add(spans.groups[span], values, from, spans.end(span) - from);
                own.add(spans.groups[span], spans.end(span) - from);
            }
        }
    }

    private void add(int group, LongArray values, int from, int count) {
        if (roomFor(group, count, FOLD_TEST_BITS) < 0) {
            count(group, values, from, from + count, 1);
            return;
        }
        int size = (int) sizes.get(group);
        int at = (int) starts.get(group) + size;
        if (count == 1) {
            words.set(at, values.get(from));
        } else {
            words.set(at, values, from, count);
        }
        sizes.words().set(group, (long) size + count);
    }

    /** Makes sure that a group can take more values, and returns its shape. */
    private int roomFor(int group, int count, int testBits) {
        int bits = (int) shapes.get(group);
        int needed = (int) sizes.get(group) + count;
        return bits == 0 || (bits > 0 && needed > 1 << bits) ? makeRoom(group, needed, testBits) : bits;
    }

    /** Enlarges a list, or turns it into a table. Returns the new shape. */
    private int makeRoom(int group, int needed, int testBits) {
        int bits = (int) shapes.get(group);
        int start = (int) starts.get(group);
        int size = (int) sizes.get(group);
        long range = bits >= RANGE_TEST_BITS ? range(start, size) : Long.MAX_VALUE;
        if (range < size) {
            startCounting(group, Math.max(FIRST_TABLE_BITS, 1 + bitsFor((int) range + 1)));
        } else if (bits >= testBits && bits % 2 == 0 && mostlyRepeats(start, size)) {
            startCounting(group, FIRST_TABLE_BITS);
        } else {
            int newBits = Math.max(MIN_BITS, bitsFor(needed));
            starts.words().set(group, bits == 0 ? arena.allocate(newBits) : arena.enlarge(start, bits, size, newBits));
            shapes.words().set(group, newBits);
        }
        return (int) shapes.get(group);
    }

    private static int bitsFor(int words) {
        return Integer.SIZE - Integer.numberOfLeadingZeros(words - 1);
    }

    /** About how many integers or decimals lie within the values of a list, going by a sample; a huge number if they are neither. */
    private long range(int start, int size) {
        chooseScale(words, start, start + size, 1);
        long least = Long.MAX_VALUE;
        long greatest = Long.MIN_VALUE;
        for (int at = start, step = Math.max(1, size / RANGE_SAMPLES); at < start + size; at += step) {
            least = Math.min(least, words.get(at));
            greatest = Math.max(greatest, words.get(at));
        }
        if (!floats) {
            return LongMath.saturatedSubtract(greatest, least);
        }
        double range = (Double.longBitsToDouble(word(greatest)) - Double.longBitsToDouble(word(least))) * scale;
        return Decimals.isGuess(scale) || Double.isNaN(range) ? Long.MAX_VALUE : (long) range;
    }

    /** Whether a list has about four values or more for each different one, going by the bits that their hashes set. */
    private boolean mostlyRepeats(int start, int size) {
        int length = Integer.highestOneBit(size) / Long.SIZE * 2;
        heapScratch = account.grow(heapScratch, length);
        long[] seen = heapScratch;
        Arrays.fill(seen, 0, length, 0);
        for (int at = start; at < start + size; at++) {
            int hash = (int) (KeyTable.mix(words.get(at)) >>> Integer.SIZE);
            seen[(hash / Long.SIZE) & (length - 1)] |= 1L << hash;
        }
        int set = 0;
        for (int at = 0; at < length; at++) {
            set += Long.bitCount(seen[at]);
        }
        return set < size / 4;
    }

    private void startCounting(int group, int tableBits) {
        int bits = (int) shapes.get(group);
        int start = (int) starts.get(group);
        int size = (int) sizes.get(group);
        isCounting = true;
        openTable(group, tableBits);
        count(group, words, start, start + size, 1);
        if (bits > 0) {
            arena.release(start, bits);
        }
    }

    private void openTable(int group, int bits) {
        int start = arena.allocate(bits);
        words.fill(start, start + (1 << bits), 0);
        // The first slot is where 0 is looked for, so while it is empty it gets a value that belongs elsewhere.
        words.set(start, floats ? Long.MIN_VALUE : 1);
        starts.words().set(group, start);
        shapes.words().set(group, -bits);
        sizes.words().set(group, 0);
    }

    /**
     * A value is first looked for at its lowest bits, or those of its decimal digits. Those of a small range then never collide, and lie
     * together in the caches. After a collision it goes on in steps of its hash.
     */
    private int firstSlot(long value) {
        return floats ? Decimals.lowDigits(Floats.fromSortable(value), scale) : (int) value;
    }

    private void chooseScale(LongArray values, int from, int to, int stride) {
        if (floats && scale == 0 && from < to) {
            long[] sample = new long[Math.min(SCALE_SAMPLES, (to - from) / stride)];
            int step = (to - from) / stride / sample.length * stride;
            Arrays.setAll(sample, nth -> Floats.fromSortable(values.get(from + nth * step)));
            scale = Decimals.likelyScale(sample, sample.length);
        }
    }

    /** Counts values, or with a stride of 2 pairs of value and count, into a table. An empty slot has the count 0. */
    private void count(int group, LongArray values, int from, int to, int stride) {
        chooseScale(values, from, to, stride);
        for (int at = countKnown(group, values, from, to, stride);
                at < to;
                at = countKnown(group, values, at + stride, to, stride)) {
            countOther(group, values.get(at), stride == 1 ? 1 : values.get(at + 1));
        }
    }

    /** Goes on as far as the first value that is not in its first slot, and returns its place. */
    private int countKnown(int group, LongArray values, int from, int to, int stride) {
        LongArray table = words;
        int start = (int) starts.get(group);
        int mask = (1 << -shapes.get(group)) - 2;
        for (int at = from; at < to; at += stride) {
            long value = values.get(at);
            int slot = start + ((firstSlot(value) << 1) & mask);
            if (table.get(slot) != value) {
                return at;
            }
            table.add(slot + 1, stride == 1 ? 1 : values.get(at + 1));
        }
        return to;
    }

    /** A collision doubles a table once half of its slots are taken, or a quarter of a small one's, where a second probe costs more than room. */
    private void countOther(int group, long value, long count) {
        int bits = (int) -shapes.get(group);
        int start = (int) starts.get(group);
        int mask = (1 << bits) - 2;
        int slot = (firstSlot(value) << 1) & mask;
        if (words.get(start + slot + 1) != 0 && sizes.get(group) > 1 << (bits - (bits <= SMALL_TABLE_BITS ? 3 : 2))) {
            SlowPath.run(() -> doubleTable(group));
            countOther(group, value, count);
            return;
        }
        while (words.get(start + slot) != value && words.get(start + slot + 1) != 0) {
            slot = (slot + ((int) (KeyTable.mix(value + salt) >>> Integer.SIZE) | 2)) & mask;
        }
        sizes.words().add(group, (words.get(start + slot + 1) - 1) >>> 63);
        words.set(start + slot, value);
        words.add(start + slot + 1, count);
    }

    private void doubleTable(int group) {
        int bits = (int) -shapes.get(group);
        int start = (int) starts.get(group);
        int end = start;
        for (int slot = start; slot < start + (1 << bits); slot += 2) {
            end = copyPair(slot, words, end);
        }
        openTable(group, bits + 1);
        count(group, words, start, end, 2);
        arena.release(start, bits);
    }
}
