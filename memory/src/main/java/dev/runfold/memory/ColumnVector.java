package dev.runfold.memory;

import java.util.Arrays;
import org.apache.arrow.memory.ArrowBuf;
import org.jspecify.annotations.Nullable;

/**
 * The engine's one column type: the buffers of an Arrow vector, without the checks and boxing of Arrow's own classes.
 *
 * <p>Every row is one of the 64-bit {@link #words()}, as in a BigInt, Float8 or Timestamp vector. A byte type is
 * dictionary-encoded: its words are codes in a {@link Dictionary}, which vectors may share. Equal codes mean equal bytes,
 * but not the other way round. Nulls are clear bits in a validity bitmap, and <b>a null row's word is 0</b>.
 *
 * <p>A vector is valid until its account closes. One thread writes it, or any number read it.
 */
public final class ColumnVector {
    /** Copying this many bytes more in one go costs less than a copy for one value. */
    private static final int SHORT_VALUE_BYTES = 32;

    private static final int LONG_RUN = 16;
    private static final int SPARE_RUNS = 2;

    private final DataType type;
    private final Account account;
    private final LongArray words;
    private @Nullable Validity validity;
    private boolean hasNulls;
    private int size;
    private Dictionary ownDictionary;
    private Dictionary dictionary;

    /** While values are copied from another dictionary: their own codes, by the codes there. */
    private int[] ownCodes = {};

    public ColumnVector(DataType type, Account account) {
        this.type = type;
        this.account = account;
        words = new LongArray(account);
        ownDictionary = type.isBytes() ? new Dictionary(account) : Dictionary.NONE;
        dictionary = ownDictionary;
    }

    public DataType type() {
        return type;
    }

    public Account account() {
        return account;
    }

    public int size() {
        return size;
    }

    /** The rows' words. The array may be longer than {@link #size()}. */
    public LongArray words() {
        return words;
    }

    public long word(int row) {
        return words.get(row);
    }

    /** The values that the words of a byte type stand for. Values may be added unless it is another vector's. */
    public Dictionary dictionary() {
        return dictionary;
    }

    /** The bytes of the dictionary's values. */
    public ByteArray data() {
        return dictionary.data();
    }

    /** Where a row's value starts in {@link #data()}. */
    public int start(int row) {
        return dictionary.start(words.get(row));
    }

    /** The number of bytes in a row's value. */
    public int length(int row) {
        return dictionary.length(words.get(row));
    }

    /** A copy of a row's bytes. */
    public byte[] bytes(int row) {
        return data().toArray(start(row), length(row));
    }

    /** The bytes in the vector's own dictionary. */
    public int dataSize() {
        return ownDictionary.dataSize();
    }

    /** Whether the first {@code rows} rows are the values of its own dictionary in order, as in a plain Arrow vector. */
    public boolean isFlat(int rows) {
        return dictionary == ownDictionary
                && rows > 0
                && dictionary.size() >= rows
                && word(0) == 1
                && dictionary.start(1) == 0
                && isAscending(0, rows);
    }

    /** False promises that no row is null. */
    public boolean hasNulls() {
        return hasNulls;
    }

    @SuppressWarnings("NullAway") // There is a bitmap whenever there may be nulls.
    public boolean isNull(int row) {
        return hasNulls && validity.isNull(row);
    }

    /** The bitmap, all valid on first use after a reset. Whoever marks a null in it must also zero the row's word. */
    public Validity validity() {
        Validity bits = validity;
        if (bits == null) {
            bits = new Validity(account);
            validity = bits;
        }
        if (!hasNulls) {
            bits.reset(size);
            hasNulls = true;
        }
        return bits;
    }

    public void clear() {
        reset(0);
    }

    /** Makes this {@code rows} non-null rows with an empty dictionary, and returns the words for the caller to fill. */
    public LongArray reset(int rows) {
        hasNulls = false;
        if (dictionary != ownDictionary) {
            dictionary = ownDictionary;
        }
        ownDictionary.clear();
        words.reset(rows);
        size = rows;
        return words;
    }

    /** Adds non-null rows for the caller to fill, and returns the first. */
    public int extend(int rows) {
        words.reserve((long) size + rows);
        if (hasNulls) {
            validity().extend(size, size + rows);
        }
        size += rows;
        return size - rows;
    }

    /** Makes room for so many rows in all, whose values have so many bytes. */
    void reserve(int rows, int bytes) {
        words.reserve(rows);
        if (type.isBytes()) {
            ownDictionary.offsets().reserve(rows + 2L);
            ownDictionary.data().reserve((long) bytes + SHORT_VALUE_BYTES);
        }
    }

    /** Drops rows from the end, or adds non-null rows of word 0. */
    public void resize(int rows) {
        if (rows > size) {
            words.fill(extend(rows - size), rows, 0);
        }
        size = rows;
    }

    public void set(int row, long word) {
        words.set(row, word);
        if (hasNulls) {
            validity().set(row, false);
        }
    }

