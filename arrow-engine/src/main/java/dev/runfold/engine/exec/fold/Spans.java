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
        reserve(rows);
        byRow = true;
        count = rows;
        return cells;
    }

    /** Makes all rows one span. */
    public void ofOne(int cell, int rows) {
        reserve(1);
        byRow = false;
        count = 1;
        cells[0] = cell;
        ends[0] = rows;
    }

    void reserve(int spans) {
        if (spans > ends.length) {
            cells = account.grow(cells, spans);
            ends = account.grow(ends, spans);
        }
    }

    int end(int span) {
        return byRow ? span + 1 : ends[span];
    }
}
