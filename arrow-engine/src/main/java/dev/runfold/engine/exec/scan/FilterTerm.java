package dev.runfold.engine.exec.scan;

import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Selector;
import dev.runfold.engine.storage.part.ColumnHeaders;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.DataType;
import dev.runfold.memory.Vec;
import org.jspecify.annotations.Nullable;

/** One AND term of a row filter, which a block's header can often decide. */
final class FilterTerm {
    private static final long INFINITY = Double.doubleToRawLongBits(Double.POSITIVE_INFINITY);

    private final boolean safe;
    private final int[] columns;
    private final Selector selector;
    private final @Nullable TimeRange range;
    private final int[] edgeRows = new int[2];

    enum Verdict {
        NONE,
        SOME,
        ALL
    }

    FilterTerm(Expr term, boolean safe, Account account) {
        this.safe = safe;
        columns = term.columns().stream().toArray();
        selector = Selector.of(term, account);
        Comparison comparison = Comparison.of(term);
        range = comparison == null ? null : comparison.range();
    }

    /** Which of the block's rows pass, as far as its header tells. */
    Verdict judge(BlockColumns block) {
        ColumnHeaders headers = range == null ? null : block.headers(columns[0]);
        if (range != null && headers != null) {
            long min = headers.min(block.block());
            long max = headers.max(block.block());
            if (max < range.first() || min > range.last()) {
                return Verdict.NONE;
            }
            boolean inside = min >= range.first() && max <= range.last();
            return inside && headers.nulls(block.block()) == 0 ? Verdict.ALL : Verdict.SOME;
        }
        if (safe && block.areConstant(columns)) {
            return selector.select(block.loadEdges(columns), edgeRows) == 0 ? Verdict.NONE : Verdict.ALL;
        }
        return Verdict.SOME;
    }

    /** Lists which of the selected rows pass, and counts them. */
    int select(BlockColumns block, int[] rows) {
        Batch batch = block.load(columns);
        ColumnHeaders headers = range == null ? null : block.headers(columns[0]);
        if (range != null && headers != null && headers.nulls(block.block()) == 0) {
            Vec values = batch.column(columns[0]);
            long min = headers.min(block.block());
            long max = headers.max(block.block());
            boolean floats = values.type() == DataType.FLOAT;
            // Between zero and infinity, a float's bits less the sign order as it does.
            if (floats ? min >= 0 && max <= INFINITY : max - min >= 0) {
                long low = Math.max(min, range.first());
                long high = Math.min(max, range.last());
                return within(values.words(), batch.rows(), floats ? Long.MAX_VALUE : -1, low, high, rows);
            }
        }
        return selector.select(batch, rows);
    }

    /** The header has shown that neither difference can overflow, so their signs are the comparisons. */
    private static int within(long[] words, int count, long mask, long low, long high, int[] rows) {
        int found = 0;
        for (int row = 0; row < count; row++) {
            long word = words[row] & mask;
            rows[found] = row;
            found += (int) (~((word - low) | (high - word)) >>> 63);
        }
        return found;
    }
}
