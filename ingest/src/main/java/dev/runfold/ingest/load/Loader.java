package dev.runfold.ingest.load;

import dev.runfold.engine.arrow.ArrowOutput;
import dev.runfold.engine.storage.shard.LoadCounts;
import dev.runfold.ingest.convert.Converter;
import dev.runfold.ingest.infer.ChunkStore;
import dev.runfold.ingest.infer.Input;
import dev.runfold.ingest.infer.Workers;
import dev.runfold.ingest.report.Progress;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;

/** Writes checked rows in file order, so that the last of two duplicates wins. The next batch is built meanwhile. */
public final class Loader {
    private static final int BATCH_ROWS = 1 << 18;

    private static final long BATCH_BYTES =
            Math.min(32 << 20, Runtime.getRuntime().maxMemory() / 16);

    private final Input input;
    private final Converter converter;
    private final BufferAllocator allocator;
    private final Set<VectorSchemaRoot> open = ConcurrentHashMap.newKeySet();

    private final int measureWidth;

    public Loader(Converter converter, int measureWidth, BufferAllocator allocator) {
        this.measureWidth = measureWidth;
        input = converter.input();
        this.converter = converter;
        this.allocator = allocator;
    }

    public LoadCounts load(Loading load, Progress progress) {
        progress.startRows("Writing", input.rows());
        try (Workers<VectorSchemaRoot> workers = new Workers<>(1, batch -> {
            add(load, batch, measureWidth);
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
        } finally {
            open.forEach(VectorSchemaRoot::close);
        }
        return load.commit();
    }

    /** The engine fills in the columns that a batch lacks, so the {@code measureWidth} decides how many rows go at a time. */
    public static void add(Loading load, VectorSchemaRoot batch, int measureWidth) {
        int rowsThatFit = (int) Math.max(1, BATCH_BYTES / ((long) measureWidth * Long.BYTES));
        for (int from = 0; from < batch.getRowCount(); from += rowsThatFit) {
            try (VectorSchemaRoot part = batch.slice(from, Math.min(rowsThatFit, batch.getRowCount() - from))) {
                load.add(part);
            }
        }
    }

    private VectorSchemaRoot batch(int fromChunk, int toChunk) {
        try (Account account = Account.unlimited(allocator)) {
            Batch converted = Batch.empty(converter.layout().types(), account);
            long rows = input.firstRowOf(toChunk - 1)
                    + input.chunks().get(toChunk - 1).rows()
                    - input.firstRowOf(fromChunk);
            for (ColumnVector column : converted.columns()) {
                column.words().reserve(rows);
            }
            for (int chunk = fromChunk; chunk < toChunk; chunk++) {
                converter.append(chunk, converted);
            }
            VectorSchemaRoot root = ArrowOutput.toRoot(converter.layout().names(), converted, allocator, account);
            open.add(root);
            return root;
        }
    }
}
