package dev.runfold.engine;

import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.DataType;
import dev.runfold.memory.Vec;
import java.lang.ref.WeakReference;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Hands one append's batch on to the next. Large arrays that live for one batch keep the collector busy; a weak
 * reference spares it that during a load, and holds nothing afterwards. Thread-safe.
 */
final class SpareBatch {
    private WeakReference<@Nullable Batch> spare = new WeakReference<>(null);

    /** A batch of these types, with any contents. */
    synchronized Batch take(List<DataType> types) {
        Batch batch = spare.get();
        if (batch == null
                || !Arrays.stream(batch.columns()).map(Vec::type).toList().equals(types)) {
            return Batch.empty(types, Account.unlimited());
        }
        spare.clear();
        return batch;
    }

    /** Takes a batch that nothing reads any more. */
    synchronized void giveBack(Batch batch) {
        spare = new WeakReference<>(batch);
    }
}
