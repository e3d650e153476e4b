package dev.runfold.engine.storage.index;

import dev.runfold.engine.storage.file.PagedInput;
import dev.runfold.memory.ByteArray;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.Dictionary;
import java.nio.ByteBuffer;
import org.roaringbitmap.RoaringBitmap;
import org.roaringbitmap.buffer.ImmutableRoaringBitmap;

/** One tag's share of an open segment. A value is known by its place among those that the segment has. Immutable. */
final class TagSection {
    static final int NULL_CODE = 0;

    private final PagedInput input;
    private final ByteBuffer buffer;
    private final IntColumn ids;
    private final IntColumn valueOfSeries;
    private final IntColumn codes;
    private final HashBuckets table;
    private final IntColumn valueBounds;
    private final IntColumn bitmapBounds;
    private final IntColumn lists;
    private final IntColumn listBounds;

    TagSection(PagedInput input, ByteBuffer root, IntColumn ids) {
        this.ids = ids;
        this.input = input;
        buffer = input.buffer();
        valueOfSeries = new IntColumn(input, root);
        codes = new IntColumn(input, root);
        valueBounds = new IntColumn(input, root);
        table = new HashBuckets(input, root);
        bitmapBounds = new IntColumn(input, root);
        lists = new IntColumn(input, root);
        listBounds = new IntColumn(input, root);
    }

    /** The section of a tag that is newer than the segment, and so is null in all its series. */
    TagSection(PagedInput input, IntColumn ids) {
        this.ids = ids;
        this.input = input;
        buffer = input.buffer();
        valueOfSeries = new IntColumn(input, ids.size(), 0);
        codes = new IntColumn(input, 1, 0);
        valueBounds = new IntColumn(input, 2, 0);
        table = new HashBuckets(input);
        bitmapBounds = valueBounds;
        lists = new IntColumn(input, ids.size(), 1);
        listBounds = new IntColumn(input, 2, ids.size());
    }

    IntColumn valueOfSeries() {
        return valueOfSeries;
    }

    IntColumn codes() {
        return codes;
    }

    boolean isNull(int value) {
        return value == 0 && codes.get(0) == NULL_CODE;
    }

    /** The place of a row's value, which has this hash, or -1. */
    int find(int hash, ColumnVector values, int row) {
        for (int entry = table.first(hash); entry >= 0; entry = table.next(hash, entry)) {
            int value = table.place(entry);
            if (matches(value, values, row)) {
                return value;
            }
        }
        return -1;
    }

    /** Whether a value is the same as a row's. Null is the same as null. */
    boolean matches(int value, ColumnVector values, int row) {
        if (isNull(value) || values.isNull(row)) {
            return isNull(value) && values.isNull(row);
        }
        if (!values.type().isBytes()) {
            return word(value) == values.word(row);
        }
        int start = valueBounds.get(value);
        int length = values.length(row);
        if (valueBounds.get(value + 1) - start != length) {
            return false;
        }
        input.check(start, start + length);
        ByteArray data = values.data();
        int from = values.start(row);
        for (int done = 0; done < length; done += Long.BYTES) {
            // A whole word can be read at any byte of a value, since the root follows all values.
            if (TagHash.prefix(buffer.getLong(start + done), length - done)
                    != data.prefix(from + done, length - done)) {
                return false;
            }
        }
        return true;
    }

    /** A value that is not null, of a type that has no bytes. */
    long word(int value) {
        int start = valueBounds.get(value);
        input.check(start, start + Long.BYTES);
        return buffer.getLong(start);
    }

    /** Adds a value of a byte type to a dictionary, and returns its code there. */
    long copy(int value, Dictionary out) {
        int start = valueBounds.get(value);
        int length = valueBounds.get(value + 1) - start;
        if (length == 0) {
            return 0;
        }
        input.check(start, start + length);
        long code = out.allocate(length);
        ByteArray data = out.data();
        int at = out.start(code);
        // Tags are short, and a word or two is faster than the call that copies memory.
        if (length <= 2 * Long.BYTES && at <= data.length() - 2 * Long.BYTES) {
            data.setLong(at, buffer.getLong(start));
            data.setLong(at + Long.BYTES, buffer.getLong(start + Long.BYTES));
        } else {
            data.set(at, buffer, start, length);
        }
        return code;
    }

    /** As {@link SegmentContents.Values#copy}. */
    int copy(int value, byte[] out) {
        int start = valueBounds.get(value);
        int length = valueBounds.get(value + 1) - start;
        input.check(start, start + length);
        buffer.get(start, out, 0, Math.min(length, out.length));
        return length;
    }

    /** The place of a value's series, where every value has just one. */
    int onlySeries(int value) {
        return lists.get(value);
    }

    void addSeriesTo(RoaringBitmap found, int value) {
        int start = bitmapBounds.get(value);
        int end = bitmapBounds.get(value + 1);
        if (start < end) {
            input.check(start, end);
            found.or(new ImmutableRoaringBitmap(buffer.slice(start, end - start)).toRoaringBitmap());
        }
        for (int at = listBounds.get(value), to = listBounds.get(value + 1); at < to; at++) {
            found.add(ids.get(lists.get(at)));
        }
    }
}
