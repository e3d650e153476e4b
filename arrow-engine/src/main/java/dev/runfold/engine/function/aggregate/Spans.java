package dev.runfold.engine.function.aggregate;

import dev.runfold.memory.Account;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Some rows cut into spans, each of which goes to one group. Reused. Hot loops fill and read the fields directly. */
public final class Spans {
    private final Account account;

    public int count;

    /** Whether every span is one row, so that {@link #ends} is not filled. */
    public boolean byRow;

    public int[] groups = {};
    public int[] ends = {};

    /** The same rows and groups by row, if so many spans are single rows that this is faster. */
    private @Nullable Spans singleRows;

    public Spans(Account account) {
        this.account = account;
    }

    /** Makes each of {@code rows} rows a span, and returns the groups to fill in. */
    public int[] ofRows(int rows) {
        groups = account.grow(groups, rows);
        singleRows = null;
        byRow = true;
        count = rows;
        return groups;
    }

    /** Makes all rows one span. */
    public void ofOne(int group, int rows) {
        begin(1);
        add(group, rows);
    }

    /** Starts over, with room for this many spans. */
    public void begin(int most) {
        groups = account.grow(groups, most);
        ends = account.grow(ends, most);
        singleRows = null;
        byRow = false;
        count = 0;
    }

    public void add(int group, int end) {
        groups[count] = group;
        ends[count++] = end;
    }

    /** Drops the empty ones among the spans from {@code first} on, the first of which starts at row {@code from}. */
    public void dropEmpty(int first, int from) {
        int kept = first;
        for (int span = first, start = from; span < count; span++) {
            int end = ends[span];
            groups[kept] = groups[span];
            ends[kept] = end;
            kept += (start - end) >>> 31;
            start = end;
        }
        count = kept;
    }

    /** If most spans are single rows, fills {@code spare} for {@link #fastest}. All spans must have their groups. */
    public void offerRows(Spans spare) {
        if (count <= ends[count - 1] / 2) {
            return;
        }
        int[] ofRow = spare.ofRows(ends[count - 1]);
        for (int span = 0, from = 0; span < count; from = ends[span++]) {
            ofRow[from] = groups[span];
            if (ends[span] > from + 1) {
                Arrays.fill(ofRow, from, ends[span], groups[span]);
            }
        }
        singleRows = spare;
    }

    /** These spans, or the same by row. Only for a fold that gives the same bits either way, unlike a float sum. */
    public Spans fastest() {
        return singleRows == null ? this : singleRows;
    }

    public boolean haveOneGroup() {
        int span = 1;
        while (span < count && groups[span] == groups[0]) {
            span++;
        }
        return span == count;
    }

    public int end(int span) {
        return byRow ? span + 1 : ends[span];
    }

    /** The span after the one that ends at row {@code end}, which is {@code from} or a later one. */
    public int after(int end, int from) {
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
