package dev.runfold.engine.exec.exchange;

import dev.runfold.engine.exec.QueryContext;

/** Where fragments run. */
public interface PartialSource {
    /** Starts a fragment. Within one query, every fragment of a shard sees the same snapshot of it. */
    Partial open(Fragment fragment, QueryContext context);

    /** Whether each partial is that of a whole shard in this process, so that its rows need no checking. */
    default boolean isLocal() {
        return false;
    }

    /** Whether any shard that the query has read has another copy, on which it could {@link #startOver}. */
    default boolean hasOtherCopies(QueryContext context) {
        return false;
    }

    /**
     * Returns whether the query failed because a snapshot was lost, and is worth running again. If so, all its snapshots
     * are given up, and its later fragments see new ones.
     */
    default boolean startOver(QueryContext context) {
        return false;
    }
}