    public void setNull(int row) {
        validity().set(row, true);
        words.set(row, 0);
    }

    /** Makes rows [from, to) null. */
    public void setNulls(int from, int to) {
        validity().fill(from, to, true);
        words.fill(from, to, 0);
    }

    /** Makes row {@code from + i} null for each bit i of {@code rows}. */
    public void addNulls(int from, long rows) {
        validity().addNulls(from, rows);
        for (long rest = rows; rest != 0; rest &= rest - 1) {
            words.set(from + Long.numberOfTrailingZeros(rest), 0);
        }
    }

    /** Copies one value, with its bytes, from a vector of the same type. */
    public void set(int row, ColumnVector source, int sourceRow) {
        if (source.isNull(sourceRow)) {
            setNull(row);
        } else {
            long word = source.word(sourceRow);
            set(row, type.isBytes() ? ownDictionary().add(source.dictionary, word) : word);
        }
    }

    public void append(long word) {
        words.set(extend(1), word);
    }

    public void appendNull() {
        setNull(extend(1));
    }

    public void append(ColumnVector source, int sourceRow) {
        append(0);
        set(size - 1, source, sourceRow);
    }

    /** Appends rows [from, to) of {@code source}, with their bytes. */
    public void append(ColumnVector source, int from, int to) {
        int start = extend(to - from);
        words.set(start, source.words, from, to - from);
        if (source.hasNulls) {
            validity().copy(source.validity(), from, start, to - from);
        }
        adoptValues(source.dictionary, start);
    }

    /** Appends the rows of {@code source} that {@code rows[from..to)} name, with their bytes. */
    public void append(ColumnVector source, int[] rows, int from, int to) {
        int start = extend(to - from);
        copyRows(source, rows, from, to, start);
        adoptValues(source.dictionary, start);
    }

    /** Appends the named rows of a byte type, each with a code of its own, so that {@link #isFlat} stays true. */
    public void appendFlat(ColumnVector source, int[] rows, int from, int to) {
        int start = extend(to - from);
        copyRows(source, rows, from, to, start);
        ownDictionary().addEach(source.dictionary, words, start, size);
    }

    /** Becomes the named rows of another vector, sharing its dictionary: valid until that vector is reset. */
    public void gather(ColumnVector source, int[] rows, int from, int to) {
        reset(to - from);
        shareDictionary(source);
        copyRows(source, rows, from, to, 0);
    }

    /** Becomes the first {@code count} named rows of another vector, with their bytes. */
    public void gatherCopy(ColumnVector source, int[] rows, int count) {
        clear();
        if (!type.isBytes() || source.dictionary.dataSize() > (long) count * SHORT_VALUE_BYTES) {
            append(source, rows, 0, count);
            return;
        }
        reset(count);
        if (source.dictionary.size() > 0) {
            ownDictionary.addAll(source.dictionary, 1, source.dictionary.size());
        }
        copyRows(source, rows, 0, count, 0);
    }

    /** Sets row {@code targets[i]} to row {@code rows[i]} of a vector with no bytes, for each i under {@code count} in turn. */
    public void scatter(int[] targets, ColumnVector source, int[] rows, int count) {
        for (int i = 0; i < count; i++) {
            words.set(targets[i], source.word(rows[i]));
        }
        for (int i = 0; i < count && (hasNulls || source.hasNulls); i++) {
            validity().set(targets[i], source.isNull(rows[i]));
        }
    }

    /** Becomes {@code count} copies of one row of another vector, sharing its dictionary. */
    public void repeat(ColumnVector source, int sourceRow, int count) {
        reset(count).fill(0, count, source.word(sourceRow));
        shareDictionary(source);
        if (source.isNull(sourceRow)) {
            validity().fill(0, count, true);
        }
    }

    /** Becomes {@code count} nulls. */
    public void repeatNull(int count) {
        reset(count);
        setNulls(0, count);
    }

    /** Makes all rows non-null, so that those that were null are 0. */
    public void zeroNulls() {
        hasNulls = false;
    }

    /** Becomes {@code rows} non-null rows whose words are those of an Arrow buffer, which must not be written. */
    public void borrow(ArrowBuf source, int first, int rows) {
        clear();
        words.borrow(source, first, rows);
        size = rows;
    }

    /** Lets this vector's words be codes in another's dictionary. Until the next reset, no value may be added. */
    public void shareDictionary(ColumnVector source) {
        if (type.isBytes()) {
            dictionary = source.dictionary;
        }
    }

    /** The dictionary to add values to. */
    public Dictionary ownDictionary() {
        if (dictionary != ownDictionary) {
            throw new IllegalStateException("the dictionary is shared");
        }
        return ownDictionary;
    }

    /** Drops the values that no row uses any more. */
    public void compactDictionary() {
        Dictionary old = ownDictionary();
        ownDictionary = new Dictionary(account);
        dictionary = ownDictionary;
        adoptValues(old, 0);
        old.free();
    }

