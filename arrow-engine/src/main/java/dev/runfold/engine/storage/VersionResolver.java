package dev.runfold.engine.storage;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.memory.Account;
import dev.runfold.memory.RowSorter;
import dev.runfold.memory.Vec;
import java.util.function.IntBinaryOperator;

/**
 * Puts one series' rows, which some vectors hold in write order, in time order and keeps one for each time: the highest
 * version, then the later write.
 */
final class VersionResolver {
    private final Vec times;
    private final Account account = Account.unlimited();
    private final RowSorter sorter = new RowSorter(account);
    private final IntBinaryOperator byTimeAndVersion;
    private int[] rows = {};

    VersionResolver(Vec[] columns) {
        times = columns[Measure.TIME];
        Vec versions = columns[Measure.VERSION];
        byTimeAndVersion = (a, b) -> {
            int byTime = Long.compare(times.word(a), times.word(b));
            return byTime != 0 ? byTime : Long.compare(versions.word(a), versions.word(b));
        };
    }

    /** Whether the times alone show that every row wins, and is in its place. */
    boolean isResolved() {
        long[] time = times.words();
        for (int row = 1; row < times.size(); row++) {
            if (time[row - 1] >= time[row]) {
                return false;
            }
        }
        return true;
    }

    /** Puts the winners at the start of {@link #rows()}, and counts them. */
    int resolve() {
        int count = times.size();
        rows = account.grow(rows, count);
        for (int row = 0; row < count; row++) {
            rows[row] = row;
        }
        sorter.sort(rows, 0, count, byTimeAndVersion);
        int winners = 0;
        for (int i = 0; i < count; i++) {
            if (i == count - 1 || times.word(rows[i]) != times.word(rows[i + 1])) {
                rows[winners++] = rows[i];
            }
        }
        return winners;
    }

    int[] rows() {
        return rows;
    }
}
