package dev.runfold.engine.storage;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.memory.Account;
import dev.runfold.memory.RowSorter;
import dev.runfold.memory.Vec;
import java.util.function.IntBinaryOperator;

/** Puts one series' rows in time order and keeps one for each time: the highest version, then the later write. */
final class VersionResolver {
    private final Vec times;
    private final Vec versions;
    private final RowSorter sorter = new RowSorter(Account.unlimited());
    private final IntBinaryOperator byTimeAndVersion;

    VersionResolver(Vec[] columns) {
        times = columns[Measure.TIME];
        versions = columns[Measure.VERSION];
        byTimeAndVersion = (a, b) -> {
            int byTime = Long.compare(times.word(a), times.word(b));
            return byTime != 0 ? byTime : Long.compare(versions.word(a), versions.word(b));
        };
    }

    /** Takes {@code rows[from..to)} in write order, leaves the winners from {@code from} on, and returns their end. */
    int resolve(int[] rows, int from, int to) {
        long[] time = times.words();
        int ascending = from + 1;
        while (ascending < to && time[rows[ascending - 1]] < time[rows[ascending]]) {
            ascending++;
        }
        if (ascending >= to) {
            return to;
        }
        sorter.sort(rows, from, to, byTimeAndVersion);
        int end = from;
        for (int i = from; i < to; i++) {
            if (i == to - 1 || time[rows[i]] != time[rows[i + 1]]) {
                rows[end++] = rows[i];
            }
        }
        return end;
    }
}
