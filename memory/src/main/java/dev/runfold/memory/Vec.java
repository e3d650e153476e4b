package dev.runfold.memory;

import java.util.Arrays;

/**
 * A growable column of one type, on the heap where kernels can reach it, and charged to an account.
 *
 * <p>Every row is one word of {@link #words()}: the value itself or, for byte types, a view of {@link #heap()}. Equal
 * views mean equal bytes, but not the other way round. <b>A null row's word is 0.</b> The arrays may be longer than
 * {@link #size()} and are replaced when they grow. One thread at a time, except through {@link #snapshot()}.
 */
public final class Vec {
    /** Copying this many bytes more in one go costs less than a copy for one value. */
    private static final int SHORT_VALUE_BYTES = 32;

    private final DataType type;
    private final Account account;
    private long[] words = {};
    private boolean[] nulls = {};
    private boolean hasNulls;
    private int size;
    private byte[] heap = {};
    private byte[] ownHeap = heap;
    private int heapSize;

    public Vec(DataType type, Account account) {
        this.type = type;
        this.account = account;
    }

    public static long view(int offset, int length) {
        return ((long) offset << 32) | length;
    }

    public static int offset(long view) {
        return (int) (view >>> 32);
    }

    public static int length(long view) {
        return (int) view;
    }

    public DataType type() {
        return type;
    }

    public int size() {
        return size;
    }

    public long[] words() {
        return words;
    }

    public byte[] heap() {
        return heap;
    }

    /** The bytes added to this vector's own heap since it was last reset. */
    public int heapSize() {
        return heapSize;
    }

    /** False promises that no row is null. */
    public boolean hasNulls() {
        return hasNulls;
    }

    public boolean isNull(int row) {
        return hasNulls && nulls[row];
    }

    /** The null flags, all false on first use after a reset. Whoever sets one must also zero the row's word. */
    public boolean[] nulls() {
        if (!hasNulls) {
            nulls = account.grow(nulls, words.length);
            Arrays.fill(nulls, 0, size, false);
            hasNulls = true;
        }
        return nulls;
    }

    public long word(int row) {
        return words[row];
    }

    public void clear() {
        reset(0);
    }

    /** Makes this {@code rows} non-null rows with an empty heap, and returns the words for the caller to fill. */
    public long[] reset(int rows) {
        hasNulls = false;
        if (heap != ownHeap) {
            heap = ownHeap;
        }
        heapSize = 0;
        reserve(rows);
        size = rows;
        return words;
    }

    /** Makes room for {@code rows} words in all, keeping the contents. */
    public void reserve(int rows) {
        if (rows > words.length) {
            words = account.grow(words, rows);
        }
        if (hasNulls && nulls.length < words.length) {
            nulls = account.grow(nulls, words.length);
        }
    }

    /** Drops rows from the end, or adds non-null rows of word 0. */
    public void resize(int rows) {
        if (rows > size) {
            int start = extend(rows - size);
            Arrays.fill(words, start, rows, 0);
        }
        size = rows;
    }

    public void set(int row, long word) {
        words[row] = word;
        if (hasNulls) {
            nulls[row] = false;
        }
    }

    public void setNull(int row) {
        nulls()[row] = true;
        words[row] = 0;
    }

    /** Copies one value, with its bytes, from a vector of the same type. */
    public void set(int row, Vec source, int sourceRow) {
        if (source.isNull(sourceRow)) {
            setNull(row);
        } else {
            long word = source.words[sourceRow];
            set(row, type.isBytes() ? addBytes(source.heap, offset(word), length(word)) : word);
        }
    }

    public void append(long word) {
        reserve(size + 1);
        set(size++, word);
    }

    public void appendNull() {
        append(0);
        setNull(size - 1);
    }

    public void append(Vec source, int sourceRow) {
        append(0);
        set(size - 1, source, sourceRow);
    }

    /** Appends rows [from, to) of {@code source}, with their bytes. */
    public void append(Vec source, int from, int to) {
        int start = extend(to - from);
        System.arraycopy(source.words, from, words, start, to - from);
        if (source.hasNulls) {
            System.arraycopy(source.nulls, from, nulls(), start, to - from);
        }
        adoptBytes(source, start);
    }

    /** Appends the rows of {@code source} that {@code rows[from..to)} name, with their bytes. */
    public void append(Vec source, int[] rows, int from, int to) {
        int start = extend(to - from);
        copyRows(source, rows, from, to, start);
        adoptBytes(source, start);
    }

    /** Becomes the named rows of another vector, sharing its heap: valid until that vector is reset. */
    public void gather(Vec source, int[] rows, int from, int to) {
        reset(to - from);
        shareHeap(source);
        copyRows(source, rows, from, to, 0);
    }

