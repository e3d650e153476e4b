package dev.runfold.engine.exec.operator;

import com.google.common.collect.Lists;
import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.RowStream;
import dev.runfold.engine.exec.exchange.Fragment;
import dev.runfold.engine.exec.exchange.LaneMerge;
import dev.runfold.engine.exec.exchange.Partial;
import dev.runfold.engine.exec.exchange.PartialInput;
import dev.runfold.engine.expr.Expr;
import dev.runfold.memory.Batch;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The one partial of a fragment whose times are stored in several places. */
public final class PieceMerge implements Partial {

    private static final int FRAME_ROWS = 1024;

    private final List<PartialInput> pieces;
    private final RowStream rows;

    private PieceMerge(Fragment whole, List<PartialInput> pieces, QueryContext context) {
        this.pieces = pieces;

        RowStream merged = new RowMergeOperator(
                pieces,
                Lists.transform(whole.rows().outputs(), Expr::type),
                whole.rows().order(),
                context)::next;
        rows = whole.work() instanceof Fragment.WindowWork windowed
                ? windowed.over(merged, whole.measure(), context.operatorShare() / whole.siblings(), context)
                : merged;
        PartialInput.openAll(pieces);
    }

    /** The caller sees to it that no bucket with a distinct count lies in two pieces, since such counts are added. */
    public static Partial of(Fragment whole, List<PartialInput> pieces, QueryContext context) {
        return whole.work() instanceof Fragment.FoldWork folding
                ? LaneMerge.of(folding.fold(), pieces, FRAME_ROWS, context)
                : new PieceMerge(whole, pieces, context);
    }

    @Override
    public @Nullable Batch next() {
        return rows.next();
    }

    @Override
    public void close() {
        pieces.forEach(PartialInput::close);
    }
}
