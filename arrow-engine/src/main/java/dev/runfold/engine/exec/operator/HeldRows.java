package dev.runfold.engine.exec.operator;

import dev.runfold.engine.exec.Profile;
import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.RowStream;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.BudgetExceededException;
import dev.runfold.memory.DataType;
import dev.runfold.memory.SpillCodec;
import dev.runfold.memory.SpillException;
import dev.runfold.memory.SpillFile;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The first rows of a result, which are kept from the caller so that the query can still start over. Holding them must
 * not fail a query that would stream, so it takes at most half of the time limit and of the spill space.
 */
final class HeldRows implements AutoCloseable {
    private static final String CONSUMER = "the held result";
    private static final int BLOCKS_PER_BUDGET = 64;

    private final QueryContext context;
    private final SpillFile file;
    private final SpillFile.Stream stream;
    private final Account account;
    private final SpillCodec codec;
    private final RowStream blocks;
    private final Batch tail;
    private int[] all = {};

    /** The batch that was not held, from {@link #restFrom} on. It comes last. */
    private @Nullable Batch rest;

    private int restFrom;

    HeldRows(List<DataType> types, QueryContext context) {
        this.context = context;
        file = context.spillFile(CONSUMER, Profile.Counter.SPILLED_RESULT_BYTES);
        stream = file.newStream();
        account = context.budget().account(CONSUMER);
        codec = new SpillCodec(account);
        blocks = RowStream.of(stream, types, account);
        tail = Batch.empty(types, account);
    }

    /** Returns false if there is no room for all of the batch. It is then the last, and must stay valid until it is read. */
    boolean add(Batch batch) {
        int columns = Math.max(1, batch.columns().length);
        int blockRows = context.outputRows(columns);
        int columnBytes = (int) Math.min(Batch.FULL_BYTES, context.budget().limit() / BLOCKS_PER_BUDGET / columns + 1);
        int from = 0;
        try {
            all = account.identity(all, batch.rows());
            while (from < batch.rows() && hasRoom()) {
                int to = batch.fit(all, from, Math.min(batch.rows(), from + blockRows), columnBytes);
                stream.write(codec, batch, all, from, to);
                from = to;
            }
        } catch (SpillException | BudgetExceededException expected) {
            // The blocks that were written are whole, and the query goes on as a stream.
        }
        if (from < batch.rows()) {
            endWith(batch);
            restFrom = from;
        }
        return rest == null;
    }

    /** Adds a last batch without copying it. It must stay valid until it is read. */
    void endWith(Batch batch) {
        rest = batch;
    }

    /** The next rows, valid until the next call; null at the end. */
    @Nullable
    Batch next() {
        if (stream.hasNext()) {
            return blocks.next();
        }
        Batch last = rest;
        rest = null;
        if (last == null || restFrom == 0) {
            return last;
        }
        tail.gather(last, all, restFrom, last.rows());
        return tail;
    }

    boolean hasNext() {
        return stream.hasNext() || rest != null;
    }

    @Override
    public void close() {
        file.close();
        account.close();
    }

    private boolean hasRoom() {
        return context.remainingNanos() > context.elapsedNanos() && !file.isSpaceHalfFull();
    }
}
