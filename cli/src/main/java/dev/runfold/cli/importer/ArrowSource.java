package dev.runfold.cli.importer;

import com.google.common.base.Throwables;
import dev.runfold.cli.importer.parquet.ParquetReader;
import dev.runfold.error.RunfoldException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.apache.arrow.compression.CommonsCompressionFactory;
import org.apache.arrow.memory.OutOfMemoryException;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowFileReader;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.ipc.ArrowStreamReader;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.util.TransferPair;
import org.jspecify.annotations.Nullable;

/** A Parquet file, or an Arrow IPC file or stream. */
final class ArrowSource implements Source {
    private static final long MAX_CHUNK_BYTES = 8 << 20;

    private final String file;
    private final Sources context;
    private final ArrowReader reader;
    private final VectorSchemaRoot batch;
    private final Chunk.Origin origin;
    private int sliceRows;
    private int rowInBatch;
    private long rowsRead;
    private long bytesReported;

    private ArrowSource(String file, Sources context, Callable<ArrowReader> opener) throws IOException {
        this.file = file;
        this.context = context;
        reader = reading(opener);
        try {
            batch = reading(reader::getVectorSchemaRoot);
            List<String> header =
                    batch.getSchema().getFields().stream().map(Field::getName).toList();
            origin = new Chunk.Origin(file, "row", Source.namesOf(header, file), false);
            sliceRows = Math.max(1, Chunk.MAX_CELLS / Math.max(1, header.size()));
        } catch (RuntimeException e) {
            reader.close();
            throw e;
        }
    }

    static Source ofParquet(Path file, Sources context) throws IOException {
        return new ArrowSource(file.toString(), context, () -> ParquetReader.open(file, context.allocator()));
    }

    static Source ofFile(Path file, Sources context) throws IOException {
        return new ArrowSource(
                file.toString(),
                context,
                () -> new ArrowFileReader(
                        Files.newByteChannel(file), context.allocator(), CommonsCompressionFactory.INSTANCE));
    }

    static Source ofStream(String name, InputStream in, Sources context) throws IOException {
        return new ArrowSource(
                name,
                context,
                () -> new ArrowStreamReader(in, context.allocator(), CommonsCompressionFactory.INSTANCE));
    }

    @Override
    public Chunk.Origin origin() {
        return origin;
    }

    @Override
    public @Nullable Supplier<Chunk> next() {
        while (rowInBatch == batch.getRowCount()) {
            rowInBatch = 0;
            if (!reading(reader::loadNextBatch)) {
                return null;
            }
            if (!(reader instanceof ArrowStreamReader)) {
                context.progress().advance(reader.bytesRead() - bytesReported);
                bytesReported = reader.bytesRead();
            }
        }
        while (true) {
            int rows = Math.min(sliceRows, batch.getRowCount() - rowInBatch);
            List<Cells> columns = reading(() -> slice(rows));
            if (rows == 1 || columns.stream().mapToLong(Cells::plainBytes).sum() <= MAX_CHUNK_BYTES) {
                long[] numbers =
                        LongStream.rangeClosed(rowsRead + 1, rowsRead + rows).toArray();
                rowInBatch += rows;
                rowsRead += rows;
                return () -> new Chunk(origin, numbers, columns);
            }
            sliceRows = rows / 2;
        }
    }

    @Override
    public void close() throws IOException {
        reader.close();
    }

    private List<Cells> slice(int rows) {
        List<Cells> columns = new ArrayList<>();
        for (FieldVector vector : batch.getFieldVectors()) {
            TransferPair slice = vector.getTransferPair(vector.getField(), context.allocator());
            try (FieldVector part = (FieldVector) slice.getTo()) {
                slice.splitAndTransfer(rowInBatch, rows);
                part.setValueCount(rows);
                columns.add(ArrowCells.of(part, reader, rowsRead + 1, context.options()));
            }
        }
        return columns;
    }

    /** The readers fail in many ways on a damaged file, and none of them names it. */
    private <T> T reading(Callable<T> step) {
        try {
            return step.call();
        } catch (RunfoldException e) {
            throw Refusal.of(file + ", " + e.getMessage());
        } catch (OutOfMemoryException | OutOfMemoryError e) {
            throw Refusal.of(file + " has a batch or row group too large for this process; write smaller ones, or give"
                    + " Java more memory, as in RUNFOLD_JAVA_OPTS=-Xmx4g");
        } catch (Exception e) {
            throw Refusal.of("cannot read " + file + ", which may be cut short or damaged: "
                    + Throwables.getRootCause(e).getMessage());
        } catch (UnsatisfiedLinkError | ExceptionInInitializerError e) {
            throw Refusal.of("cannot read " + file + ": the native library for it does not load on this system ("
                    + Throwables.getRootCause(e).getMessage() + ")");
        }
    }
}
