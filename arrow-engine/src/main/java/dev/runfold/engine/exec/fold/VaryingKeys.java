package dev.runfold.engine.exec.fold;

import dev.runfold.engine.exec.scan.BlockRun;
import dev.runfold.engine.expr.Operand;
import dev.runfold.engine.function.aggregate.Spans;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.memory.Account;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Assigns the rows of a run to cells where keys vary within its blocks, in spans if they can be had cheaply. */
final class VaryingKeys {

    private final @Nullable CommonKeys commonKeys;

    private final Kernels kernels;
    private final Spans byRow;
    private final Spans bySpan;

    /** Unless it {@code mayReorder} them, rows are folded in their stored order. */
    VaryingKeys(boolean mayReorder, Account account, Kernels kernels) {
        this.kernels = kernels;
        commonKeys = mayReorder ? new CommonKeys(account, kernels) : null;
        byRow = new Spans(account);
        bySpan = new Spans(account);
    }

    /** {@code buckets} cuts the run into spans of one block and bucket. */
    Spans assign(BlockRun run, Spans buckets, ScanGroups groups, SliceCells cells) {
        boolean mayGather = commonKeys != null && !groups.skipsLookUps();
        int lone = mayGather ? loneNumber(run, groups) : -1;
        ColumnVector key = lone < 0 ? null : run.values(groups.operands()[lone]);
        long[] words = key == null ? null : kernels.loadWithoutNulls(key, key.size());
        if (words != null && gather(words, buckets)) {
            groups.ofSpans(run, lone, bySpan);
            return gathered(run, groups, cells);
        }
        int[] rowGroups = byRow.ofRows(run.rows());
        groups.ofRows(run, rowGroups);
        if (mayGather
                && words == null
                && CommonKeys.mayFind(rowGroups, buckets)
                && gather(widened(rowGroups, run.rows()), buckets)) {
            for (int span = 0; span < bySpan.count; span++) {
                bySpan.groups[span] = rowGroups[bySpan.groups[span]];
            }
            return gathered(run, groups, cells);
        }
        cells.assignRows(buckets, rowGroups, groups.size());
        return byRow;
    }

    /** The one key that varies, if it is a column of integers, whose words tell its values apart with no look-up; else -1. */
    private static int loneNumber(BlockRun run, ScanGroups groups) {
        int lone = -1;
        for (int nth = 0; nth < groups.operands().length; nth++) {
            Operand key = groups.operands()[nth];
            if (!run.isConstant(key)) {
                if (lone >= 0 || key.column() < 0 || key.type().isBytes() || key.type() == DataType.FLOAT) {
                    return -1;
                }
                lone = nth;
            }
        }
        return lone;
    }

    private long[] widened(int[] rowGroups, int rows) {
        long[] words = kernels.window(rows);
        for (int row = 0; row < rows; row++) {
            words[row] = rowGroups[row];
        }
        return words;
    }

    private boolean gather(long[] words, Spans buckets) {
        return Objects.requireNonNull(commonKeys).find(words, buckets, bySpan);
    }

    private Spans gathered(BlockRun run, ScanGroups groups, SliceCells cells) {
        Objects.requireNonNull(commonKeys).finish(run, cells, groups.size(), bySpan);
        bySpan.offerRows(byRow);
        return bySpan;
    }
}
