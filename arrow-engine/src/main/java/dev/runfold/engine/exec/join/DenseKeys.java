package dev.runfold.engine.exec.join;

import com.google.common.math.LongMath;
import dev.runfold.engine.plan.physical.HashJoin;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.IntArray;
import dev.runfold.memory.LongArray;
import org.jspecify.annotations.Nullable;

/** One integer key whose values lie close together, as ids do. A value is its own place in an array, so nothing is hashed or compared. */
final class DenseKeys implements JoinKeys {
    /** An array this sparse still takes less memory than a hash table. */
    private static final int MAX_PLACES_PER_ROW = 6;

    private final long least;
    private final long greatest;
    /** By a value's distance from the least: its id plus one, or 0. */
    private final IntArray places;

    private int size;

    private DenseKeys(long least, long greatest, Account account) {
        this.least = least;
        this.greatest = greatest;
        places = new IntArray(account, greatest - least + 1);
    }

    /** Null unless the held rows have such a key. */
    static @Nullable DenseKeys of(HashJoin join, Batch held, Account account) {
        ColumnVector keys = held.column(0);
        if (join.keyCount() > 1 || join.nullsMatch().get(0) || keys.type() != DataType.INT) {
            return null;
        }
        long least = Long.MAX_VALUE;
        long greatest = Long.MIN_VALUE;
        for (int row = 0; row < held.rows(); row++) {
            if (!keys.isNull(row)) {
                least = Math.min(least, keys.word(row));
                greatest = Math.max(greatest, keys.word(row));
            }
        }
        return least <= greatest
                        && LongMath.saturatedSubtract(greatest, least) < (long) MAX_PLACES_PER_ROW * held.rows()
                ? new DenseKeys(least, greatest, account)
                : null;
    }

    @Override
    public int size() {
        return size;
    }

    @Override
    public void lookUp(Batch rows, int from, int to, boolean adds, int[] ids) {
        ColumnVector keys = rows.column(0);
        LongArray words = keys.words();
        for (int row = from; row < to && adds; row++) {
            int place = (int) (words.get(row) - least);
            if (!keys.isNull(row) && places.get(place) == 0) {
                places.set(place, ++size);
            }
        }
        for (int row = from; row < to; row++) {
            long word = words.get(row);
            ids[row] = word < least || word > greatest ? -1 : places.get((int) (word - least)) - 1;
        }
        for (int row = from; row < to && keys.hasNulls(); row++) {
            ids[row] = keys.isNull(row) ? -1 : ids[row];
        }
    }
}
