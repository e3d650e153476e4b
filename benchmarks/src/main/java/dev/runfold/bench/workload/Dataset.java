package dev.runfold.bench.workload;

import dev.runfold.engine.arrow.ArrowTypes;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.Float8Vector;
import org.apache.arrow.vector.TimeStampVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.VectorUnloader;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** A table's points as Arrow batches in memory, which every engine loads from. Times are in microseconds. */
public final class Dataset implements AutoCloseable {
    private static final int BATCH_ROWS = 120_000;

    private final Table table;
    private final BufferAllocator allocator;
    private final List<VectorSchemaRoot> batches = new ArrayList<>();

    public Dataset(Table table, boolean settled, BufferAllocator allocator) {
        this.table = table;
        this.allocator = allocator;
        generate(table, settled, allocator, batches::add);
    }

    /** Hands over each batch as it is made, for data that is too large to hold. The consumer closes it. */
    public static void generate(
            Table table, boolean settled, BufferAllocator allocator, Consumer<VectorSchemaRoot> consumer) {
        List<Field> fields =
                new ArrayList<>(List.of(Field.nullable("time", new ArrowType.Timestamp(TimeUnit.MICROSECOND, null))));
        table.columns().forEach(column -> fields.add(ArrowTypes.field(column.name(), column.type())));
        Builder builder = new Builder(new Schema(fields), allocator, consumer);
        table.generate(settled, builder);
        builder.endBatch();
    }

    public Table table() {
        return table;
    }

    public List<VectorSchemaRoot> batches() {
        return batches;
    }

    public long rows() {
        return batches.stream().mapToLong(VectorSchemaRoot::getRowCount).sum();
    }

    /** Some of the batches as a stream, which shares their buffers. */
    public ArrowReader reader(List<VectorSchemaRoot> some) {
        Iterator<VectorSchemaRoot> rest = some.iterator();
        return new ArrowReader(allocator) {
            @Override
            public boolean loadNextBatch() throws IOException {
                prepareLoadNextBatch();
                if (!rest.hasNext()) {
                    return false;
                }
                loadRecordBatch(new VectorUnloader(rest.next()).getRecordBatch());
                return true;
            }

            @Override
            public long bytesRead() {
                return 0;
            }

            @Override
            protected void closeReadSource() {}

            @Override
            protected Schema readSchema() {
                return batches.get(0).getSchema();
            }
        };
    }

    @Override
    public void close() {
        batches.forEach(VectorSchemaRoot::close);
    }

    private static final class Builder implements RowSink {
        private final Schema schema;
        private final BufferAllocator allocator;
        private final Consumer<VectorSchemaRoot> consumer;
        private @Nullable VectorSchemaRoot batch;
        private List<FieldVector> vectors = List.of();
        private int row = BATCH_ROWS - 1;
        private int column;

        Builder(Schema schema, BufferAllocator allocator, Consumer<VectorSchemaRoot> consumer) {
            this.schema = schema;
            this.allocator = allocator;
            this.consumer = consumer;
        }

        @Override
        public RowSink startRow(long epochMillis) {
            if (row == BATCH_ROWS - 1) {
                endBatch();
                batch = VectorSchemaRoot.create(schema, allocator);
                vectors = batch.getFieldVectors();
                row = -1;
            }
            column = 1;
            ((TimeStampVector) vectors.get(0)).setSafe(++row, epochMillis * 1000);
            return this;
        }

        @Override
        public RowSink add(byte[] utf8) {
            ((VarCharVector) vectors.get(column++)).setSafe(row, utf8);
            return this;
        }

        @Override
        public RowSink add(long value) {
            ((BigIntVector) vectors.get(column++)).setSafe(row, value);
            return this;
        }

        @Override
        public RowSink add(double value) {
            ((Float8Vector) vectors.get(column++)).setSafe(row, value);
            return this;
        }

        @Override
        public RowSink addNull() {
            vectors.get(column++).setNull(row);
            return this;
        }

        void endBatch() {
            if (batch != null) {
                batch.setRowCount(row + 1);
                consumer.accept(batch);
            }
        }
    }
}
