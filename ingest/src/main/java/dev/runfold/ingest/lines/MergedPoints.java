package dev.runfold.ingest.lines;

import dev.runfold.engine.expr.Values;
import dev.runfold.engine.storage.codec.VectorCodec;
import dev.runfold.ingest.format.TempFile;
import dev.runfold.ingest.lines.Measurement.Attribute;
import dev.runfold.ingest.settings.EpochUnit;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The points of one measurement, merged from its sorted lines, checked, and kept in a file until they are loaded. */
final class MergedPoints {
    private static final long BATCH_BYTES =
            Math.min(16 << 20, Runtime.getRuntime().maxMemory() / 32);

    final Measurement measurement;
    long points;

    /** How many values were replaced by other ones. */
    long replaced;

    long oldestTime = Long.MAX_VALUE;
    long oldestPlace;

    private final Rules rules;
    private final TempFile file;
    private final List<Stored> batches = new ArrayList<>();

    /** {@code now} is the time of lines that have none. */
    record Rules(EpochUnit unit, long now, boolean lastWins, Places places) {}

    private record Stored(long position, int bytes, int rows) {}

    MergedPoints(Measurement measurement, Rules rules, TempFile file) {
        this.measurement = measurement;
        this.rules = rules;
        this.file = file;
    }

    /** A column for each attribute, and then the time. */
    List<DataType> types() {
        return Stream.concat(measurement.attributes.stream().map(each -> each.type), Stream.of(DataType.TIMESTAMP))
                .toList();
    }

    /** Takes the measurement's lines, which come next. */
    void merge(SortedLines lines) {
        try (Account account = Account.unlimited()) {
            Merger merger = new Merger(lines, account);
            for (long left = measurement.lines; left > 0 && lines.next(); left--) {
                merger.addLine();
            }
            merger.spool();
        }
    }

    int batches() {
        return batches.size();
    }

    Batch batch(int nth, Account account) {
        Stored stored = batches.get(nth);
        ByteBuffer in = file.read(stored.position(), ByteBuffer.allocate(stored.bytes()))
                .order(ByteOrder.LITTLE_ENDIAN);
        return new Batch(
                types().stream().map(type -> VectorCodec.read(in, account)).toArray(ColumnVector[]::new),
                stored.rows());
    }

    private final class Merger {
        private final SortedLines lines;
        private final Batch batch;
        private final ColumnVector times;
        private final PackedValues values = new PackedValues();

        /** For each field of the last point, the line that gave it. */
        private final long[] givenAt = new long[measurement.attributes.size()];

        private long hashHigh;
        private long hashLow;
        private long bytes;

        Merger(SortedLines lines, Account account) {
            this.lines = lines;
            batch = Batch.empty(types(), account);
            times = batch.column(givenAt.length);
        }

        void addLine() {
            long time = time();
            boolean sameSeries = times.size() > 0 && lines.hashHigh() == hashHigh && lines.hashLow() == hashLow;
            if (!sameSeries || time != times.word(times.size() - 1)) {
                if (bytes > BATCH_BYTES) {
                    spool();
                }
                startPoint(time, sameSeries && times.size() > 0);
            }
            for (lines.readFields(values); values.next(); ) {
                setField(measurement.attributes.get(values.attribute()));
            }
        }

        void spool() {
            long position = file.size();
            for (ColumnVector column : batch.columns()) {
                file.append(ByteBuffer.wrap(VectorCodec.encode(column)));
            }
            batches.add(new Stored(position, Math.toIntExact(file.size() - position), times.size()));
            batch.clear();
            bytes = 0;
        }

        private long time() {
            try {
                return lines.hasTimestamp() ? Math.multiplyExact(lines.timestamp(), rules.unit().nanos) : rules.now();
            } catch (ArithmeticException e) {
                throw measurement.refusal(
                        lines.place(),
                        "the timestamp " + lines.timestamp() + " is outside the years 1677 to 2262, if it counts "
                                + rules.unit().plural);
            }
        }

        private void startPoint(long time, boolean repeatsTags) {
            int row = times.size();
            times.append(time);
            bytes += Long.BYTES;
            for (Attribute attribute : measurement.attributes) {
                ColumnVector column = batch.column(attribute.index);
                if (repeatsTags && attribute.isTag && !column.isNull(row - 1)) {
                    column.append(column.word(row - 1));
                    bytes += column.length(row);
                } else {
                    column.appendNull();
                }
                bytes += Long.BYTES;
            }
            if (!repeatsTags) {
                hashHigh = lines.hashHigh();
                hashLow = lines.hashLow();
                for (lines.readTags(values); values.next(); ) {
                    batch.column(values.attribute()).set(row, addText(batch.column(values.attribute())));
                }
            }
            points++;
            if (time <= oldestTime) {
                oldestTime = time;
                oldestPlace = lines.place();
            }
        }

        private void setField(Attribute field) {
            ColumnVector column = batch.column(field.index);
            int row = times.size() - 1;
            long word = field.type == DataType.STRING ? addText(column) : converted(field);
            if (!column.isNull(row) && !isSame(column, row, word)) {
                if (!rules.lastWins()) {
                    throw measurement.refusal(
                            lines.place(),
                            field + " has another value than at "
                                    + rules.places().text(givenAt[field.index])
                                    + ", which has the same series and time; keep the last, as InfluxDB does, with --on-duplicate last");
                }
                replaced++;
            }
            column.set(row, word);
            givenAt[field.index] = lines.place();
        }

        private long addText(ColumnVector column) {
            bytes += values.word();
            return column.dictionary().add(values.bytes(), values.textStart(), (int) values.word());
        }

        private long converted(Attribute field) {
            long word = values.word();
            if (values.type() == field.type) {
                return word;
            }
            double asFloat = Double.longBitsToDouble(word);
            if (field.type == DataType.FLOAT ? !Values.fitsFloat(word) : !Values.fitsInt(asFloat)) {
                throw measurement.refusal(
                        lines.place(),
                        field + " is " + field.type + ", which cannot hold "
                                + (field.type == DataType.FLOAT ? word + " exactly" : Double.toString(asFloat)));
            }
            return field.type == DataType.FLOAT ? Double.doubleToLongBits((double) word) : (long) asFloat;
        }

        private static boolean isSame(ColumnVector column, int row, long word) {
            if (!column.type().isBytes()) {
                return column.word(row) == word;
            }
            int length = column.dictionary().length(word);
            return column.length(row) == length
                    && column.data()
                            .matches(
                                    column.start(row),
                                    column.data(),
                                    column.dictionary().start(word),
                                    length);
        }
    }
}
