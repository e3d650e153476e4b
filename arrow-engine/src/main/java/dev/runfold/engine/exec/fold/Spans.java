package dev.runfold.engine.exec.fold;

import dev.runfold.memory.Account;

/** Some rows cut into spans, each of which goes to one cell: one group in one bucket. Reused. */
public final class Spans {
    private final Account account;

    int count;

    /** Whether every span is one row, so that {@link #ends} is not filled. */
    boolean byRow;

    int[] cells = {};
    int[] ends = {};

    public Spans(Account account) {
        this.account = account;
    }

    /** Makes each of {@code rows} rows a span, and returns the cells to fill in. */
    public int[] ofRows(int rows) {
        cells = account.grow(cells, rows);
        byRow = true;
        count = rows;
        return cells;
    }

    /** Makes all rows one span. */
    public void ofOne(int cell, int rows) {
        begin(1);
        add(cell, rows);
    }

    /** Starts over, with room for this many spans. */
    void begin(int most) {
        cells = account.grow(cells, most);
        ends = account.grow(ends, most);
        byRow = false;
        count = 0;
    }

    void add(int cell, int end) {
        cells[count] = cell;
        ends[count++] = end;
    }

    int end(int span) {
        return byRow ? span + 1 : ends[span];
    }

    /** The span after the one that ends at row {@code end}, which is {@code from} or a later one. */
    int after(int end, int from) {
        if (byRow) {
            return end;
        }
        if (ends[count - 1] == end) {
            return count;
        }
        int span = from;
        while (ends[span] < end) {
            span++;
        }
        return span + 1;
    }
}
