package dev.runfold.engine.storage.shard;

import com.google.common.collect.Sets;
import com.google.common.primitives.Ints;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.storage.index.SeriesLookup;
import dev.runfold.engine.storage.write.WriteBatch;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.LongArray;
import dev.runfold.memory.RowSorter;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntBinaryOperator;

/**
 * Completes writes that leave columns out with the values of the points that they replace. A series that has no point
 * as late as the write's is not read. One thread at a time.
 */
final class PartialWrites {
    private final Shard shard;

    /** By measure id, and only for the measures that have had such a write. */
    private final Map<Long, LatestTimes> latest = new HashMap<>();

    /** The size of {@code latest} at which the dropped measures are next taken out of it. */
    private int sizeToPrune;

    PartialWrites(Shard shard) {
        this.shard = shard;
    }

    /** The batch as whole points. Nothing else may be applied for those points before it is. */
    WriteBatch complete(Measure measure, WriteBatch batch, SeriesLookup series) {
        int[] omitted = batch.omitted(measure);
        if (omitted.length == 0) {
            return batch.whole();
        }
        int[] ids = series.ids();
        LatestTimes known = latestOf(measure);
        BitSet late = new BitSet();
        for (int nth = 0, point = 0; nth < ids.length; nth++) {
            for (; point < batch.ends()[nth]; point++) {
                if (batch.time(point) <= known.of(ids[nth]) && !series.isNew(nth)) {
                    late.set(point);
                }
            }
        }
        if (late.isEmpty()) {
            return batch.whole();
        }
        try (Account account = Account.unlimited()) {
            return complete(measure, batch, ids, late, omitted, account);
        }
    }

    private WriteBatch complete(
            Measure measure, WriteBatch batch, int[] ids, BitSet late, int[] omitted, Account account) {
        try (TableSnapshot snapshot = shard.snapshot(measure)) {
            Batch values = Batch.empty(measure.types(), account);
            // The batch may be older than a dropped column, and then lacks it.
            int[] filled = Ints.concat(omitted, measure.droppedColumns());
            for (int column : measure.droppedColumns()) {
                values.column(column).repeatNull(batch.points());
            }
            for (int column : omitted) {
                batch.read(measure, column, values.column(column), account);
            }
            StoredPoints stored = new StoredPoints(measure, snapshot.parts(), omitted, account);
            RowSorter sorter = new RowSorter(account);
            IntBinaryOperator byTime = (a, b) -> Long.compare(batch.time(a), batch.time(b));
            int[] points = new int[late.cardinality()];
            LongArray wanted = new LongArray(account, points.length);
            boolean anyFound = false;
            for (int nth = 0, point = late.nextSetBit(0); point >= 0; nth++) {
                int count = 0;
                for (; point >= 0 && point < batch.ends()[nth]; point = late.nextSetBit(point + 1)) {
                    points[count++] = point;
                }
                sorter.sort(points, 0, count, byTime);
                for (int i = 0; i < count; i++) {
                    wanted.set(i, batch.time(points[i]));
                }
                if (stored.find(ids[nth], wanted, count)) {
                    anyFound = true;
                    copy(stored.columns(), omitted, points, count, values);
                }
            }
            return anyFound ? batch.completed(measure, filled, values) : batch.whole();
        }
    }

    /** Notes a batch that was applied, whose series have these ids. */
    void applied(WriteBatch batch, int[] ids) {
        LatestTimes known = latest.get(batch.measureId());
        if (known == null) {
            return;
        }
        known.makeRoom(Ints.max(ids));
        for (int nth = 0, point = 0; nth < ids.length; nth++) {
            for (; point < batch.ends()[nth]; point++) {
                known.note(ids[nth], batch.time(point));
            }
        }
    }

    /** Notes that a measure has got points by another way than a batch. */
    void loaded(long measureId) {
        LatestTimes known = latest.remove(measureId);
        if (known != null) {
            known.close();
        }
    }

    private LatestTimes latestOf(Measure measure) {
        LatestTimes known = latest.get(measure.id());
        if (known == null) {
            if (latest.size() >= sizeToPrune) {
                List.copyOf(Sets.filter(latest.keySet(), id -> !shard.has(id))).forEach(this::loaded);
                sizeToPrune = 2 * latest.size();
            }
            try (TableSnapshot snapshot = shard.snapshot(measure)) {
                long last = snapshot.parts().stream()
                        .mapToLong(part -> part.times().last())
                        .max()
                        .orElse(Long.MIN_VALUE);
                known = new LatestTimes(last, shard.series().lease());
            }
            latest.put(measure.id(), known);
        }
        return known;
    }

    private static void copy(ColumnVector[] found, int[] columns, int[] points, int count, Batch values) {
        for (int column : columns) {
            for (int i = 0; i < count; i++) {
                if (values.column(column).isNull(points[i])) {
                    values.column(column).set(points[i], found[column], i);
                }
            }
        }
    }
}
