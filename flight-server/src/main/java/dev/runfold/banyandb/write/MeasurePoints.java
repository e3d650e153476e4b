package dev.runfold.banyandb.write;

import com.google.protobuf.Timestamp;
import dev.runfold.banyandb.generated.MeasureWire.DataPointSpec;
import dev.runfold.banyandb.generated.ModelWire;
import dev.runfold.banyandb.wire.Refusals;
import dev.runfold.banyandb.wire.WireTimes;
import dev.runfold.engine.Engine;
import dev.runfold.engine.access.Session;
import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.catalog.Column;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.expr.Times;
import dev.runfold.engine.expr.Values;
import dev.runfold.engine.storage.file.DurableFiles;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.server.wire.Failures;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One measure's points in a round. */
final class MeasurePoints {
    /** A point's values, as {@link ValueOrder#read} fills them in. */
    private static final class Row {
        final Point point;
        final byte[] request;
        final @Nullable Object[] values;
        final long[] words;

        Row(Point point, byte[] request, int columns) {
            this.point = point;
            this.request = request;
            values = new Object[columns];
            words = new long[columns];
        }

        void appendTo(ColumnVector out, int column) {
            long word = words[column];
            if (!ValueOrder.AS_SENT.equals(values[column])) {
                Values.append(out, values[column]);
            } else if (out.type().isBytes()) {
                long code = out.ownDictionary().allocate((int) word);
                out.data().set(out.dictionary().start(code), request, (int) (word >>> Integer.SIZE), (int) word);
                out.append(code);
            } else {
                out.append(word);
            }
        }
    }

    private final Measure measure;
    private final List<Column> declared;
    private final boolean hasDroppedColumns;
    private final long oldestLiveTime;
    private final List<Row> rows = new ArrayList<>();
    private @Nullable ValueOrder order;

    MeasurePoints(Catalog catalog, Measure measure, long now) {
        this.measure = measure;
        declared = catalog.registry().declaredOf(measure);
        hasDroppedColumns = measure.hasDroppedColumns();
        oldestLiveTime = catalog.groupOf(measure).oldestLiveTime(measure, now);
    }

    /** Takes the point or refuses it, and returns how many values it keeps. {@code revision} is 0 if none was sent. */
    int add(Point point, SentPoint sent, long revision) {
        DataPointSpec spec = sent.spec;
        if (hasDroppedColumns && spec == null && revision == 0) {
            // A sender that has missed the drop would put each later value into the wrong column.
            point.refuse(
                    ModelWire.Status.STATUS_EXPIRED_SCHEMA,
                    "a column of " + measure.name()
                            + " was dropped, so values by position need the measure's mod_revision;"
                            + " send that, or a data_point_spec");
            return 0;
        }

        ModelWire.Status ifRefused = ModelWire.Status.STATUS_INVALID_TIMESTAMP;
        try {
            Row row = new Row(point, sent.bytes, measure.columns().size());
            Arrays.fill(row.values, Measure.TIME, Measure.VERSION + 1, ValueOrder.AS_SENT);
            row.words[Measure.TIME] = time(sent);
            ifRefused = ModelWire.Status.STATUS_INTERNAL_ERROR;
            row.words[Measure.VERSION] = version(sent);
            if (order == null || !order.follows(spec)) {
                order = new ValueOrder(measure, declared, spec);
            }
            order.read(sent, row.values, row.words);
            rows.add(row);
            return row.words.length;
        } catch (RunfoldException e) {
            point.refuse(ifRefused, e.getMessage());
            return 0;
        }
    }

    MeasureName name() {
        return measure.name();
    }

    boolean isEmpty() {
        return rows.isEmpty();
    }

