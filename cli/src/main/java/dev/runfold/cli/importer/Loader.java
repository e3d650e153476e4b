package dev.runfold.cli.importer;

import dev.runfold.cli.console.Failures;
import dev.runfold.cli.console.Printable;
import dev.runfold.cli.db.Database;
import dev.runfold.engine.arrow.ArrowTypes;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.expr.Values;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.Batch;
import dev.runfold.memory.Vec;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.BaseFixedWidthVector;
import org.apache.arrow.vector.BaseVariableWidthVector;
import org.apache.arrow.vector.BitVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.complex.ListVector;
import org.apache.arrow.vector.complex.impl.UnionListWriter;

/** Writes checked rows in file order, so that the last of two duplicates wins. The next batch is built meanwhile. */
final class Loader {
    private static final int BATCH_ROWS = 1 << 18;
    /** Half of a server's message limit, and less under a small heap. */
    private static final long BATCH_BYTES =
            Math.min(32 << 20, Runtime.getRuntime().maxMemory() / 16);

    private final Input input;
    private final Converter converter;
    private final BufferAllocator allocator;
    private final Set<VectorSchemaRoot> open = ConcurrentHashMap.newKeySet();
    private int rowsThatFit = Integer.MAX_VALUE;
    private long written;

    Loader(Input input, Converter converter, BufferAllocator allocator) {
        this.input = input;
        this.converter = converter;
        this.allocator = allocator;
    }

    void load(Database database, MeasureName measure, Progress progress) {
        progress.start("Writing", input.rows(), "k", 1000);
        try (Workers<VectorSchemaRoot> workers = new Workers<>(1, batch -> {
            append(database, measure, batch);
            progress.advance(batch.getRowCount());
            open.remove(batch);
            batch.close();
        })) {
            List<ChunkStore.Stored> chunks = input.chunks();
            for (int end = 0; end < chunks.size(); ) {
                int from = end;
                int rows = 0;
                long bytes = 0;
                do {
                    rows += chunks.get(end).rows();
                    bytes += chunks.get(end++).plainBytes();
                } while (end < chunks.size()
                        && rows < BATCH_ROWS
                        && bytes + chunks.get(end).plainBytes() <= BATCH_BYTES);
                int to = end;
                int batchRows = rows;
                workers.submit(() -> batch(from, to, batchRows));
            }
            workers.finish();
        } catch (RuntimeException | OutOfMemoryError e) {
            throw new RunfoldException(
                    e instanceof RunfoldException known ? known.code() : ErrorCode.OUTCOME_UNKNOWN,
                    Failures.describe(e) + "\nThe import stopped after storing " + Printable.count(written, "row")
                            + ". Running it again is safe: a row replaces the point that it wrote before.");
        } finally {
            open.forEach(VectorSchemaRoot::close);
        }
    }

    /** A server with a small heap, or a measure with many more columns, refuses a large batch whole; fewer rows fit. */
    private void append(Database database, MeasureName measure, VectorSchemaRoot batch) {
        for (int from = 0; from < batch.getRowCount(); ) {
            int rows = Math.min(rowsThatFit, batch.getRowCount() - from);
            try (VectorSchemaRoot part = batch.slice(from, rows)) {
                database.append(measure, part);
                from += rows;
                written += rows;
            } catch (RunfoldException e) {
                if (e.code() != ErrorCode.LIMIT_EXCEEDED || rows == 1) {
                    throw e;
                }
                rowsThatFit = rows / 2;
            }
        }
    }

    private VectorSchemaRoot batch(int fromChunk, int toChunk, int rows) {
        Layout layout = converter.layout();
        VectorSchemaRoot root = VectorSchemaRoot.create(ArrowTypes.schema(layout.names(), layout.types()), allocator);
        open.add(root);
        for (FieldVector vector : root.getFieldVectors()) {
            vector.setInitialCapacity(rows);
            vector.allocateNew();
        }
        int start = 0;
        for (int chunk = fromChunk; chunk < toChunk; chunk++) {
            Batch batch = converter.convert(input.chunk(chunk));
            for (int column = 0; column < batch.columns().length; column++) {
                copy(batch.column(column), root.getVector(column), start);
            }
            start += batch.rows();
        }
        root.setRowCount(rows);
        return root;
    }

    private static void copy(Vec source, FieldVector target, int start) {
        for (int row = 0; row < source.size(); row++) {
            if (source.isNull(row)) {
                continue;
            }
            long word = source.word(row);
            if (target instanceof BaseVariableWidthVector bytes) {
                bytes.setSafe(start + row, source.heap(), Vec.offset(word), Vec.length(word));
            } else if (target instanceof BitVector bits) {
                bits.set(start + row, (int) word);
            } else if (target instanceof BaseFixedWidthVector words) {
                words.setIndexDefined(start + row);
                words.getDataBuffer().setLong((long) (start + row) * Long.BYTES, word);
            } else {
                copyList((List<?>) Objects.requireNonNull(Values.get(source, row)), (ListVector) target, start + row);
            }
        }
    }

    private static void copyList(List<?> elements, ListVector target, int row) {
        UnionListWriter writer = target.getWriter();
        writer.setPosition(row);
        writer.startList();
        for (Object element : elements) {
            if (element instanceof Long number) {
                writer.writeBigInt(number);
            } else {
                writer.writeVarChar((String) element);
            }
        }
        writer.endList();
    }
}
