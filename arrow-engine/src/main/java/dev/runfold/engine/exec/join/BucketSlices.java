package dev.runfold.engine.exec.join;

import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.RowStream;
import dev.runfold.engine.plan.physical.HashJoin;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Runs a join whose sides both come in the order of a key, for a few values of that key at a time. The slices cover every value. */
public final class BucketSlices {
    /** Starting a join takes time, so a slice holds at least one row for so many bytes of an operator's share. */
    private static final int SHARE_PER_ROW = 1024;

    private final HashJoin join;
    private final JoinRunner runner;
    private final Function<@Nullable Batch, RowStream> second;
    private final Account account;
    private final long minRows;
    private final Cursor held;
    private @Nullable Cursor other;

    /** The slice's last key. It is the greatest long until the slice has enough rows, or the other side is read. */
    private long last = Long.MIN_VALUE;

    private boolean isBounded;
    private long rows;
    private long latestKey;

    /** The sides are as for {@link JoinRunner#start}. */
    public BucketSlices(
            HashJoin join,
            JoinRunner runner,
            RowStream first,
            Function<@Nullable Batch, RowStream> second,
            QueryContext context) {
        this.join = join;
        this.runner = runner;
        this.second = second;
        account = context.budget().account(JoinInput.CONSUMER);
        minRows = 1 + context.operatorShare() / SHARE_PER_ROW;
        held = new Cursor(first, join.buildsLeft());
    }

    /** The result of the next slice; null after the last. */
    public @Nullable RowStream next() {
        if (last == Long.MAX_VALUE) {
            return null;
        }
        last = Long.MAX_VALUE;
        isBounded = false;
        rows = 0;
        return runner.start(this::nextHeld, this::startOther);
    }

    private @Nullable Batch nextHeld() {
        if (!isBounded && held.hasRow()) {
            int taken = (int) Math.min(held.rowsLeft(), minRows - rows);
            latestKey = held.key(taken - 1);
            rows += taken;
            if (rows == minRows) {
                bound();
            }
        }
        return held.nextUpTo(last);
    }

    private RowStream startOther(@Nullable Batch slice) {
        if (!isBounded && !held.ended) {
            bound();
        }
        if (other == null) {
            other = new Cursor(second.apply(held.ended ? slice : null), !join.buildsLeft());
        }
        Cursor cursor = other;
        return () -> cursor.nextUpTo(last);
    }

    private void bound() {
        last = latestKey;
        isBounded = true;
    }

    /** A place in the rows of one side. */
    private final class Cursor {
        private final RowStream source;
        private final Batch part;
        private Batch batch;
        private int row;
        private int end;
        private boolean ended;

        Cursor(RowStream source, boolean isLeft) {
            this.source = source;
            part = Batch.empty(join.side(isLeft).rows().types(), account);
            batch = part;
        }

        boolean hasRow() {
            if (!ended && row == end) {
                Batch next = source.next();
                ended = next == null;
                batch = next == null ? part : next;
                row = 0;
                end = next == null ? 0 : next.rows();
            }
            return !ended;
        }

        int rowsLeft() {
            return end - row;
        }

        /** The key of the row that lies so far ahead in the batch. */
        long key(int ahead) {
            return batch.column(join.pieces().bucketKey()).word(row + ahead);
        }

        @Nullable
        Batch nextUpTo(long lastKey) {
            if (!hasRow() || key(0) > lastKey) {
                return null;
            }
            int count = key(rowsLeft() - 1) <= lastKey ? rowsLeft() : 1;
            while (count < rowsLeft() && key(count) <= lastKey) {
                count++;
            }
            row += count;
            if (count == end) {
                return batch;
            }
            part.clear();
            part.append(batch, row - count, row);
            return part;
        }
    }
}
