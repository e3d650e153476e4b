package dev.runfold.engine.storage.part;

import dev.runfold.engine.storage.codec.ChunkEncoder;
import dev.runfold.engine.storage.codec.PackedArray;
import dev.runfold.engine.storage.codec.TextPageEncoder;
import dev.runfold.engine.storage.codec.Words;
import dev.runfold.engine.storage.file.PagedOutput;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.KeyTable;
import dev.runfold.memory.LongArray;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Turns one column's values of a byte type into codes. A code from 0 up is a value in the part's dictionary, which is
 * read in place. A code ~n is the nth value in the column's compressed pages, which list values in the order of their rows.
 *
 * <p>Whether a dictionary helps shows only over many rows, so rows wait in a window. The window's new values join the
 * dictionary as soon as they have repeated enough. If it fills first, they go wherever they take less room.
 */
final class TextWriter {
    /** The code to add for nulls. */
    static final int NULL = Integer.MAX_VALUE;

    /** Events in the window, in place of a code. */
    private static final int END_OF_BLOCK = NULL - 1;

    private static final int END_OF_LONE_BLOCK = NULL - 2;
    private static final int END_OF_PACK = NULL - 3;

    /** About what a bound or a code takes in the file, and a value in a hash table. */
    private static final int NUMBER_BYTES = 2;

    private static final int ENTRY_BYTES = 24;

    /** A dictionary that halves text is better than pages that are smaller still, since scans then work by its codes. */
    private static final int USUAL_RATIO = 2;

    /** Long values often compress far better than that, so a dictionary that costs a row more has to shrink them more. */
    private static final int CHEAP_ROW_BYTES = 16;

    private static final int HIGH_RATIO = 32;
    private static final int MIN_COMPRESSED_BYTES = 4 << 10;

    /** After so many values with no repeat, a longer window is unlikely to find enough. */
    private static final int UNIQUE_VALUES = Batch.MAX_ROWS / 2;

    /** From this many values on, looking them up together is faster, since their cache misses overlap. */
    private static final int MIN_IN_BULK = 32;

    private final int windowBytes;
    private final WordWriter words;
    private final ChunkEncoder encoder;
    private final PagedOutput out;
    private final Account account;
    private final ColumnVector[] tuple = new ColumnVector[1];
    private final ColumnVector gathered;
    private final LongArray hashes;
    private int[] freshIds = {};
    private final KeyTable dictionary;
    private int longestValue;

    /** The window's values that the dictionary lacks. */
    private final KeyTable fresh;

    /** The values' ids in the order of the rows, without those that repeat the one before. */
    private final ColumnVector listed;

    /** In the high half an event, a dictionary code, or ~n for the nth listed value; in the low half a count of rows. */
    private final ColumnVector window;

    private long windowRows;
    private long windowText;

    /** What the window had once it was half full. Values repeat more as it goes on, so its second half tells what is to come. */
    private Totals atHalf = Totals.NONE;

    private record Totals(long freshBytes, long rows, long text) {
        static final Totals NONE = new Totals(0, 0, 0);
    }

    private @Nullable TextPageEncoder pages;
    private int pagedValues;
    private final Words pageEnds = new Words();
    private final Words pagePositions = new Words();
    private final Words pageWords = new Words();

    /** {@code windowBytes} bounds the window's memory, but for one block. */
    TextWriter(
            DataType type, int windowBytes, WordWriter words, ChunkEncoder encoder, PagedOutput out, Account account) {
        this.windowBytes = windowBytes;
        this.words = words;
        this.encoder = encoder;
        this.out = out;
        this.account = account;
        gathered = new ColumnVector(type, account);
        hashes = new LongArray(account);
        dictionary = new KeyTable(List.of(type), account);
        fresh = new KeyTable(List.of(type), account);
        listed = new ColumnVector(DataType.INT, account);
        window = new ColumnVector(DataType.INT, account);
    }

    /**
     * Fills {@code codes} with what to {@link #add} for the values of the first {@code count} of the {@code rows}, which are not
     * null and are overwritten. The codes hold until the block ends.
     */
    void code(ColumnVector source, int[] rows, int count, int[] codes) {
        if (count >= MIN_IN_BULK) {
            codeInBulk(source, rows, count, codes);
            return;
        }
        tuple[0] = source;
        for (int nth = 0; nth < count; nth++) {
            int code = dictionary.size() == 0 ? -1 : dictionary.find(tuple, rows[nth]);
            codes[nth] = code >= 0 ? code : ~fresh.intern(tuple, rows[nth]);
        }
    }

    /** Adds rows of one value, which has {@code length} bytes. */
    void add(int code, int rows, int length) {
        if (code < 0 && (listed.size() == 0 || listed.word(listed.size() - 1) != ~code)) {
            listed.append(~code);
        }
        window.append((long) (code < 0 ? ~(listed.size() - 1) : code) << 32 | rows);
        if (code != NULL) {
            longestValue = Math.max(longestValue, length);
            windowRows += rows;
            windowText += (long) rows * (length + NUMBER_BYTES);
        }
    }

    void endBlock(boolean alone) throws IOException {
        window.append((long) (alone ? END_OF_LONE_BLOCK : END_OF_BLOCK) << 32);
        long memory = memory(fresh) + (long) Long.BYTES * (window.size() + listed.size());
        if (memory >= windowBytes / 2 && memory < windowBytes && atHalf.rows() == 0) {
            atHalf = new Totals(freshBytes(), windowRows, windowText);
        }
        if (dictionaryHelpsSince(Totals.NONE)
                || memory >= windowBytes
                || (fresh.size() >= UNIQUE_VALUES && fresh.size() == windowRows)) {
            endWindow();
        }
    }

