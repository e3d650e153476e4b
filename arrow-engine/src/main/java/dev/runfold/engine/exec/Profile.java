package dev.runfold.engine.exec;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.Supplier;

/** What a query's scans did. Thread-safe; scans count on their own and add up here now and then. */
public final class Profile {
    private final AtomicLongArray counts = new AtomicLongArray(Counter.values().length);
    private final List<Supplier<String>> notes = new CopyOnWriteArrayList<>();

    public enum Counter {
        /** Points that passed the filter. */
        POINTS,
        SPANS,
        /** Rows that shards sent to the merge. */
        PARTIAL_ROWS,
        /** Blocks that their header showed to have no matching point. */
        SKIPPED_BLOCKS,
        HEADER_BLOCKS,
        /** Blocks of which at most the time column was decoded. */
        TIME_ONLY_BLOCKS,
        SPAN_BLOCKS,
        ROW_BLOCKS,
        /** Blocks, of any strategy, that were checked against other versions of their points. */
        OVERLAPPED_BLOCKS,
        TIME_BYTES,
        VALUE_BYTES,
        SPILLED_SORT_BYTES,
        SPILLED_GROUP_BYTES,
        SPILLED_DISTINCT_BYTES,
        SPILLED_JOIN_BYTES,
        SPILLED_WINDOW_BYTES,
        SPILLED_RESULT_BYTES
    }

    public long get(Counter counter) {
        return counts.get(counter.ordinal());
    }

    public void add(Counter counter, long count) {
        counts.addAndGet(counter.ordinal(), count);
    }

    /** Adds a line to the report. */
    public void note(String line) {
        note(() -> line);
    }

    /** Adds a line that is worded only when the report is asked for. */
    public void note(Supplier<String> line) {
        notes.add(line);
    }

    public List<String> report() {
        List<String> lines = new ArrayList<>(List.of(
                "points: " + get(Counter.POINTS),
                "spans: " + get(Counter.SPANS),
                "partial rows: " + get(Counter.PARTIAL_ROWS),
                "blocks: " + get(Counter.SKIPPED_BLOCKS) + " skipped, " + get(Counter.HEADER_BLOCKS) + " header only, "
                        + get(Counter.TIME_ONLY_BLOCKS) + " time only, " + get(Counter.SPAN_BLOCKS) + " by span, "
                        + get(Counter.ROW_BLOCKS) + " by row, " + get(Counter.OVERLAPPED_BLOCKS) + " overlapped",
                "bytes decoded: " + get(Counter.TIME_BYTES) + " of time, " + get(Counter.VALUE_BYTES)
                        + " of tags and fields"));
        long sorts = get(Counter.SPILLED_SORT_BYTES);
        long groups = get(Counter.SPILLED_GROUP_BYTES);
        long distinct = get(Counter.SPILLED_DISTINCT_BYTES);
        if (sorts + groups + distinct > 0) {
            lines.add("bytes spilled: " + sorts + " of sorts, " + groups + " of groups, " + distinct
                    + " of distinct values");
        }
        if (get(Counter.SPILLED_WINDOW_BYTES) > 0) {
            lines.add("bytes spilled by windows and gap fills: " + get(Counter.SPILLED_WINDOW_BYTES));
        }
        if (get(Counter.SPILLED_JOIN_BYTES) > 0) {
            lines.add("bytes spilled by joins and shared rows: " + get(Counter.SPILLED_JOIN_BYTES));
        }
        if (get(Counter.SPILLED_RESULT_BYTES) > 0) {
            lines.add("bytes spilled by holding the result back: " + get(Counter.SPILLED_RESULT_BYTES));
        }
        notes.forEach(note -> lines.add(note.get()));
        return lines;
    }
}
