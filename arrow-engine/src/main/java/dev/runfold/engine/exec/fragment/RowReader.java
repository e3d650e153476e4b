package dev.runfold.engine.exec.fragment;

import dev.runfold.engine.exec.Profile.Counter;
import dev.runfold.engine.exec.scan.Operand;
import dev.runfold.engine.exec.scan.ScanPlan;
import dev.runfold.engine.exec.scan.Scanner;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.Vec;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Evaluates some outputs on a scan's rows, a block at a time. */
final class RowReader {
    private final Scanner scanner;
    private final Operand[] outputs;
    private final Batch rows;

    RowReader(ScanPlan plan, List<Expr> outputs, Account account, boolean simd, Runnable checkpoint) {
        scanner = new Scanner(plan, account, Kernels.create(simd), checkpoint);
        this.outputs = Operand.of(outputs, account);
        rows = new Batch(new Vec[outputs.size()], 0);
    }

    Scanner scanner() {
        return scanner;
    }

    /** The next block's rows, valid until the next call; null at the end of the scanner's range. */
    @Nullable
    Batch next() {
        while (scanner.nextBlock()) {
            int count = scanner.select();
            scanner.count(Counter.ROW_BLOCKS, 1);
            scanner.count(Counter.POINTS, count);
            if (count > 0) {
                for (int column = 0; column < outputs.length; column++) {
                    rows.columns()[column] = scanner.rows().values(outputs[column]);
                }
                rows.setRows(count);
                return rows;
            }
        }
        return null;
    }
}
