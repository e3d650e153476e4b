package dev.runfold.engine.exec.scan;

import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Selector;
import dev.runfold.engine.storage.part.ColumnHeaders;
import dev.runfold.memory.Account;
import org.jspecify.annotations.Nullable;

/** One AND term of a row filter, which a block's header can often decide. */
final class FilterTerm {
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
        return selector.select(block.load(columns), rows);
    }
}