    /** Becomes the first {@code count} named rows of a vector that owns its heap, with their bytes. */
    public void gatherCopy(Vec source, int[] rows, int count) {
        clear();
        if (source.heapSize > (long) count * SHORT_VALUE_BYTES) {
            append(source, rows, 0, count);
            return;
        }
        reset(count);
        addBytes(source.heap, 0, source.heapSize);
        copyRows(source, rows, 0, count, 0);
    }

    /** Sets row {@code targets[i]} to row {@code rows[i]} of a vector with no bytes, for each i under {@code count} in turn. */
    public void scatter(int[] targets, Vec source, int[] rows, int count) {
        long[] in = source.words;
        long[] out = words;
        for (int i = 0; i < count; i++) {
            out[targets[i]] = in[rows[i]];
        }
        for (int i = 0; i < count && (hasNulls || source.hasNulls); i++) {
            nulls()[targets[i]] = source.isNull(rows[i]);
        }
    }

    /** Exchanges the rows of each pair in {@code pairs[0..count)}, one pair after another. */
    public void swap(int[] pairs, int count) {
        for (int i = 0; i < count; i += 2) {
            long word = words[pairs[i]];
            words[pairs[i]] = words[pairs[i + 1]];
            words[pairs[i + 1]] = word;
        }
        for (int i = 0; i < count && hasNulls; i += 2) {
            boolean isNull = nulls[pairs[i]];
            nulls[pairs[i]] = nulls[pairs[i + 1]];
            nulls[pairs[i + 1]] = isNull;
        }
    }

    /** Moves each row i to row {@code places[i]}. {@code scratch} has room for all. */
    public void distribute(int[] places, long[] scratch) {
        long[] own = words;
        if (!hasNulls && size > 0 && Arrays.equals(own, 0, size - 1, own, 1, size)) {
            return;
        }
        System.arraycopy(own, 0, scratch, 0, size);
        for (int row = 0; row < size; row++) {
            own[places[row]] = scratch[row];
        }
        for (int row = 0; row < size && hasNulls; row++) {
            scratch[places[row]] = nulls[row] ? 1 : 0;
        }
        for (int row = 0; row < size && hasNulls; row++) {
            nulls[row] = scratch[row] != 0;
        }
    }

    /** Reorders the rows, so that row i becomes what row {@code rows[i]} was. {@code scratch} has room for all. */
    public void permute(int[] rows, long[] scratch) {
        long[] own = words;
        System.arraycopy(own, 0, scratch, 0, size);
        for (int row = 0; row < size; row++) {
            own[row] = scratch[rows[row]];
        }
        for (int row = 0; row < size && hasNulls; row++) {
            scratch[row] = nulls[rows[row]] ? 1 : 0;
        }
        for (int row = 0; row < size && hasNulls; row++) {
            nulls[row] = scratch[row] != 0;
        }
    }

    /** Becomes {@code count} copies of one row of another vector, sharing its heap. */
    public void repeat(Vec source, int sourceRow, int count) {
        Arrays.fill(reset(count), 0, count, source.words[sourceRow]);
        shareHeap(source);
        if (source.isNull(sourceRow)) {
            Arrays.fill(nulls(), 0, count, true);
        }
    }

    /** Becomes {@code count} nulls. */
    public void repeatNull(int count) {
        Arrays.fill(reset(count), 0, count, 0);
        Arrays.fill(nulls(), 0, count, true);
    }

    /** Keeps only {@code rows[0..count)}, which ascend. */
    public void keep(int[] rows, int count) {
        copyRows(this, rows, 0, count, 0);
        size = count;
    }

    /** Lets this vector's words be views of another's heap. Until the next reset, no bytes may be added. */
    public void shareHeap(Vec source) {
        if (type.isBytes()) {
            heap = source.heap;
        }
    }

    /** Reserves {@code length} bytes of the heap and returns their view. Fetch {@link #heap()} afterwards. */
    public long allocateBytes(int length) {
        if (heap != ownHeap) {
            throw new IllegalStateException("the heap is shared");
        }
        if (length > ownHeap.length - heapSize) {
            ownHeap = account.grow(ownHeap, (long) heapSize + length);
            heap = ownHeap;
        }
        long view = view(heapSize, length);
        heapSize += length;
        return view;
    }

    /** Copies bytes to the heap and returns their view. */
    public long addBytes(byte[] source, int from, int length) {
        long view = allocateBytes(length);
        if (offset(view) <= heap.length - Bytes.SHORT_COPY) {
            Bytes.copy(source, from, heap, offset(view), length);
        } else {
            System.arraycopy(source, from, heap, offset(view), length);
        }
        return view;
    }

