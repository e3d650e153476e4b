package dev.runfold.engine.storage.compact;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.storage.part.Part;
import dev.runfold.engine.storage.part.PartWindows;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/**
 * Picks parts to merge. Each busy segment is one cell and all other parts are another; within a cell the parts of one
 * sequence are a run, and the newest runs are merged once they weigh enough against the run before them.
 */
public enum MergePolicy {
    /** While writes arrive: a cell that the last flush wrote to merges by tiers, and any other settles. */
    WRITING,
    /** After writes have stopped: every cell settles into one run, unless the newer runs are tiny. */
    IDLE,
    /** At shutdown: by tiers, and only what takes no time, so that many short processes leave few files. */
    CLOSING,
    /** On request: one run in each cell, no two versions of a point, and no expired or deleted point or dropped column. */
    COMPACT;

    private static final int TIER_RUNS = 4;
    private static final int SETTLE_RATIO = 32;
    /** A cell is rewritten once one of its rows in so many is deleted. */
    private static final int DELETED_SHARE = 4;

    private static final long TINY_ROWS = 1 << 12;
    private static final long CLOSING_ROWS = 1 << 20;

    /** How many rows one pass over a shard may merge. */
    long maxRows() {
        return this == CLOSING ? CLOSING_ROWS : Long.MAX_VALUE;
    }

    /** The size of the parts that are due for a merge. */
    public long dueBytes(List<Part> parts, long segmentNanos, Measure measure) {
        return flatten(choose(parts, segmentNanos, measure, Long.MIN_VALUE)).stream()
                .distinct()
                .mapToLong(part -> part.region().bytes())
                .sum();
    }

    /** Sets of parts that may each be merged, in order of sequence, as {@code parts} is. */
    List<List<Part>> choose(List<Part> parts, long segmentNanos, Measure measure, long oldestLiveTime) {
        if (parts.size() < 2 && this != COMPACT && !purgesDeleted(parts)) {
            return List.of();
        }
        Set<Long> busy = measure.changesStage() ? PartWindows.busySegments(segmentNanos, parts) : Set.of();
        Map<Optional<Long>, TreeMap<Long, List<Part>>> cells = new LinkedHashMap<>();
        for (Part part : parts) {
            long segment = Math.floorDiv(part.times().first(), segmentNanos);
            boolean own = busy.contains(segment)
                    && segment == Math.floorDiv(part.times().last(), segmentNanos);
            cells.computeIfAbsent(own ? Optional.of(segment) : Optional.empty(), cell -> new TreeMap<>())
                    .computeIfAbsent(part.sequence(), run -> new ArrayList<>())
                    .add(part);
        }
        List<List<Part>> merges = new ArrayList<>();
        for (TreeMap<Long, List<Part>> cell : cells.values()) {
            List<List<Part>> runs = List.copyOf(cell.values());
            boolean settles = this == IDLE
                    || (this == WRITING
                            && cell.lastKey() < parts.get(parts.size() - 1).sequence());
            boolean purges = purgesDeleted(flatten(runs));
            List<Part> picked =
                    flatten(runs.subList(this == COMPACT || purges ? 0 : firstRunToMerge(runs, settles), runs.size()));
            List<Part> merge = withPartsBetween(picked, parts);
            if (purges
                    || isWorthwhile(merge, oldestLiveTime)
                    || (this == COMPACT && merge.stream().anyMatch(part -> part.hasDroppedValues(measure)))) {
                merges.add(merge);
            }
        }
        return merges;
    }

    private boolean purgesDeleted(List<Part> cell) {
        long deleted = 0;
        for (Part part : cell) {
            deleted += part.deletedRows();
        }
        return deleted > 0 && (this == COMPACT || (this != CLOSING && deleted * DELETED_SHARE >= rows(cell)));
    }

    private boolean isWorthwhile(List<Part> merge, long oldestLiveTime) {
        if (merge.isEmpty() || rows(merge) > maxRows()) {
            return false;
        }
        return merge.get(0).sequence() != merge.get(merge.size() - 1).sequence()
                || merge.stream().anyMatch(part -> part.times().first() < oldestLiveTime);
    }

    private static int firstRunToMerge(List<List<Part>> runs, boolean settles) {
        long newer = rows(flatten(runs));
        for (int first = 0; first <= runs.size() - (settles ? 2 : TIER_RUNS); first++) {
            long own = rows(runs.get(first));
            newer -= own;
            if (own <= Math.max(TINY_ROWS, settles ? newer * SETTLE_RATIO : newer)) {
                return first;
            }
        }
        return runs.size();
    }

    /**
     * The output takes the inputs' highest sequence. A part that comes after an input it overlaps, yet no newer than
     * that, would then lose to points that it had replaced; so it has to be merged too.
     */
    private List<Part> withPartsBetween(List<Part> picked, List<Part> parts) {
        long newest = this == COMPACT || picked.isEmpty()
                ? Long.MAX_VALUE
                : picked.get(picked.size() - 1).sequence();
        Set<Part> merge = new HashSet<>(picked);
        for (Deque<Part> unchecked = new ArrayDeque<>(picked); !unchecked.isEmpty(); ) {
            Part input = unchecked.pop();
            for (Part other : parts.subList(parts.indexOf(input) + 1, parts.size())) {
                if (other.sequence() <= newest && other.times().overlaps(input.times()) && merge.add(other)) {
                    unchecked.push(other);
                }
            }
        }
        return parts.stream().filter(merge::contains).toList();
    }

    private static List<Part> flatten(List<List<Part>> runs) {
        return runs.stream().flatMap(List::stream).toList();
    }

    private static long rows(List<Part> parts) {
        return parts.stream().mapToLong(Part::rows).sum();
    }
}
