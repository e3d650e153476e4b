package dev.runfold.engine.storage.write;

import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.KeyTable;
import dev.runfold.memory.LongArray;
import java.util.Arrays;

/**
 * Some columns of a write as their distinct tuples, nulls included, and each point's place among those. Series
 * mostly come round in one order and keep their tags, so a stretch of points that repeats an earlier one is compared in
 * bulk and takes its codes. Where the stretches prove short, all points are hashed instead.
 *
 * @param distances for each point, how far back its series was last seen, or 0; empty if the series come in no order
 */
record TupleDictionary(Batch distinct, int[] codes, int[] distances) {

    private static final int MIN_IN_BULK = 8;
    private static final int MAX_IN_BULK = 512;

    /** So many stretches are tried whatever their length. */
    private static final int TRIED_STRETCHES = 256;

    static TupleDictionary series(ColumnVector[] tags, int points, Account account) {
        KeyTable table = table(tags, account);
        int[] codes = new int[points];
        int[] distances = new int[points];
        int[] lastSeen = {};
        for (int point = 0, stretches = 0, end; point < points; point = end) {
            if (areShort(stretches, point)) {
                return hashed(tags, table, codes, new int[0], account);
            }
            int known = table.size();
            codes[point] = table.intern(tags, point);
            lastSeen = account.grow(lastSeen, table.size());
            int distance = codes[point] == known ? 0 : point - lastSeen[codes[point]];
            stretches += distance == 0 ? 0 : 1;
            end = endOfRepeat(tags, point + 1, distance, points);
            repeatCodes(codes, point, end, distance);
            Arrays.fill(distances, point, end, distance);
            noteSeen(codes, point, end, lastSeen);
        }
        return new TupleDictionary(new Batch(table.keys(), table.size()), codes, distances);
    }

    /** Another column of the same points. */
    static TupleDictionary values(ColumnVector values, TupleDictionary series, Account account) {
        ColumnVector[] tuple = {values};
        KeyTable table = table(tuple, account);
        int[] codes = new int[series.codes().length];
        for (int point = 0, stretches = 0; point < codes.length; ) {
            if (series.distances().length == 0 || areShort(stretches, point)) {
                return hashed(tuple, table, codes, series.distances(), account);
            }
            int distance = series.distances()[point];
            stretches += distance == 0 ? 0 : 1;
            int end = endOfRepeat(tuple, point, distance, codes.length);
            repeatCodes(codes, point, end, distance);
            point = end;
            if (point < codes.length) {
                codes[point] = table.intern(tuple, point);
                point++;
            }
        }
        return new TupleDictionary(new Batch(table.keys(), table.size()), codes, series.distances());
    }

    /** Makes {@code out} the codes of {@code points[from..to)} in a dictionary of their own, and returns that. */
    ColumnVector gather(int[] points, int from, int to, long[] out, Account account) {
        int[] ownCodesPlusOne = new int[distinct.rows()];
        int[] used = new int[Math.min(distinct.rows(), to - from)];
        int usedCount = 0;
        for (int i = from; i < to; i++) {
            int code = codes[points[i]];
            if (ownCodesPlusOne[code] == 0) {
                used[usedCount++] = code;
                ownCodesPlusOne[code] = usedCount;
            }
            out[i - from] = ownCodesPlusOne[code] - 1L;
        }
        ColumnVector dictionary = new ColumnVector(distinct.column(0).type(), account);
        dictionary.gather(distinct.column(0), used, 0, usedCount);
        return dictionary;
    }

    private static void repeatCodes(int[] codes, int from, int to, int distance) {
        for (int point = from; point < to; point++) {
            codes[point] = codes[point - distance];
        }
    }

    private static void noteSeen(int[] codes, int from, int to, int[] lastSeen) {
        for (int point = from; point < to; point++) {
            lastSeen[codes[point]] = point;
        }
    }

    private static boolean areShort(int stretches, int points) {
        return stretches > TRIED_STRETCHES + points / MIN_IN_BULK;
    }

    private static TupleDictionary hashed(
            ColumnVector[] tuple, KeyTable table, int[] codes, int[] distances, Account account) {
        LongArray hashes = new LongArray(account);
        hashes.reset(codes.length);
        table.internShuffled(tuple, codes.length, hashes, codes);
        hashes.free();
        return new TupleDictionary(new Batch(table.keys(), table.size()), codes, distances);
    }

    /** The end of the rows from {@code from} on that repeat those {@code distance} before them; none do if that is 0. */
    private static int endOfRepeat(ColumnVector[] columns, int from, int distance, int points) {
        int end = distance == 0 ? from : endRowByRow(columns, from, distance, Math.min(points, from + MIN_IN_BULK));
        while (end - from >= MIN_IN_BULK && end < points) {
            int next = Math.min(points, end + Math.min(end - from, MAX_IN_BULK));
            for (ColumnVector column : columns) {
                if (!column.repeats(end, next, distance)) {
                    return endRowByRow(columns, end, distance, next);
                }
            }
            end = next;
        }
        return end;
    }

    private static int endRowByRow(ColumnVector[] columns, int from, int distance, int to) {
        for (int row = from; row < to; row++) {
            for (ColumnVector column : columns) {
                if (!column.same(row - distance, column, row)) {
                    return row;
                }
            }
        }
        return to;
    }

    private static KeyTable table(ColumnVector[] columns, Account account) {
        return new KeyTable(Arrays.stream(columns).map(ColumnVector::type).toList(), account);
    }
}
