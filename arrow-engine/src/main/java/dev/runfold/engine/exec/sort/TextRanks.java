package dev.runfold.engine.exec.sort;

import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.KeyTable;
import dev.runfold.memory.LongArray;
import java.util.List;
import java.util.function.Function;

/** Ranks the values of a first key that is text with few values, so that the rows can be sorted by small integers. */
final class TextRanks {
    static final int MIN_ROWS = 1 << 13;

    private static final int MAX_VALUES = 1 << 16;
    private static final int ROWS_PER_VALUE = 4;
    private static final int STEP_ROWS = 1024;
    /** The table, its growth and the arrays by value, but not the text. */
    private static final int BYTES_PER_VALUE = 80;

    private TextRanks() {}

    /**
     * Fills {@code ranks} with each row's, and counts the values; 0 if they are too many. Rows with one value also get one code, which
     * spares all later steps copying and comparing it.
     *
     * @param sorter gives the order of a batch of values
     */
    static int find(ColumnVector key, int rows, Function<Batch, int[]> sorter, LongArray ranks, Account account) {
        KeyTable table = new KeyTable(List.of(key.type()), account);
        ColumnVector[] step = {new ColumnVector(key.type(), account)};
        LongArray hashes = new LongArray(account, STEP_ROWS);
        int[] ids = account.grow(new int[0], STEP_ROWS);
        long[] codeOfId = {};
        long bytesPerValue = BYTES_PER_VALUE + 2L * key.dictionary().longest();
        for (int from = 0, known = 0; from < rows; from += STEP_ROWS) {
            if (known > Math.min(MAX_VALUES, rows / ROWS_PER_VALUE)
                    || !account.canSpare((known + STEP_ROWS) * bytesPerValue)) {
                return 0;
            }
            int count = Math.min(STEP_ROWS, rows - from);
            for (int nth = 0; nth < count; nth++) {
                ids[nth] = from + nth;
            }
            step[0].gather(key, ids, 0, count);
            table.internShuffled(step, count, hashes, ids);
            codeOfId = account.grow(codeOfId, table.size());
            for (int nth = 0; nth < count; nth++) {
                ranks.set(from + nth, ids[nth]);
                if (ids[nth] == known) {
                    codeOfId[known++] = key.word(from + nth);
                }
            }
        }
        int[] inOrder = sorter.apply(new Batch(table.keys(), table.size()));
        int[] rankOfId = account.grow(new int[0], table.size());
        for (int rank = 0; rank < table.size(); rank++) {
            rankOfId[inOrder[rank]] = rank;
        }
        replaceIds(key, rows, codeOfId, rankOfId, ranks);
        return table.size();
    }

    private static void replaceIds(ColumnVector key, int rows, long[] codeOfId, int[] rankOfId, LongArray ranks) {
        LongArray codes = key.words();
        for (int row = 0; row < rows; row++) {
            int id = (int) ranks.get(row);
            codes.set(row, codeOfId[id]);
            ranks.set(row, rankOfId[id]);
        }
    }
}