    /** Stores the measures of one group with one sync a shard, gives each point its outcome, and counts the stored. */
    static int storeAll(List<MeasurePoints> measures, Engine engine, Session session) {
        if (measures.size() == 1) {
            return measures.get(0).store(measures.get(0).rows, engine, session);
        }
        RunfoldException failure;
        try (Account account = Account.unlimited()) {
            Map<Measure, Batch> points = new LinkedHashMap<>();
            measures.forEach(each -> points.put(each.measure, each.batch(each.rows, account)));
            engine.write(points, session);
            measures.forEach(each -> each.rows.forEach(row -> row.point.succeed()));
            return measures.stream().mapToInt(each -> each.rows.size()).sum();
        } catch (RuntimeException e) {
            failure = Failures.explain(e);
        }
        // Any other failure is one measure's fault, and nothing was stored: halving finds that measure.
        if (!Set.of(ErrorCode.OUTCOME_UNKNOWN, ErrorCode.UNAVAILABLE, ErrorCode.INTERNAL)
                .contains(failure.code())) {
            int half = measures.size() / 2;
            return storeAll(measures.subList(0, half), engine, session)
                    + storeAll(measures.subList(half, measures.size()), engine, session);
        }
        for (MeasurePoints each : measures) {
            refuse(each.rows, failure);
        }
        return 0;
    }

    private static void refuse(List<Row> rows, RunfoldException failure) {
        rows.forEach(row -> row.point.refuse(statusOf(failure), failure.getMessage()));
    }

    private int store(List<Row> some, Engine engine, Session session) {
        try (Account account = Account.unlimited()) {
            engine.write(measure, batch(some, account), session);
            some.forEach(row -> row.point.succeed());
            return some.size();
        } catch (RuntimeException e) {
            RunfoldException failure = Failures.explain(e);
            // One point is to blame, and nothing was stored: halving finds it.
            if (some.size() > 1
                    && (failure.code() == ErrorCode.INVALID_DATA || failure.code() == ErrorCode.LIMIT_EXCEEDED)) {
                int half = some.size() / 2;
                return store(some.subList(0, half), engine, session)
                        + store(some.subList(half, some.size()), engine, session);
            }
            refuse(some, failure);
            return 0;
        }
    }

    private long time(SentPoint sent) {
        if (!measure.hasTime()) {
            throw Refusals.invalid(
                    measure.name() + " is a table with no time; write to it over Arrow Flight, on this port");
        }
        Refusals.require(sent.hasTime, "the point has no timestamp");
        long time = WireTimes.exact(Timestamp.newBuilder()
                .setSeconds(sent.seconds)
                .setNanos(sent.nanos)
                .build());
        if (time < oldestLiveTime) {
            throw Refusals.invalid("the time " + Times.format(time) + " is past the ttl of group "
                    + measure.name().group() + ", which keeps points from " + Times.format(oldestLiveTime) + " on");
        }
        return time;
    }

    /** A sender that numbers its points counts on the later to replace the earlier. */
    private long version(SentPoint sent) {
        if (sent.version != 0 && !measure.kind().replacesRows()) {
            throw Refusals.invalid(
                    "the point has a version, but " + measure.name() + " is in append mode and replaces no point");
        }
        return sent.version;
    }

    private Batch batch(List<Row> some, Account account) {
        Batch batch = Batch.empty(measure.types(), account);
        for (int column = 0; column < batch.columns().length; column++) {
            for (Row row : some) {
                row.appendTo(batch.column(column), column);
            }
        }
        batch.setRows(some.size());
        return batch;
    }

    private static ModelWire.Status statusOf(RunfoldException failure) {
        if (failure.code() == ErrorCode.NOT_FOUND) {
            return ModelWire.Status.STATUS_NOT_FOUND;
        } else if (failure.code() == ErrorCode.INVALID_DATA) {
            // It has expired since it was checked.
            return ModelWire.Status.STATUS_INVALID_TIMESTAMP;
        }
        return DurableFiles.isDiskFull(failure)
                ? ModelWire.Status.STATUS_DISK_FULL
                : ModelWire.Status.STATUS_INTERNAL_ERROR;
    }
}
