package dev.runfold.ingest.format;

import com.google.common.base.Throwables;
import dev.runfold.error.RunfoldException;
import dev.runfold.ingest.format.parquet.ParquetReader;
import dev.runfold.ingest.format.parquet.UnreadableColumn;
import dev.runfold.ingest.report.Refusal;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.SeekableByteChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.arrow.memory.OutOfMemoryException;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.ipc.ArrowStreamReader;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.util.TransferPair;
import org.jspecify.annotations.Nullable;

/** A Parquet file, or an Arrow IPC file or stream. The members of a struct are columns. */
public final class ArrowSource implements Source {
    /** The key in a file's metadata that marks it as a query's result, whose names and types are kept as they are. */
    public static final String RESULT_KEY = "runfold.result";

    /** A distinct text costs work once in each chunk, so chunks are larger than those of a text file where the heap allows. */
    private static final int MAX_CELLS = Chunk.MAX_CELLS * (Runtime.getRuntime().maxMemory() < 512 << 20 ? 1 : 2);

    private static final long MAX_CHUNK_BYTES = 8 << 20;

    private final String file;
    private final Sources context;
    private final ArrowReader reader;
    private final VectorSchemaRoot batch;
    private final Chunk.Origin origin;
    private final List<Leaf> leaves = new ArrayList<>();
    private final List<String> names;
    private boolean started;
    private int sliceRows;
    private int rowInBatch;
    private long rowsRead;
    private long bytesReported;

    /**
     * A column that is no struct.
     *
     * @param path its position in the batch, and then in each struct around it
     */
    private record Leaf(String name, List<Integer> path) {}

    private ArrowSource(String file, Sources context, Callable<ArrowReader> opener) throws IOException {
        this.file = file;
        this.context = context;
        reader = reading(opener);
        try {
            batch = reading(reader::getVectorSchemaRoot);
            addLeaves(batch.getSchema().getFields(), "", List.of());
            names = Source.namesOf(leaves.stream().map(Leaf::name).toList(), file);
            boolean result = batch.getSchema().getCustomMetadata().containsKey(RESULT_KEY);
            origin = new Chunk.Origin(file, result ? Chunk.Syntax.RESULT : Chunk.Syntax.COLUMNAR);
            sliceRows = Math.max(1, MAX_CELLS / Math.max(1, names.size()));
        } catch (RuntimeException e) {
            reader.close();
            throw e;
        }
    }

    /** Takes the channel over. */
    static Source ofFile(String name, SeekableByteChannel channel, boolean parquet, Sources context)
            throws IOException {
        try {
            return new ArrowSource(
                    name,
                    context,
                    () -> parquet
                            ? ParquetReader.open(
                                    name, channel, context.exclusions()::excludes, MAX_CELLS, context.allocator())
                            : IpcReaders.ofFile(channel, context.allocator()));
        } catch (IOException | RuntimeException e) {
            channel.close();
            throw e;
        }
    }

    static Source ofStream(String name, InputStream in, Sources context) throws IOException {
        return new ArrowSource(name, context, () -> IpcReaders.ofStream(in, context.allocator()));
    }

    @Override
    public List<String> names() {
        return names;
    }

    @Override
    public @Nullable Supplier<Chunk> next() {
        while (rowInBatch == batch.getRowCount()) {
            rowInBatch = 0;
            if (!reading(reader::loadNextBatch)) {
                // A file with no rows still has types.
                return started ? null : chunk(0, reading(() -> slice(0)));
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
                return chunk(rows, columns);
            }
            sliceRows = rows / 2;
        }
    }

    @Override
    public void close() throws IOException {
        reader.close();
    }

    private void addLeaves(List<Field> fields, String prefix, List<Integer> parents) {
        for (int position = 0; position < fields.size(); position++) {
            Field field = fields.get(position);
            String name = prefix + field.getName();
            List<Integer> path =
                    Stream.concat(parents.stream(), Stream.of(position)).toList();
            if (context.exclusions().excludes(name)) {
                continue;
            }
            if (field.getType() instanceof ArrowType.Struct) {
                addLeaves(field.getChildren(), name + ".", path);
                continue;
            }
            if (field.getType() instanceof ArrowType.Duration duration) {
                noteDuration(name, duration.getUnit());
            }
            leaves.add(new Leaf(name, path));
        }
    }

