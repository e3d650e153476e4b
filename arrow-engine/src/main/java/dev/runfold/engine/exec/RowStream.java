package dev.runfold.engine.exec;

import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.DataType;
import dev.runfold.memory.SpillCodec;
import dev.runfold.memory.SpillFile;
import java.util.Iterator;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Batches of at least one row, each valid until the next call. */
public interface RowStream {
    RowStream EMPTY = () -> null;

    /** Null from the end on. */
    @Nullable
    Batch next();

    /** The batches of a spill file's stream, which this uses up. */
    static RowStream of(SpillFile.Stream stream, List<DataType> types, Account account) {
        SpillCodec codec = new SpillCodec(account);
        Batch rows = Batch.empty(types, account);
        return () -> {
            if (!stream.hasNext()) {
                return null;
            }
            stream.read(codec, rows);
            return rows;
        };
    }

    /** The batches of each stream that {@code streams} gives, until it gives null. It is asked when the one before has ended. */
    static RowStream chain(Supplier<@Nullable RowStream> streams) {
        return new RowStream() {
            private @Nullable RowStream current = EMPTY;

            @Override
            public @Nullable Batch next() {
                for (; current != null; current = streams.get()) {
                    Batch batch = current.next();
                    if (batch != null) {
                        return batch;
                    }
                }
                return null;
            }
        };
    }

    /** The batches of a stream that is made when the first is asked for. */
    static RowStream later(Supplier<RowStream> stream) {
        Iterator<Supplier<RowStream>> only = List.of(stream).iterator();
        return chain(() -> only.hasNext() ? only.next().get() : null);
    }

    /** The same batches, with a step to run when they have ended. */
    default RowStream then(Runnable atEnd) {
        Iterator<RowStream> only = List.of(this).iterator();
        return chain(() -> {
            if (only.hasNext()) {
                return only.next();
            }
            atEnd.run();
            return null;
        });
    }
}
