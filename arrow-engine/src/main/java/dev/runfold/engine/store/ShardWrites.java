package dev.runfold.engine.store;

import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/** Sums up what became of a write's shares. */
public final class ShardWrites {
    private ShardWrites() {}

    /** Waits for every share, and raises an error that says whether nothing was stored or the outcome is unknown. */
    public static void await(List<CompletableFuture<Void>> shares) {
        Throwable failure = null;
        boolean anyStored = false;
        for (CompletableFuture<Void> share : shares) {
            try {
                share.join();
                anyStored = true;
            } catch (CompletionException e) {
                failure = failure == null ? e.getCause() : failure;
                anyStored |=
                        !(e.getCause() instanceof RunfoldException known) || known.code() == ErrorCode.OUTCOME_UNKNOWN;
            }
        }
        if (failure != null) {
            throw failure instanceof RunfoldException known && !anyStored
                    ? nothingStored(known)
                    : outcomeUnknown(failure);
        }
    }

    public static RunfoldException nothingStored(RunfoldException failure) {
        return new RunfoldException(failure.code(), failure.getMessage() + "; nothing was stored", failure);
    }

    public static RunfoldException outcomeUnknown(Throwable failure) {
        String why = failure instanceof RunfoldException ? failure.getMessage() : failure.toString();
        return new RunfoldException(
                ErrorCode.OUTCOME_UNKNOWN,
                why + "; the outcome is unknown, and writing the same points again is safe",
                failure);
    }
}