    private void noteDuration(String column, TimeUnit unit) {
        TimeUnit earlier = context.durationUnits().putIfAbsent(column, unit);
        if (earlier == null) {
            context.notes()
                    .accept("Column " + column + " holds durations, which are stored as numbers of " + plural(unit)
                            + ".");
        } else if (earlier != unit) {
            throw Refusal.of(file + " has the durations of column " + column + " in " + plural(unit)
                    + ", and an earlier file in " + plural(earlier) + "; give them one unit, or "
                    + Exclusions.offer(column));
        }
    }

    private static String plural(TimeUnit unit) {
        return unit.name().toLowerCase(Locale.ROOT) + "s";
    }

    private Supplier<Chunk> chunk(int rows, List<Cells> columns) {
        long[] numbers = LongStream.rangeClosed(rowsRead + 1, rowsRead + rows).toArray();
        rowInBatch += rows;
        rowsRead += rows;
        started = true;
        return () -> new Chunk(origin, numbers, names, columns);
    }

    private List<Cells> slice(int rows) {
        List<Cells> columns = new ArrayList<>();
        for (Leaf leaf : leaves) {
            FieldVector vector = member(leaf.path(), rows);
            TransferPair slice = vector.getTransferPair(vector.getField(), context.allocator());
            try (FieldVector part = (FieldVector) slice.getTo()) {
                if (rows > 0) {
                    slice.splitAndTransfer(rowInBatch, rows);
                }
                part.setValueCount(rows);
                columns.add(ArrowCells.of(part, reader, rowsRead + 1, context.settings()));
            } catch (RunfoldException e) {
                throw Refusal.of(e.getMessage() + "; " + Exclusions.offer(leaf.name()));
            }
        }
        return columns;
    }

    /** The vector at a path. Of its next rows, those in a null struct are made null, since they may hold anything. */
    private FieldVector member(List<Integer> path, int rows) {
        FieldVector vector = batch.getVector(path.get(0));
        for (int position : path.subList(1, path.size())) {
            FieldVector struct = vector;
            vector = struct.getChildrenFromFields().get(position);
            for (int row = rowInBatch; row < rowInBatch + rows; row++) {
                if (struct.isNull(row) && !vector.isNull(row)) {
                    vector.setNull(row);
                }
            }
        }
        return vector;
    }

    /** The readers fail in many ways on a damaged file, and none of them names it. */
    private <T> T reading(Callable<T> step) {
        try {
            return step.call();
        } catch (UnreadableColumn e) {
            throw Refusal.of(file + ", " + e.getMessage() + "; " + Exclusions.offer(e.column()));
        } catch (RunfoldException e) {
            throw Refusal.of(file + ", " + e.getMessage());
        } catch (OutOfMemoryException | OutOfMemoryError e) {
            throw Refusal.of(file + " has a batch or row group too large for this process; write smaller ones, or give"
                    + " Java more memory, as in RUNFOLD_JAVA_OPTS=-Xmx4g");
        } catch (Exception e) {
            String cause = String.valueOf(Throwables.getRootCause(e).getMessage());
            // Arrow's reader tells a narrow decimal from damage only by its message.
            throw Refusal.of(
                    cause.contains("only supports 128-bit and 256-bit decimal")
                            ? file + " has decimals of 32 or 64 bits, which cannot be read; cast them to decimal128"
                            : "cannot read " + file + ", which may be cut short or damaged: " + cause);
        } catch (UnsatisfiedLinkError | ExceptionInInitializerError e) {
            throw Refusal.of("cannot read " + file + ": the native library for it does not load on this system ("
                    + Throwables.getRootCause(e).getMessage() + ")");
        }
    }
}
