package dev.runfold.engine.exec.sort;

import dev.runfold.memory.Account;
import dev.runfold.memory.LongArray;

/** For each of some groups, the k least words that it was offered, in a heap with the greatest of those on top. */
public final class GroupedTopN {
    private final int k;
    private final LongArray heaps;
    private int groups;

    public GroupedTopN(int k, Account account) {
        this.k = k;
        heaps = new LongArray(account);
    }

    /** Adds groups that have no word, or with 0 forgets all. */
    public void resize(int count) {
        if (count > groups) {
            heaps.reserve((long) count * k);
            heaps.fill(groups * k, count * k, Long.MAX_VALUE);
        }
        groups = count;
    }

    /** The group's kth least word, or the greatest long if it has fewer. */
    public long bound(int group) {
        return heaps.get(group * k);
    }

    public void offer(int group, long word) {
        int start = group * k;
        if (word >= heaps.get(start)) {
            return;
        }
        int node = 0;
        for (int child = 1; child < k; child = 2 * node + 1) {
            child += child + 1 < k && heaps.get(start + child + 1) > heaps.get(start + child) ? 1 : 0;
            if (heaps.get(start + child) <= word) {
                break;
            }
            heaps.set(start + node, heaps.get(start + child));
            node = child;
        }
        heaps.set(start + node, word);
    }
}
