package dev.runfold.engine.exec.window;

import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.RowStream;
import dev.runfold.engine.expr.Buckets;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.plan.logical.GapFill;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Adds the rows of empty buckets to groups that come one after another, each in the order of its buckets. It first reads all
 * rows, to find the ends that the range leaves open and to refuse too large a fill before it makes a row.
 */
public final class GapFiller implements RowStream {
    static final String CONSUMER = "the gap fill";

    private final PagedRows pages;
    private final PagedRows.Cursor cursor;
    private final PagedRows.Cursor ahead;
    private final Buckets buckets;
    private final TimeRange range;
    private final int time;
    private final boolean[] isKey;
    private final Batch out;
    private final int[] sources;
    private final long[] starts;
    private final boolean[] added;
    private boolean surveyed;
    private long first = Long.MAX_VALUE;
    private long last = Long.MIN_VALUE;

    /** The next row of the input, and the bucket that its group has come to. */
    private long position;

    private long ordinal;

    /** Whether the row before {@link #position} is its group's last, and buckets after it are still to come. */
    private boolean trailing;

    /** {@code range} has the times that the fill's bounds let through. */
    public GapFiller(RowStream input, GapFill fill, TimeRange range, QueryContext context) {
        this.range = range;
        List<DataType> types = fill.types();
        int[] keys = WindowColumns.indexes(fill.keys());
        pages = new PagedRows(input, types, keys, new int[0], context.operatorShare(), CONSUMER, context);
        cursor = pages.cursor();
        ahead = pages.cursor();
        buckets = Objects.requireNonNull(Buckets.of((Expr.Call) fill.bucket()));
        time = fill.time().index();
        isKey = new boolean[types.size()];
        Arrays.stream(keys).forEach(key -> isKey[key] = true);
        Account account = context.budget().account(CONSUMER);
        out = Batch.empty(types, account);
        sources = account.grow(new int[0], pages.pageRows());
        starts = account.grow(new long[0], pages.pageRows());
        added = account.grow(new boolean[0], pages.pageRows());
    }

    @Override
    public @Nullable Batch next() {
        if (!surveyed) {
            survey();
            surveyed = true;
            ordinal = first;
        }
        while (trailing || pages.has(position)) {
            int count = list();
            if (count > 0) {
                return write(count);
            }
        }
        pages.close();
        return null;
    }

    private void survey() {
        long groups = 0;
        long rows = 0;
        long earliest = Long.MAX_VALUE;
        long latest = Long.MIN_VALUE;
        for (; pages.has(rows); rows++) {
            int row = cursor.seek(rows);
            ColumnVector times = cursor.batch().column(time);
            groups += cursor.marks().get(row) == PagedRows.STARTS_PARTITION ? 1 : 0;
            if (!times.isNull(row)) {
                earliest = Math.min(earliest, times.word(row));
                latest = Math.max(latest, times.word(row));
            }
        }
        if (earliest > latest) {
            return;
        }
        FilledBuckets filled = FilledBuckets.of(buckets, range, new TimeRange(earliest, latest), groups, rows);
        first = filled.first();
        last = filled.last();
    }

    /** Lists the next rows that come from one page, each as a row of it or an empty bucket of that row's group. */
    private int list() {
        int count = 0;
        int row = cursor.seek(trailing ? position - 1 : position);
        ColumnVector times = cursor.batch().column(time);
        while (count < pages.pageRows() && row < cursor.batch().rows()) {
            boolean due = Long.compareUnsigned(ordinal - first, last - first) <= 0 && first <= last;
            long start = due ? buckets.start(ordinal) : 0;
            if (due && (trailing || times.isNull(row) || start < times.word(row))) {
                // A day that a zone left out has no time in it, and gets no row.
                if (buckets.last(ordinal++) >= start) {
                    sources[count] = row;
                    starts[count] = start;
                    added[count++] = true;
                }
            } else if (trailing) {
                trailing = false;
                ordinal = first;
                row++;
            } else {
                ordinal = due ? buckets.ordinal(times.word(row)) + 1 : ordinal;
                sources[count] = row;
                added[count++] = false;
                trailing = endsGroup(row);
                position++;
                row += trailing ? 0 : 1;
            }
        }
        return count;
    }

    private boolean endsGroup(int row) {
        if (row + 1 < cursor.batch().rows()) {
            return cursor.marks().get(row + 1) == PagedRows.STARTS_PARTITION;
        } else if (!pages.has(position + 1)) {
            return true;
        }
        int next = ahead.seek(position + 1);
        return ahead.marks().get(next) == PagedRows.STARTS_PARTITION;
    }

    private Batch write(int count) {
        out.clear();
        out.append(cursor.batch(), sources, 0, count);
        for (int column = 0; column < isKey.length; column++) {
            ColumnVector values = out.column(column);
            for (int row = 0; row < count && !isKey[column]; row++) {
                if (added[row] && column == time) {
                    values.set(row, starts[row]);
                } else if (added[row]) {
                    values.setNull(row);
                }
            }
        }
        return out;
    }
}
