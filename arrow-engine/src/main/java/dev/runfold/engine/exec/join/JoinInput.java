package dev.runfold.engine.exec.join;

import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.RowStream;
import dev.runfold.engine.plan.physical.HashJoin;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.DataType;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One side of a join, and those of its rows that have been read into memory. */
final class JoinInput implements AutoCloseable {
    static final String CONSUMER = "the join";

    /** However small the share, so many rows are held at a time. */
    private static final int MIN_ROWS = 256;

    /** What a {@link JoinTable} takes for a row, besides a copy of its keys. */
    private static final int TABLE_BYTES_PER_ROW = 56;

    private final boolean left;
    private final List<DataType> types;
    private final int keyCount;
    private final RowStream source;
    private final long share;
    private final QueryContext context;
    private final Account account;
    private final Batch held;
    private boolean ended;

    JoinInput(HashJoin join, boolean left, RowStream source, long share, QueryContext context) {
        this.share = share;
        this.left = left;
        this.source = source;
        this.context = context;
        types = join.side(left).rows().types();
        keyCount = join.keyCount();
        account = context.budget().account(CONSUMER);
        held = Batch.empty(types, account);
    }

    boolean isLeft() {
        return left;
    }

    List<DataType> types() {
        return types;
    }

    Account account() {
        return account;
    }

    Batch held() {
        return held;
    }

    boolean hasEnded() {
        return ended;
    }

    /** Holds one more batch, or finds the end. */
    void fetch() {
        context.check();
        Batch batch = source.next();
        ended = batch == null;
        if (batch != null) {
            held.append(batch, 0, batch.rows());
        }
    }

    /** Holds rows up to the end, about {@code rows} of them, or as many as fit. */
    void fill(int rows) {
        while (!ended && held.rows() < rows && !isFull()) {
            fetch();
        }
    }

    /** Whether more rows, and their table, might not fit. */
    boolean isFull() {
        long table = (long) held.rows() * (TABLE_BYTES_PER_ROW + keyCount * Long.BYTES);
        for (int key = 0; key < keyCount; key++) {
            table += held.column(key).dataSize();
        }
        // The limit is generous, since the estimate assumes distinct keys and a table that has just grown.
        long room = share * 3 / 2;
        long bytes = account.charged() + table;
        boolean crowded = bytes > room / 16
                && context.budget().available() < bytes + context.budget().capacity() / 8;
        return (held.rows() >= MIN_ROWS || held.dataBytes() >= Batch.FULL_BYTES) && (bytes > room || crowded);
    }

    /** All rows of this side, the held ones first. The input is closed once those have been read. */
    RowStream rows() {
        Batch slice = Batch.empty(types, account);
        int step = (int) Math.max(
                1, Math.min(context.outputRows(types.size()), Batch.FULL_BYTES / Math.max(1, held.widestRow())));
        return new RowStream() {
            private int from;

            @Override
            public @Nullable Batch next() {
                if (from < held.rows()) {
                    slice.clear();
                    slice.append(held, from, Math.min(held.rows(), from + step));
                    from += slice.rows();
                    return slice;
                }
                close();
                return ended ? null : source.next();
            }
        };
    }

    @Override
    public void close() {
        held.setRows(0);
        account.close();
    }
}
