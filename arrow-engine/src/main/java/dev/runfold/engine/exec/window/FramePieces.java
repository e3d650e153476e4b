package dev.runfold.engine.exec.window;

import com.google.common.primitives.Longs;
import dev.runfold.engine.function.window.WindowFrame;
import dev.runfold.engine.function.window.WindowRows;
import dev.runfold.memory.Account;

/**
 * The ranges that EXCLUDE leaves of each row's frame: the one before the excluded rows, the one after them, and under TIES the
 * row itself. The bounds of each piece never fall from one row to the next.
 */
final class FramePieces {
    final long[][] starts;
    final long[][] ends;
    private final WindowFrame.Exclusion exclusion;

    FramePieces(WindowFrame.Exclusion exclusion, int pageRows, Account account) {
        this.exclusion = exclusion;
        int count = exclusion == WindowFrame.Exclusion.NO_OTHERS ? 1 : exclusion == WindowFrame.Exclusion.TIES ? 3 : 2;
        starts = new long[count][];
        ends = new long[count][];
        for (int piece = 1; piece < count; piece++) {
            ends[piece - 1] = account.grow(new long[0], pageRows);
            starts[piece] = account.grow(new long[0], pageRows);
        }
    }

    int count() {
        return starts.length;
    }

    void cut(WindowRows rows, long[] frameStarts, long[] frameEnds) {
        int last = count() - 1;
        starts[0] = frameStarts;
        ends[last] = frameEnds;
        boolean peers = exclusion != WindowFrame.Exclusion.CURRENT_ROW;
        for (int row = 0; last > 0 && row < rows.batch.rows(); row++) {
            long own = rows.first + row;
            long start = frameStarts[row];
            long end = frameEnds[row];
            ends[0][row] = Longs.constrainToRange(peers ? rows.peerStarts[row] : own, start, end);
            starts[last][row] = Longs.constrainToRange(peers ? rows.peerEnds[row] : own + 1, start, end);
            if (exclusion == WindowFrame.Exclusion.TIES) {
                starts[1][row] = Longs.constrainToRange(own, start, end);
                ends[1][row] = Longs.constrainToRange(own + 1, start, end);
            }
        }
    }
}
