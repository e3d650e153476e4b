package dev.runfold.memory;

import java.util.Arrays;

/**
 * Cuts rows into runs with the same words in some columns, as the points of one series have, if those runs are long. Rows of
 * different runs may still be equal. Reused.
 */
public final class LongRuns {
    private static final int MIN_ROWS_PER_RUN = 16;
    /** How many short runs are tolerated before the average length of runs counts. */
    private static final int SPARE_RUNS = 8;

    private final Account account;
    private int[] starts = {};
    /** Where each column's current run ends. */
    private int[] reached = {};

    private int count;

    public LongRuns(Account account) {
        this.account = account;
    }

    /** Looks at rows [from, to) of the first columns. False, which is soon found, if their runs are short. */
    public boolean find(ColumnVector[] columns, int columnCount, int from, int to) {
        if (to - from < MIN_ROWS_PER_RUN * SPARE_RUNS) {
            return false;
        }
        reached = account.grow(reached, columnCount);
        Arrays.fill(reached, from);
        count = 0;
        for (int row = from; row < to; ) {
            if (count > SPARE_RUNS + (row - from) / MIN_ROWS_PER_RUN) {
                return false;
            }
            starts = account.grow(starts, count + 2L);
            starts[count++] = row;
            int end = to;
            for (int column = 0; column < columnCount; column++) {
                if (reached[column] == row) {
                    reached[column] = endOfRun(columns[column], row, to);
                }
                end = Math.min(end, reached[column]);
            }
            row = end;
        }
        starts[count] = to;
        return true;
    }

    public int count() {
        return count;
    }

    /** The first row of each run, and then the end. */
    public int[] starts() {
        return starts;
    }

    private static int endOfRun(ColumnVector values, int from, int to) {
        int end = values.words().endOfRun(from, to);
        for (int row = from + 1; values.word(from) == 0 && values.hasNulls() && row < end; row++) {
            if (values.isNull(row) != values.isNull(from)) {
                return row;
            }
        }
        return end;
    }
}
