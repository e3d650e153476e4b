package dev.runfold.engine.storage;

import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.KeyTable;
import dev.runfold.memory.Vec;
import java.util.Arrays;

/**
 * Some columns of a write as their distinct tuples, nulls included, and each point's place among those. Each code is
 * guessed from an earlier point first, which mostly spares the hashing.
 */
record Coded(Batch distinct, int[] codes) {
    /** The series. One is mostly followed by the same one as the time before. */
    static Coded series(Vec[] tags, int points) {
        KeyTable table = table(tags);
        Account account = Account.unlimited();
        int[] codes = new int[points];
        int[] successors = new int[1];
        for (int point = 0, previous = 0; point < points; point++) {
            int code = successors[previous];
            if (point == 0 || !table.matches(code, tags, point)) {
                code = table.intern(tags, point);
                successors = account.grow(successors, table.size());
                successors[previous] = code;
            }
            codes[point] = code;
            previous = code;
        }
        return new Coded(new Batch(table.keys(), table.size()), codes);
    }

    /** Another column. A series mostly repeats its last value. */
    static Coded values(Vec values, Coded series) {
        Vec[] tuple = {values};
        KeyTable table = table(tuple);
        Vec dictionary = table.keys()[0];
        int[] seriesOfPoint = series.codes();
        int[] codes = new int[seriesOfPoint.length];
        int[] lasts = new int[series.distinct().rows()];
        for (int point = 0; point < codes.length; point++) {
            int code = lasts[seriesOfPoint[point]];
            if (point == 0 || !dictionary.same(code, values, point)) {
                code = table.intern(tuple, point);
                lasts[seriesOfPoint[point]] = code;
            }
            codes[point] = code;
        }
        return new Coded(new Batch(table.keys(), table.size()), codes);
    }

    /** Makes {@code out} the codes of {@code points[from..to)} in a dictionary of their own, and returns that. */
    Vec gather(int[] points, int from, int to, Vec out) {
        long[] words = out.reset(to - from);
        int[] ownCodesPlusOne = new int[distinct.rows()];
        int[] used = new int[Math.min(distinct.rows(), to - from)];
        int usedCount = 0;
        for (int i = from; i < to; i++) {
            int code = codes[points[i]];
            if (ownCodesPlusOne[code] == 0) {
                used[usedCount++] = code;
                ownCodesPlusOne[code] = usedCount;
            }
            words[i - from] = ownCodesPlusOne[code] - 1L;
        }
        Vec dictionary = new Vec(distinct.column(0).type(), Account.unlimited());
        dictionary.gather(distinct.column(0), used, 0, usedCount);
        return dictionary;
    }

    private static KeyTable table(Vec[] columns) {
        return new KeyTable(Arrays.stream(columns).map(Vec::type).toList(), Account.unlimited());
    }
}
