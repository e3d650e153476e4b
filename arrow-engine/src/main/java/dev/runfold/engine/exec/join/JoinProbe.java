package dev.runfold.engine.exec.join;

import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.RowStream;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Selector;
import dev.runfold.engine.plan.logical.Join;
import dev.runfold.engine.plan.logical.ScalarSubquery;
import dev.runfold.engine.plan.physical.HashJoin;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.LongArray;
import java.util.Arrays;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** One pass of a join: looks up the rows of one side in a table of the other's. Either side may be the left one. */
final class JoinProbe implements RowStream {
    private final HashJoin join;
    private final Join.Kind kind;
    private final JoinTable table;
    private final boolean probesLeft;
    private final RowStream source;
    private final @Nullable Passes passes;
    private final Account account;
    private final QueryContext context;
    private final JoinOutput output;
    private final @Nullable Selector residual;
    private final BitSet residualColumns;
    private final long widestHeld;
    private final int[] probeRows;
    private final int[] heldRows;
    private final int[] selected;

    /** Empty unless the result depends on it. */
    private final boolean[] heldMatched;

    private boolean[] matched = {};
    private int[] ids = {};
    private @Nullable Batch batch;
    private int maxPairs;

    /** The next row of the batch to pair, and how many rows of its key it has been paired with. */
    private int row;

    private int paired;

    /** How many rows of the batch, and then of the table, have been looked at as rows that may stand alone. */
    private int swept;

    private long probed;
    private boolean probeEnded;

    /**
     * What the passes share when the held side comes in several tables.
     *
     * @param matched a bit for each row of the probing side
     */
    record Passes(LongArray matched, boolean isLast) {}

    JoinProbe(HashJoin join, JoinInput held, RowStream source, @Nullable Passes passes, QueryContext context) {
        this.join = join;
        this.source = source;
        this.passes = passes;
        this.context = context;
        kind = join.kind();
        account = held.account();
        probesLeft = !held.isLeft();
        table = new JoinTable(join, held, context);
        output = new JoinOutput(join, account);
        residual = join.residual().equals(Expr.Literal.TRUE) ? null : Selector.of(join.residual(), account);
        residualColumns = join.residual().columns();
        widestHeld = table.rows().widestRow();
        int rows = context.outputRows(output.columns());
        probeRows = account.grow(new int[0], rows);
        heldRows = account.grow(new int[0], rows);
        selected = account.grow(new int[0], residual == null ? 0 : rows);
        heldMatched = account.grow(
                new boolean[0], standsAlone(!probesLeft) ? table.rows().rows() : 0);
    }

    @Override
    public @Nullable Batch next() {
        while (!probeEnded) {
            context.check();
            Batch rows = batch;
            Batch out = null;
            if (rows == null) {
                begin(source.next());
            } else if (row < rows.rows()) {
                out = match(rows);
            } else {
                out = passes == null || passes.isLast() ? sweep(probesLeft, rows, matched) : null;
                if (out == null) {
                    end(rows);
                }
            }
            if (out != null) {
                return out;
            }
        }
        return sweep(!probesLeft, table.rows(), heldMatched);
    }

    private void begin(@Nullable Batch rows) {
        batch = rows;
        probeEnded = rows == null;
        row = 0;
        swept = 0;
        // Pairs share their sides' bytes here, but are limited by size for the operator that copies them.
        long widest = widestHeld + (rows == null ? 0 : rows.widestRow());
        maxPairs = (int) Math.max(
                1,
                Math.min(
                        probeRows.length,
                        Math.min(Batch.FULL_BYTES, context.budget().limit() / 32) / Math.max(1, widest)));
        if (rows == null) {
            return;
        }
        ids = account.grow(ids, rows.rows());
        matched = account.grow(matched, rows.rows());
        table.find(rows, ids);
        Arrays.fill(matched, 0, rows.rows(), false);
        for (int nth = 0; passes != null && nth < rows.rows(); nth++) {
            matched[nth] = ((passes.matched().get((int) ((probed + nth) >>> 6)) >>> (probed + nth)) & 1) != 0;
        }
    }

    private void end(Batch rows) {
        for (int nth = 0; passes != null && nth < rows.rows(); nth++) {
            int word = (int) ((probed + nth) >>> 6);
            passes.matched().set(word, passes.matched().get(word) | ((matched[nth] ? 1L : 0L) << (probed + nth)));
        }
        probed += rows.rows();
        batch = null;
    }

