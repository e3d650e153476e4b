package dev.runfold.engine.exec.exchange;

import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.exec.Profile;
import dev.runfold.engine.exec.exchange.Fragment.RowsWork;
import dev.runfold.engine.exec.scan.BlockList;
import dev.runfold.engine.exec.scan.ScanPlan;
import dev.runfold.engine.exec.scan.Scanner;
import dev.runfold.engine.exec.sort.GroupedTopN;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.SortKey;
import dev.runfold.engine.storage.part.Statistic;
import dev.runfold.memory.Account;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Tells by their headers which blocks have no row among the first k by a stored column. The best values of k blocks are those of k
 * rows, so a first pass over the headers finds a bound.
 */
final class TopBlocks {
    /** With fewer points than this for each row that is wanted, most blocks would have to be read anyway. */
    private static final int MIN_POINTS_PER_ROW = 64;

    private static final int MAX_ROWS = 1 << 14;

    private final RoaringBitmap series;
    private final int column;
    private final SortKey key;
    private final GroupedTopN least;
    private final Account account;
    /** By place in the list, the sort's prefix of the block's best row. */
    private long[] bests = {};

    private long bound = Long.MAX_VALUE;

    private TopBlocks(ScanPlan plan, int column, SortKey key, int rows, Account account) {
        this.column = column;
        this.key = key;
        this.account = account;
        series = plan.series();
        least = new GroupedTopN(rows, account);
    }

    /** Null if headers cannot help. A filter that can fail must see the same rows in any case. */
    static @Nullable TopBlocks of(ScanPlan plan, RowsWork work, Account account) {
        SortKey key = work.order().get(0);
        Expr value = work.outputs().get(((Expr.ColumnRef) key.expr()).index());
        return value instanceof Expr.ColumnRef stored
                        && !value.type().isBytes()
                        && plan.seriesTag(value) < 0
                        && plan.fallibleTerms().isEmpty()
                        && work.limit() > 0
                        && work.limit() <= Math.min(MAX_ROWS, plan.estimatedPoints() / MIN_POINTS_PER_ROW)
                ? new TopBlocks(plan, stored.index(), key, (int) work.limit(), account)
                : null;
    }

    /** Finds the bound. It counts only blocks of which all rows are live and pass the filter. */
    void survey(Scanner scanner, TimeRange times) {
        least.resize(0);
        least.resize(1);
        scanner.begin(times, series);
        while (scanner.nextBlocks()) {
            BlockList list = scanner.list();
            read(list);
            for (int at = 0; at < list.count(); at++) {
                if (list.isWhole(at)) {
                    least.offer(0, bests[at]);
                }
            }
        }
        bound = least.bound(0);
        // Discards this pass's counts, since the blocks are counted again when they are read.
        scanner.report(new Profile());
    }

    /** Takes the headers of the scanner's next list. */
    void read(BlockList list) {
        bests = account.grow(bests, list.count());
        list.read(column, key.descending() ? Statistic.MAX : Statistic.MIN, 0, list.count(), bests);
        long[] nulls = list.read(column, Statistic.NULLS);
        for (int at = 0; at < list.count(); at++) {
            if (nulls[at] > 0 && key.nullsFirst()) {
                bests[at] = Long.MIN_VALUE;
            } else if (nulls[at] == list.rows(at)) {
                bests[at] = Long.MAX_VALUE;
            } else if (key.descending()) {
                bests[at] = ~bests[at];
            }
        }
    }

    boolean rulesOut(int at) {
        return bests[at] > bound;
    }
}
