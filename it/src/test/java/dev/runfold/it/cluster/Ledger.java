package dev.runfold.it.cluster;

import dev.runfold.it.cluster.LiaisonClient.Outcome;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/**
 * The history of a set that numbers are added to and removed from, each once. A read must show every addition that was
 * acknowledged, or shown by another read, before it began, and no number whose removal was. Thread-safe.
 */
final class Ledger {
    private final NavigableMap<Long, Long> addedAt = new TreeMap<>();
    private final Map<Long, Long> removedAt = new HashMap<>();
    private final Set<Long> refused = new HashSet<>();
    private final Set<Long> removing = new HashSet<>();
    private long next;

    synchronized long draw() {
        return next++;
    }

    synchronized long drawn() {
        return next;
    }

    synchronized void added(long number, Outcome outcome) {
        if (outcome == Outcome.ACKNOWLEDGED) {
            addedAt.putIfAbsent(number, System.nanoTime());
        } else if (outcome == Outcome.REFUSED) {
            refused.add(number);
            require(!addedAt.containsKey(number), number + " was read, and then refused");
        }
    }

    /** Returns whether the number may be removed, which it may not while its addition could still come afterwards. */
    synchronized boolean beginRemoval(long number) {
        return addedAt.containsKey(number) && removing.add(number);
    }

    synchronized void removed(long number) {
        removedAt.putIfAbsent(number, System.nanoTime());
    }

    /** Checks a read of the numbers from {@code least} on, which began at that {@link System#nanoTime}. */
    synchronized void check(String read, long began, long least, Set<Long> found) {
        addedAt.tailMap(least)
                .forEach((number, at) -> require(
                        at - began >= 0 || found.contains(number) || removing.contains(number),
                        read + " misses " + number + ", which was there " + (began - at) / 1_000_000 + " ms before"));
        for (long number : found) {
            require(number < next && !refused.contains(number), read + " has " + number + ", which was refused");
            require(
                    removedAt.getOrDefault(number, began) - began >= 0,
                    read + " has " + number + ", which was removed");
            addedAt.putIfAbsent(number, System.nanoTime());
        }
    }

    private static void require(boolean condition, String otherwise) {
        if (!condition) {
            throw new AssertionError(otherwise);
        }
    }
}