    public long addBytes(byte[] source) {
        return addBytes(source, 0, source.length);
    }

    /** A copy of a row's bytes. */
    public byte[] bytes(int row) {
        return Arrays.copyOfRange(heap, offset(words[row]), offset(words[row]) + length(words[row]));
    }

    /** Drops heap bytes that no row uses any more. */
    public void compactHeap() {
        Vec old = snapshot();
        ownHeap = new byte[0];
        heap = ownHeap;
        heapSize = 0;
        adoptBytes(old, 0);
        account.release(old.heap.length);
    }

    /** A read-only view of the rows so far, which another thread may read while this vector is only appended to. */
    public Vec snapshot() {
        Vec copy = new Vec(type, account);
        copy.words = words;
        copy.nulls = nulls;
        copy.hasNulls = hasNulls;
        copy.size = size;
        copy.heap = heap;
        copy.heapSize = heapSize;
        return copy;
    }

    /** Orders two non-null values of one type. */
    public int compare(int row, Vec other, int otherRow) {
        long a = words[row];
        long b = other.words[otherRow];
        if (type.isBytes()) {
            return Arrays.compareUnsigned(
                    heap, offset(a), offset(a) + length(a), other.heap, offset(b), offset(b) + length(b));
        }
        return type == DataType.FLOAT ? Long.compare(Floats.sortable(a), Floats.sortable(b)) : Long.compare(a, b);
    }

    /** Whether two values of one type are the same key. Null is the same as null. */
    public boolean same(int row, Vec other, int otherRow) {
        if (isNull(row) != other.isNull(otherRow)) {
            return false;
        }
        long a = words[row];
        long b = other.words[otherRow];
        if (type.isBytes()) {
            return length(a) == length(b) && Bytes.equal(heap, offset(a), other.heap, offset(b), length(a));
        }
        return a == b || (type == DataType.FLOAT && Floats.sortable(a) == Floats.sortable(b));
    }

    /** Whether each of rows [from, to) is the {@link #same} as the one {@code distance} before it. */
    public boolean repeats(int from, int to, int distance) {
        if (!hasNulls && Arrays.equals(words, from - distance, to - distance, words, from, to)) {
            return true;
        }
        if (!hasNulls && type.isBytes() && liesAlike(from, to, distance)) {
            int start = offset(words[from]);
            int earlier = offset(words[from - distance]);
            int length = offset(words[to - 1]) + length(words[to - 1]) - start;
            return Arrays.equals(heap, earlier, earlier + length, heap, start, start + length);
        }
        for (int row = from; row < to; row++) {
            if (!same(row - distance, this, row)) {
                return false;
            }
        }
        return true;
    }

    /** A word that is equal for rows that are the {@link #same}. Not for anything stored. */
    long digest(int row) {
        long word = words[row];
        if (type.isBytes()) {
            return Bytes.digest(heap, offset(word), length(word));
        }
        return type == DataType.FLOAT ? Floats.sortable(word) : word;
    }

    /** Adds non-null rows for the caller to fill, and returns the first. */
    public int extend(int rows) {
        reserve(size + rows);
        if (hasNulls) {
            Arrays.fill(nulls, size, size + rows, false);
        }
        size += rows;
        return size - rows;
    }

    /** Whether both stretches have values of the same lengths, end to end in the heap, as Arrow's are. */
    private boolean liesAlike(int from, int to, int distance) {
        long[] views = words;
        long shift = views[from] - views[from - distance];
        long differences = length(shift);
        for (int row = from + 1; row < to; row++) {
            differences |= (views[row] - views[row - distance]) ^ shift;
            differences |= offset(views[row]) ^ (offset(views[row - 1]) + length(views[row - 1]));
        }
        return differences == 0;
    }

    private void copyRows(Vec source, int[] rows, int from, int to, int start) {
        long[] in = source.words;
        long[] out = words;
        int shift = start - from;
        for (int i = from; i < to; i++) {
            out[shift + i] = in[rows[i]];
        }
        if (source.hasNulls) {
            boolean[] flags = nulls();
            for (int i = from; i < to; i++) {
                flags[shift + i] = source.nulls[rows[i]];
            }
        }
    }

    /** Turns the views from {@code start} on, which point into another heap, into views of this one. */
    private void adoptBytes(Vec source, int start) {
        if (!type.isBytes()) {
            return;
        }
        long lastView = 0;
        long lastCopy = 0;
        for (int row = start; row < size; row++) {
            long view = words[row];
            if (view != lastView) {
                lastView = view;
                lastCopy = length(view) == 0 ? 0 : addBytes(source.heap, offset(view), length(view));
            }
            words[row] = lastCopy;
        }
    }
}
