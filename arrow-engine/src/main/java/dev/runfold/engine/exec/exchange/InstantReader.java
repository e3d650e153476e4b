package dev.runfold.engine.exec.exchange;

import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.exec.exchange.Fragment.RowsWork;
import dev.runfold.engine.exec.scan.ScanPlan;
import dev.runfold.engine.expr.SortKey;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Reads the rows of one time already sorted, in flat memory, where the rest of the order is of series tags. In append
 * mode one time can have any number of rows, so it is the series that are sorted, and read one after another.
 */
final class InstantReader {
    private final ScanPlan plan;
    private final RowsWork work;
    private final RowReader reader;
    private final Account account;
    /** The plan's series in their order; none if the time is all the order. Sorted when they are first needed. */
    private @Nullable SortedSeries series;

    private int next;
    private TimeRange instant = TimeRange.NONE;

    InstantReader(ScanPlan plan, RowsWork work, RowReader reader, Account account) {
        this.plan = plan;
        this.work = work;
        this.reader = reader;
        this.account = account;
    }

    /**
     * Whether this reader can give the order of a work whose first key is the time, within {@code maxBytes}. It would
     * gain nothing where a series has one row for each time.
     */
    static boolean serves(ScanPlan plan, RowsWork work, long maxBytes) {
        return !plan.measure().kind().replacesRows()
                && SortedSeries.bytes(plan, laterKeys(work).size()) <= maxBytes
                && laterKeys(work).stream().allMatch(key -> SortedSeries.isSeriesTag(key, plan, work.outputs()));
    }

    void begin(TimeRange time) {
        if (series == null && !laterKeys(work).isEmpty()) {
            series = new SortedSeries(plan, work.outputs(), laterKeys(work), account);
        }
        instant = time;
        next = 0;
        reader.begin(
                time,
                series == null || series.count() == 0 ? plan.series() : RoaringBitmap.bitmapOf(series.id(next++)));
    }

    /** As {@link RowReader#next}. */
    @Nullable
    Batch next() {
        Batch rows = reader.next();
        while (rows == null && series != null && next < series.count()) {
            reader.begin(instant, RoaringBitmap.bitmapOf(series.id(next++)));
            rows = reader.next();
        }
        return rows;
    }

    private static List<SortKey> laterKeys(RowsWork work) {
        return work.order().subList(1, work.order().size());
    }
}
