package dev.runfold.engine.exec.scan;

import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Selector;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.engine.storage.part.ColumnHeaders;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.DataType;
import org.jspecify.annotations.Nullable;

/** One AND term of a row filter, which a block's header can often decide. */
final class FilterTerm {
    private static final long INFINITY = Double.doubleToRawLongBits(Double.POSITIVE_INFINITY);

    private final boolean safe;
    private final int[] columns;
    private final Selector selector;
    private final Kernels kernels;

    /** The words that pass, if the term compares a bare column with a value. */
    private final @Nullable TimeRange range;

    /** By place in the list: whether the block's header leaves open which of its rows pass. */
    private final boolean[] undecided;

    private final int[] passing;

    FilterTerm(Expr term, boolean safe, int capacity, Account account, Kernels kernels) {
        this.safe = safe;
        this.kernels = kernels;
        columns = term.columns().stream().toArray();
        selector = Selector.of(term, account);
        Comparison comparison = Comparison.of(term);
        range = comparison == null ? null : comparison.range();
        undecided = account.grow(new boolean[0], capacity);
        passing = account.grow(new int[0], capacity);
    }

    /** Lists the blocks in which a row may pass, going by their headers, and counts them. */
    int judge(BlockRun run, int[] places) {
        BlockList list = run.list();
        return range != null && list.seriesTag(columns[0]) < 0
                ? judgeByRange(list, range, places)
                : judgeConstants(run, places);
    }

    /** Follows the list, which has kept only the blocks at {@code kept[0..count)}. */
    void keep(int[] kept, int count) {
        for (int at = 0; at < count; at++) {
            undecided[at] = undecided[kept[at]];
        }
    }

    boolean isUndecided(BlockRun run) {
        for (int nth = 0; nth < run.blocks(); nth++) {
            if (undecided[run.place(nth)]) {
                return true;
            }
        }
        return false;
    }

    /** Lists which of the selected rows pass, and counts them. */
    int select(BlockRun run, int[] rows) {
        Batch batch = run.load(columns);
        if (range == null || batch.column(columns[0]).hasNulls()) {
            return selector.select(batch, rows);
        }
        long[] words = batch.column(columns[0]).words();
        boolean floats = batch.column(columns[0]).type() == DataType.FLOAT;
        if (range.isEmpty() || (floats && isBoundByNan(range))) {
            return selector.select(batch, rows);
        }
        int found = 0;
        for (int from = 0; from < batch.rows(); from += Long.SIZE) {
            int count = Math.min(Long.SIZE, batch.rows() - from);
            long passed = floats
                    ? kernels.floatsWithin(words, from, count, range.first(), range.last())
                    : kernels.within(words, from, count, range.first(), range.last());
            found = Kernels.listBits(passed, from, rows, found);
        }
        return found;
    }

    private static boolean isBoundByNan(TimeRange range) {
        return range.first() > INFINITY + 1 || (range.last() > INFINITY && range.last() < Long.MAX_VALUE);
    }

    private int judgeByRange(BlockList list, TimeRange wanted, int[] places) {
        int kept = 0;
        for (int at = 0; at < list.count(); at++) {
            ColumnHeaders headers = list.headers(at, columns[0]);
            // Without headers the column is null, which passes no comparison.
            if (headers != null) {
                long min = headers.min(list.block(at));
                long max = headers.max(list.block(at));
                decide(list, at, min >= wanted.first() && max <= wanted.last() && headers.nulls(list.block(at)) == 0);
                places[kept] = at;
                kept += max >= wanted.first() && min <= wanted.last() ? 1 : 0;
            }
        }
        return kept;
    }

    /** A term that raises no error is tried on one point of every block, which counts where the block is constant. */
    private int judgeConstants(BlockRun run, int[] places) {
        BlockList list = run.list();
        boolean anyConstant = false;
        for (int at = 0; at < list.count(); at++) {
            decide(list, at, safe && list.areConstant(at, columns));
            anyConstant |= !undecided[at];
        }
        int passed = 0;
        if (anyConstant) {
            run.open(0, list.count());
            passed = selector.select(run.loadPerBlock(columns), passing);
        }
        int kept = 0;
        for (int at = 0, next = 0; at < list.count(); at++) {
            boolean passes = next < passed && passing[next] == at;
            next += passes ? 1 : 0;
            places[kept] = at;
            kept += passes || undecided[at] ? 1 : 0;
        }
        return kept;
    }

    private void decide(BlockList list, int at, boolean decided) {
        undecided[at] = !decided;
        list.setWhole(at, decided && list.isWhole(at));
    }
}