    void endPack() {
        window.append((long) END_OF_PACK << 32);
    }

    /** Gives the window's values their place, and passes its rows on. */
    void endWindow() throws IOException {
        int firstPaged = pagedValues;
        int firstCode = dictionary.size();
        boolean paged = freshBytes() >= MIN_COMPRESSED_BYTES
                && !dictionaryHelpsSince(Totals.NONE)
                && !(atHalf.rows() < windowRows && dictionaryHelpsSince(atHalf))
                && writePagesIfSmaller();
        for (int id = 0; id < fresh.size() && !paged; id++) {
            dictionary.intern(fresh.keys(), id);
        }
        for (int at = 0; at < window.size(); at++) {
            at = passRows(at, paged, paged ? -firstPaged : firstCode);
            if (at < window.size() && window.word(at) >> 32 == END_OF_PACK) {
                words.endPack();
            } else if (at < window.size()) {
                words.endBlock(window.word(at) >> 32 == END_OF_LONE_BLOCK);
            }
        }
        if (fresh.size() > 0) {
            fresh.clear();
            listed.clear();
        }
        window.clear();
        windowRows = 0;
        windowText = 0;
        atHalf = Totals.NONE;
    }

    long dictionaryBytes() {
        return memory(dictionary);
    }

    int longestValue() {
        return longestValue;
    }

    /** Writes the dictionary, and adds the arrays that {@link TextValues} reads to the column's section. */
    void finish(Words section) throws IOException {
        ColumnVector values = dictionary.keys()[0];
        Words bounds = new Words();
        bounds.add(out.position());
        for (int code = 0; code < values.size(); code++) {
            out.write(values.bytes(code));
            bounds.add(out.position());
        }
        out.write(new byte[-out.position() & (Long.BYTES - 1)]);
        for (Words array : List.of(bounds, pageEnds, pagePositions, pageWords)) {
            PackedArray.encode(array, PackedArray.Content.INTEGERS, section);
        }
    }

    private void codeInBulk(ColumnVector source, int[] rows, int count, int[] codes) {
        tuple[0] = gathered;
        hashes.reset(count);
        gathered.gather(source, rows, 0, count);
        if (dictionary.size() == 0) {
            Arrays.fill(codes, 0, count, -1);
        } else {
            dictionary.findAll(tuple, count, hashes, codes);
        }
        int missing = 0;
        for (int nth = 0; nth < count; nth++) {
            rows[missing] = rows[nth];
            missing += codes[nth] >>> 31;
        }
        freshIds = account.grow(freshIds, missing);
        gathered.gather(source, rows, 0, missing);
        fresh.internShuffled(tuple, missing, hashes, freshIds);
        for (int nth = 0, next = 0; next < missing; nth++) {
            codes[nth] = codes[nth] >= 0 ? codes[nth] : ~freshIds[next++];
        }
    }

    /** Passes on the window's rows from {@code from} on, and returns where the next event is. A new value's word is moved by {@code shift}. */
    private int passRows(int from, boolean paged, int shift) {
        ColumnVector block = words.block();
        int end = from;
        int rows = 0;
        // An entry with no rows is an event, and ends the loop.
        for (; end < window.size() && (int) window.word(end) > 0; end++) {
            rows += (int) window.word(end);
        }
        for (int at = from, row = block.extend(rows), next; at < end; at++, row = next) {
            int code = (int) (window.word(at) >> 32);
            next = row + (int) window.word(at);
            if (code == NULL) {
                block.setNulls(row, next);
            } else {
                block.words().fill(row, next, code >= 0 ? code : shift + (paged ? code : listed.word(~code)));
            }
        }
        return end;
    }

    private boolean dictionaryHelpsSince(Totals before) {
        long added = freshBytes() - before.freshBytes();
        boolean isCheap = added <= CHEAP_ROW_BYTES * (windowRows - before.rows());
        return added * (isCheap ? USUAL_RATIO : HIGH_RATIO) <= windowText - before.text();
    }

    /** What the window's new values would add to the dictionary. */
    private long freshBytes() {
        return fresh.keys()[0].dataSize() + (long) NUMBER_BYTES * fresh.size();
    }

    private static long memory(KeyTable table) {
        return table.keys()[0].dataSize() + (long) ENTRY_BYTES * table.size();
    }

    /** Writes the listed values as pages, unless that takes more room than the dictionary and its wider codes. */
    private boolean writePagesIfSmaller() throws IOException {
        if (!TextPageEncoder.isAvailable()) {
            return false;
        }
        if (pages == null) {
            pages = new TextPageEncoder(account);
        }
        long maxWords =
                (freshBytes() + (fresh.size() < listed.size() ? (long) NUMBER_BYTES * listed.size() : 0)) / Long.BYTES;
        Words encoded = new Words();
        Words ends = new Words();
        for (int nth = 0; nth < listed.size(); nth++) {
            if (pages.add(fresh.keys()[0], (int) listed.word(nth)) || nth == listed.size() - 1) {
                pages.finish(encoder, encoded);
                ends.add((nth + 1L) << 32 | encoded.size());
                if (encoded.size() > maxWords) {
                    return false;
                }
            }
        }
        for (int page = 0, start = 0; page < ends.size(); start = (int) ends.array()[page++]) {
            pageEnds.add(pagedValues + (ends.array()[page] >> 32));
            pagePositions.add(out.position() / Long.BYTES + start);
            pageWords.add((int) ends.array()[page] - start);
        }
        out.write(encoded.array(), encoded.size());
        pagedValues += listed.size();
        return true;
    }
}
