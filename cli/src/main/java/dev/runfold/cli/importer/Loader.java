package dev.runfold.cli.importer;

import dev.runfold.cli.console.Failures;
import dev.runfold.cli.console.Printable;
import dev.runfold.cli.db.Database;
import dev.runfold.engine.arrow.ArrowOutput;
import dev.runfold.engine.arrow.ArrowTypes;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorLoader;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.message.ArrowRecordBatch;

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
    // The one thread that builds batches reuses these.
    private final Batch converted;
    private final ArrowOutput output;

    private int rowsThatFit = Integer.MAX_VALUE;
    private long written;

    Loader(Input input, Converter converter, BufferAllocator allocator) {
        this.input = input;
        this.converter = converter;
        this.allocator = allocator;
        converted = Batch.empty(converter.layout().types(), Account.unlimited());
        output = new ArrowOutput(allocator, Account.unlimited());
    }

    void load(Database database, MeasureName measure, Progress progress) {
        progress.startRows("Writing", input.rows());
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
                workers.submit(() -> batch(from, to));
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

    private VectorSchemaRoot batch(int fromChunk, int toChunk) {
        converted.clear();
        for (int chunk = fromChunk; chunk < toChunk; chunk++) {
            converter.append(input.chunk(chunk), converted);
        }
        Layout layout = converter.layout();
        VectorSchemaRoot root = VectorSchemaRoot.create(ArrowTypes.schema(layout.names(), layout.types()), allocator);
        open.add(root);
        try (ArrowRecordBatch rows = output.write(converted, 0, converted.rows())) {
            new VectorLoader(root).load(rows);
        }
        return root;
    }
}
