package dev.runfold.engine.storage.part;

import dev.runfold.engine.storage.codec.PackedArray;
import dev.runfold.engine.storage.codec.TextPageDecoder;
import dev.runfold.engine.storage.file.PagedInput;
import dev.runfold.memory.Account;
import dev.runfold.memory.ByteArray;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.Dictionary;
import dev.runfold.memory.IntArray;
import dev.runfold.memory.LongArray;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Objects;
import java.util.zip.DataFormatException;
import org.jspecify.annotations.Nullable;

/** The values behind one column's codes in a part, as {@link TextWriter} numbers them. Immutable. */
final class TextValues {
    private final PagedInput input;
    private final PackedArray bounds;

    /** Null in a part of format version 2. */
    private final @Nullable Pages pages;

    /** For each page: the number of values up to its end, and its position and length in words. */
    private record Pages(PackedArray ends, PackedArray positions, PackedArray words) {}

    /** One page, decompressed. It is empty at first, and is reused. */
    static final class Page {
        private final ByteArray bytes;
        private final IntArray bounds;
        private int first;
        private int end;

        Page(Account account) {
            bytes = new ByteArray(account);
            bounds = new IntArray(account);
        }

        void clear() {
            end = 0;
        }

        boolean has(int value) {
            return value >= first && value < end;
        }

        /** Copies a value to the vector's dictionary, and returns its code there. */
        long copy(int value, ColumnVector out) {
            int start = bounds.get(value - first);
            return out.ownDictionary().add(bytes, start, bounds.get(value - first + 1) - start);
        }
    }

    TextValues(PagedInput input, ArrayReader arrays) {
        this.input = input;
        bounds = arrays.next();
        pages = arrays.isVersion2() ? null : new Pages(arrays.next(), arrays.next(), arrays.next());
    }

    int dictionarySize() {
        return Math.max(0, bounds.size() - 1);
    }

    long pagedValues() {
        return pages == null || pages.ends().size() == 0
                ? 0
                : pages.ends().get(pages.ends().size() - 1);
    }

    /** Reads the first byte of each value of the dictionary that is named, so that their cache misses overlap. */
    long fetch(int[] codes, int count) {
        long sum = 0;
        for (int i = 0; i < count; i++) {
            sum += bounds.get(Math.max(0, codes[i]));
        }
        ByteBuffer buffer = input.buffer();
        for (int i = 0; i < count; i++) {
            sum += buffer.get((int) bounds.get(Math.max(0, codes[i])));
        }
        return sum;
    }

    /** Copies a value of the part's dictionary to the vector's, and returns its code there. */
    long copy(int code, ColumnVector out) {
        int start = (int) bounds.get(code);
        int end = (int) bounds.get(code + 1);
        input.check(start, end);
        long copy = out.ownDictionary().allocate(end - start);
        out.data().set(out.dictionary().start(copy), input.buffer(), start, end - start);
        return copy;
    }

    /** Makes {@code out} the values of {@code count} codes of the dictionary from {@code first} on, which lie end to end. */
    void copyAll(int first, int count, ColumnVector out) {
        LongArray words = out.reset(count);
        Dictionary values = out.ownDictionary();
        int start = (int) bounds.get(first);
        int end = start;
        for (int nth = 0; nth < count; nth++) {
            int next = (int) bounds.get(first + nth + 1);
            words.set(nth, values.allocate(next - end));
            end = next;
        }
        input.check(start, end);
        values.data().set(0, input.buffer(), start, end - start);
    }

    /** Decompresses the page that has a value, and returns its stored bytes. */
    int load(int value, TextPageDecoder decoder, Page page) {
        Pages all = Objects.requireNonNull(pages);
        int number = all.ends().firstAtLeast(value + 1L, 0, all.ends().size());
        int first = number == 0 ? 0 : (int) all.ends().get(number - 1);
        int end = (int) all.ends().get(number);
        int start = (int) all.positions().get(number) * Long.BYTES;
        int length = (int) all.words().get(number) * Long.BYTES;
        input.check(start, start + length);
        page.clear();
        try {
            decoder.decode(
                    input.buffer().slice(start, length).order(ByteOrder.LITTLE_ENDIAN),
                    end - first,
                    page.bytes,
                    page.bounds);
        } catch (DataFormatException e) {
            throw input.damaged("the compressed text", start, String.valueOf(e.getMessage()));
        }
        page.first = first;
        page.end = end;
        return length;
    }
}