    /** Goes on through the batch, and gives the pairs that this finds, if the result has pairs. */
    private @Nullable Batch match(Batch rows) {
        if (!kind.pairs() && residual == null) {
            markKeys(rows.rows());
            return null;
        }
        int count = table.isUnique() ? pairUnique(rows.rows()) : pairAll(rows.rows());
        if (residual != null && count > 0) {
            output.set(probesLeft, rows, probeRows, count, residualColumns);
            output.set(!probesLeft, table.rows(), heldRows, count, residualColumns);
            count = residual.select(output.pairs(), selected);
            for (int nth = 0; nth < count; nth++) {
                probeRows[nth] = probeRows[selected[nth]];
                heldRows[nth] = heldRows[selected[nth]];
            }
        }
        mark(probesLeft, probeRows, count, matched);
        mark(!probesLeft, heldRows, count, heldMatched);
        if (count == 0 || !kind.pairs()) {
            return null;
        }
        boolean eachRowOnce = count == rows.rows() && table.isUnique();
        output.set(probesLeft, rows, eachRowOnce ? null : probeRows, count, null);
        output.set(!probesLeft, table.rows(), heldRows, count, null);
        return output.pairs();
    }

    /** Marks the rows that match without making pairs, for a join that only asks whether a key has a match. */
    private void markKeys(int rows) {
        int[] listed = table.listed();
        for (; row < rows; row++) {
            int from = ids[row] < 0 ? 0 : table.start(ids[row]);
            int to = ids[row] < 0 ? 0 : table.start(ids[row] + 1);
            matched[row] |= from < to;
            for (int place = from; !probesLeft && place < to && !heldMatched[listed[place]]; place++) {
                heldMatched[listed[place]] = true;
            }
        }
    }

    private int pairAll(int rows) {
        int[] listed = table.listed();
        boolean oneWillDo = !kind.pairs() && probesLeft;
        int count = 0;
        int at = row;
        int done = paired;
        while (at < rows && count < maxPairs) {
            int id = ids[at];
            if (id >= 0 && !(oneWillDo && matched[at])) {
                int from = table.start(id) + done;
                int end = table.start(id + 1);
                int to = Math.min(end, from + maxPairs - count);
                for (int place = from; place < to; place++) {
                    probeRows[count] = at;
                    heldRows[count++] = listed[place];
                }
                if (to < end) {
                    done += to - from;
                    break;
                }
            }
            at++;
            done = 0;
        }
        row = at;
        paired = done;
        return count;
    }

    /** Pairs rows that have at most one partner. An as-of join skips matched rows, as its nearest table came first. */
    private int pairUnique(int rows) {
        int end = Math.min(rows, row + maxPairs);
        for (int at = row; at < end && passes != null && join.asOf() != null; at++) {
            ids[at] = matched[at] ? -1 : ids[at];
        }
        int count = 0;
        for (int at = row; at < end; at++) {
            probeRows[count] = at;
            heldRows[count] = ids[at];
            count += ~ids[at] >>> 31;
        }
        if (!table.isInPlace()) {
            int[] listed = table.listed();
            for (int nth = 0; nth < count; nth++) {
                heldRows[nth] = listed[heldRows[nth]];
            }
        }
        row = end;
        return count;
    }

    private void mark(boolean left, int[] rows, int count, boolean[] flags) {
        if (!standsAlone(left) && (passes == null || left != probesLeft)) {
            return;
        }
        for (int nth = 0; nth < count; nth++) {
            if (kind == Join.Kind.SINGLE && left && flags[rows[nth]]) {
                throw new RunfoldException(ErrorCode.INVALID_DATA, ScalarSubquery.SEVERAL_ROWS);
            }
            flags[rows[nth]] = true;
        }
    }

    /** The next of a side's rows that are in the result without a partner, or null if there are no more. */
    private @Nullable Batch sweep(boolean left, Batch rows, boolean[] flags) {
        int count = 0;
        boolean wanted = kind == Join.Kind.SEMI;
        for (int end = standsAlone(left) ? rows.rows() : 0; swept < end && count < maxPairs; swept++) {
            probeRows[count] = swept;
            count += kind == Join.Kind.MARK || flags[swept] == wanted ? 1 : 0;
        }
        return count == 0 ? null : output.alone(left, rows, probeRows, count, flags);
    }

    private boolean standsAlone(boolean left) {
        return join.keeps(left) || (left && kind == Join.Kind.SEMI);
    }
}