    /** Orders two non-null values of one type. */
    public int compare(int row, ColumnVector other, int otherRow) {
        if (type.isBytes()) {
            return data().compare(start(row), length(row), other.data(), other.start(otherRow), other.length(otherRow));
        }
        long a = word(row);
        long b = other.word(otherRow);
        return type == DataType.FLOAT ? Long.compare(Floats.sortable(a), Floats.sortable(b)) : Long.compare(a, b);
    }

    /** Whether two values of one type are the same key. Null is the same as null. */
    public boolean same(int row, ColumnVector other, int otherRow) {
        if (isNull(row) != other.isNull(otherRow)) {
            return false;
        }
        long a = word(row);
        long b = other.word(otherRow);
        if (type.isBytes()) {
            return (a == b && dictionary == other.dictionary) || dictionary.same(a, other.dictionary, b);
        }
        return a == b || (type == DataType.FLOAT && Floats.sortable(a) == Floats.sortable(b));
    }

    /** Whether each of rows [from, to), at least one, is the {@link #same} as the one {@code distance} before it. */
    public boolean repeats(int from, int to, int distance) {
        if (!hasNulls && words.matches(from - distance, words, from, to - from)) {
            return true;
        }
        if (!hasNulls && type.isBytes() && isAscending(from - distance, to - distance) && isAscending(from, to)) {
            return dictionary.matches(word(from - distance), word(from), to - from);
        }
        for (int row = from; row < to; row++) {
            if (!same(row - distance, this, row)) {
                return false;
            }
        }
        return true;
    }

    /** A word that is equal for rows that are the {@link #same}. Not for anything stored. */
    public long digest(int row) {
        long word = word(row);
        if (type.isBytes()) {
            return dictionary.digest(word);
        }
        return type == DataType.FLOAT ? Floats.sortable(word) : word;
    }

    /** Whether rows [from, to), at least one, have codes that follow each other, and so values that lie end to end. */
    private boolean isAscending(int from, int to) {
        long shift = word(from) - from;
        if (word(from) == 0 || word(to - 1) != shift + to - 1) {
            return false;
        }
        long differences = 0;
        for (int row = from; row < to; row++) {
            differences |= word(row) ^ (shift + row);
        }
        return differences == 0;
    }

    private void copyRows(ColumnVector source, int[] rows, int from, int to, int start) {
        LongArray in = source.words;
        LongArray out = words;
        int shift = start - from;
        for (int i = from; i < to; i++) {
            out.set(shift + i, in.get(rows[i]));
        }
        if (source.hasNulls) {
            validity().gather(source.validity(), rows, from, to, start);
            // A filter often leaves no null, and then readers may take their faster ways.
            hasNulls = start > 0 || validity().countNulls(0, size) > 0;
        }
    }

    /** Turns the words from {@code start} on, which are codes in another dictionary, into codes in this vector's own. */
    private void adoptValues(Dictionary source, int start) {
        if (!type.isBytes() || start == size) {
            return;
        }
        Dictionary own = ownDictionary();
        if (isAscending(start, size)) {
            long first = own.addAll(source, word(start), size - start);
            for (int row = start; row < size; row++) {
                words.set(row, first + row - start);
            }
        } else if (source.size() <= (size - start) / 2) {
            adoptFewValues(source, start);
        } else if (source.longest() <= SHORT_VALUE_BYTES && !hasRuns(start)) {
            own.addEach(source, words, start, size);
        } else {
            long lastCode = 0;
            long lastCopy = 0;
            for (int row = start; row < size; row++) {
                if (word(row) != lastCode) {
                    lastCode = word(row);
                    lastCopy = own.add(source, lastCode);
                }
                words.set(row, lastCopy);
            }
        }
    }

    /** Whether many of the rows from {@code start} on have the word of the row before. */
    private boolean hasRuns(int start) {
        int repeats = 0;
        for (int row = start + 1; row < size; row++) {
            repeats += word(row) == word(row - 1) ? 1 : 0;
        }
        return repeats > (size - start) / 4;
    }

    /** Copies each value once, so that rows that shared a code still do. */
    private void adoptFewValues(Dictionary source, int start) {
        ownCodes = account.grow(ownCodes, source.size() + 1L);
        int[] codes = ownCodes;
        Arrays.fill(codes, 0, source.size() + 1, -1);
        int row = start;
        // Long runs of one code, as a series tag has, are filled at once.
        for (int runs = 0, end; row < size && runs <= SPARE_RUNS + (row - start) / LONG_RUN; row = end, runs++) {
            end = words.endOfRun(row, size);
            words.fill(row, end, ownCode(source, codes, row));
        }
        for (; row < size; row++) {
            words.set(row, ownCode(source, codes, row));
        }
    }

    private int ownCode(Dictionary source, int[] codes, int row) {
        int code = (int) word(row);
        if (codes[code] < 0) {
            codes[code] = (int) ownDictionary.add(source, code);
        }
        return codes[code];
    }
}
