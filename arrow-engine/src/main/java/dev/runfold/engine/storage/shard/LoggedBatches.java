package dev.runfold.engine.storage.shard;

import dev.runfold.engine.storage.log.LogReader;
import dev.runfold.engine.storage.write.KeyNumbers;
import dev.runfold.engine.storage.write.WriteBatch;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Decodes the entries of a shard's log as it is read. */
final class LoggedBatches implements LogReader.Replay {
    private final KeyNumbers.Reader keys = new KeyNumbers.Reader();
    private final Listener listener;

    interface Listener {
        /** The batch is null for an empty entry. */
        void entry(long index, @Nullable WriteBatch batch);
    }

    LoggedBatches(Listener listener) {
        this.listener = listener;
    }

    @Override
    public void entry(long index, ByteBuffer bytes) {
        listener.entry(index, decode(bytes));
    }

    @Override
    public void flushedEntry(ByteBuffer bytes) {
        decode(bytes);
    }

    private @Nullable WriteBatch decode(ByteBuffer bytes) {
        return bytes.hasRemaining() ? WriteBatch.decode(bytes, keys) : null;
    }
}
