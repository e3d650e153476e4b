package dev.runfold.engine.exec.exchange;

import com.google.common.collect.Lists;
import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.exchange.Fragment.RowsWork;
import dev.runfold.engine.exec.scan.ScanPlan;
import dev.runfold.engine.exec.sort.SortBuffer;
import dev.runfold.engine.exec.window.TopCandidates;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.SortKey;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * A shard's raw rows in an order that starts with series tags. It sorts the series, and reads a few at a time. Points are stored
 * by time, so if the time is the rest of the order, a series' rows are found to be in order already.
 */
final class SeriesProducer implements FrameProducer {
    private static final String CONSUMER = "the sort of a shard";
    private static final int MAX_STEP_ROWS = 4096;
    private static final int BYTES_PER_STEP_ROW = 256;

    /** With fewer points in a series, sorting the series costs as much as sorting the rows. */
    private static final int MIN_SERIES_POINTS = 8;

    private final ScanPlan plan;
    private final RowsWork work;
    private final QueryContext context;
    private final Account account;
    private final RowReader reader;
    private final SortBuffer byAllKeys;

    /** For series that agree on the leading keys. */
    private final SortBuffer byLaterKeys;

    private final int frameRows;
    private final long stepSeries;
    private SortBuffer buffer;
    private @Nullable SortedSeries series;
    private int next;
    private long wanted;

    SeriesProducer(
            ScanPlan plan,
            RowsWork work,
            @Nullable TopCandidates candidates,
            MemoryShare share,
            QueryContext context,
            Runnable checkpoint) {
        this.plan = plan;
        this.work = work;
        this.context = context;
        account = context.budget().account(CONSUMER);
        reader = new RowReader(
                plan, work.outputs(), candidates, account, context.tuning().simd(), checkpoint);
        List<SortKey> order = work.order();
        Function<List<SortKey>, SortBuffer> buffers = keys -> new SortBuffer(
                Lists.transform(work.outputs(), Expr::type),
                keys,
                work.limit(),
                share.spillBytes(),
                CONSUMER,
                context,
                checkpoint);
        byAllKeys = buffers.apply(order);
        byLaterKeys =
                buffers.apply(order.subList(Math.min(tagKeys(plan, work).size(), order.size() - 1), order.size()));
        buffer = byAllKeys;
        frameRows = share.frameRows(work.outputs().size());
        stepSeries = stepRows(share) * plan.seriesCount() / Math.max(1, plan.estimatedPoints());
        wanted = work.limit();
    }

    static boolean serves(ScanPlan plan, RowsWork work, MemoryShare share) {
        int keys = tagKeys(plan, work).size();
        return keys > 0
                && !plan.looksUpRows()
                && plan.estimatedPoints() >= Math.max(stepRows(share), (long) MIN_SERIES_POINTS * plan.seriesCount())
                && SortedSeries.bytes(plan, keys) <= share.bytes() / 2;
    }

    @Override
    public boolean produce(Frame out) {
        if (series == null) {
            series = new SortedSeries(plan, work.outputs(), tagKeys(plan, work), account);
        }
        Batch frame = out.rows();
        while (wanted > 0 && !buffer.take(frame, (int) Math.min(wanted, frameRows))) {
            if (next == series.count()) {
                return false;
            }
            step(series);
        }
        wanted -= frame.rows();
        return frame.rows() > 0;
    }

    @Override
    public void close() {
        byAllKeys.close();
        byLaterKeys.close();
        account.close();
    }

    private void step(SortedSeries sorted) {
        int first = next;
        RoaringBitmap ids = new RoaringBitmap();
        do {
            ids.add(sorted.id(next++));
        } while (next < sorted.count() && (next - first < stepSeries || sorted.tie(next - 1, next)));
        SortBuffer suitable = sorted.tie(first, next - 1) ? byLaterKeys : byAllKeys;
        if (suitable != buffer) {
            buffer.close();
            buffer = suitable;
        }
        buffer.clear();
        reader.begin(plan.range(), ids);
        for (Batch rows = reader.next(); rows != null; rows = reader.next()) {
            buffer.add(rows, 0, rows.rows());
        }
        reader.scanner().report(context.profile());
        buffer.sort();
    }

    private static long stepRows(MemoryShare share) {
        return Math.max(1, Math.min(MAX_STEP_ROWS, share.spillBytes() / BYTES_PER_STEP_ROW));
    }

    private static List<SortKey> tagKeys(ScanPlan plan, RowsWork work) {
        return work.order().stream()
                .takeWhile(key -> SortedSeries.isSeriesTag(key, plan, work.outputs()))
                .toList();
    }
}
