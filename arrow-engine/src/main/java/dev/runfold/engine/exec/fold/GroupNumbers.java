package dev.runfold.engine.exec.fold;

import dev.runfold.memory.Account;
import org.jspecify.annotations.Nullable;

/**
 * The numbers that a shard in this process gave the groups of a frame's rows. With them a merge looks a group's keys up
 * once, and not in every bucket.
 */
public final class GroupNumbers {
    private final Account account;
    private @Nullable Object numbering;
    private int count;
    private int[] ofRows = {};

    public GroupNumbers(Account account) {
        this.account = account;
    }

    /** The same object for frames in which equal numbers mean equal keys; null if the rows have no numbers. */
    public @Nullable Object numbering() {
        return numbering;
    }

    /** All numbers are under this. */
    public int count() {
        return count;
    }

    public int[] ofRows() {
        return ofRows;
    }

    /** Returns the array to fill for the next frame. */
    int[] begin(@Nullable Object frameNumbering, int groupCount, int rows) {
        numbering = frameNumbering;
        count = groupCount;
        ofRows = account.grow(ofRows, rows);
        return ofRows;
    }
}
