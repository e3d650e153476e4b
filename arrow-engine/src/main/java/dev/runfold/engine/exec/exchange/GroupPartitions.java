package dev.runfold.engine.exec.exchange;

import dev.runfold.engine.exec.Profile.Counter;
import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.fold.CellStates;
import dev.runfold.engine.function.aggregate.StateSpec;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.KeyTable;
import dev.runfold.memory.LongArray;
import dev.runfold.memory.Permutations;
import dev.runfold.memory.SpillCodec;
import dev.runfold.memory.SpillFile;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Partial rows of groups, split by a hash of their keys into the streams of a spill file. All rows of a group reach one
 * stream, in the order in which they were added. One thread at a time.
 */
public final class GroupPartitions implements AutoCloseable {
    private static final int MIN_STAGED_ROWS = 256;
    private static final int MAX_STAGED_ROWS = 1 << 17;
    private static final int MIN_PARTITIONS = 8;
    private static final int MAX_PARTITIONS = 256;
    /** Blocks shorter than this spend more on their metadata and system calls than on their rows. */
    private static final int BLOCK_ROWS = 512;

    private static final int MIN_STAGED_BYTES = 1 << 12;

    private final Shape shape;
    private final int level;
    private final Runnable checkpoint;
    private final int stagedRows;
    private final long stagedBytes;
    private final SpillFile file;
    private final SpillFile.Stream[] streams;
    private final long[] counts;
    private @Nullable Buffer buffer;

    /**
     * What the rows are: {@code keyCount} keys, the row count, then the columns of each state.
     *
     * @param consumer the name in errors
     * @param counter counts the bytes that go to disk
     */
    public record Shape(List<DataType> types, int keyCount, List<StateSpec> states, String consumer, Counter counter) {}

    /** Rows wait here until there are enough to give each partition a block. */
    private static final class Buffer {
        final Account account;
        final Batch rows;
        final SpillCodec codec;
        final LongArray hashes;
        int[] places = {};
        int[] cells = {};

        Buffer(List<DataType> types, Account account) {
            this.account = account;
            rows = Batch.empty(types, account);
            codec = new SpillCodec(account);
            hashes = new LongArray(account);
        }
    }

    /** The partitions take about {@code bytes} of memory. Each {@code level} hashes differently, so a partition can be split again. */
    public GroupPartitions(Shape shape, int level, long bytes, QueryContext context, Runnable checkpoint) {
        this(shape, level, bytes, count(shape.types().size(), bytes), context, checkpoint);
    }

    /** The same with a given number of partitions, as both sides of a join need. */
    public GroupPartitions(
            Shape shape, int level, long bytes, int partitions, QueryContext context, Runnable checkpoint) {
        this.shape = shape;
        this.level = level;
        this.checkpoint = checkpoint;
        stagedRows = stagedRows(shape.types().size(), bytes);
        stagedBytes = Math.max(MIN_STAGED_BYTES, bytes / 4);
        file = context.spillFile(shape.consumer(), shape.counter());
        streams = new SpillFile.Stream[partitions];
        counts = new long[streams.length];
        Arrays.setAll(streams, partition -> file.newStream());
        buffer = new Buffer(shape.types(), context.budget().account(shape.consumer()));
    }

    Shape shape() {
        return shape;
    }

    public void add(Batch batch, int from, int to) {
        Buffer own = Objects.requireNonNull(buffer);
        for (int start = from, end; start < to; start = end) {
            end = Math.min(to, start + stagedRows - own.rows.rows());
            own.rows.append(batch, start, end);
            if (own.rows.rows() == stagedRows || own.rows.dataBytes() >= stagedBytes) {
                flush(own);
            }
        }
    }

    /** Adds the cells of a table from {@code first} on, by way of {@code rows}, a frame's worth at a time. */
    void addCells(CellStates states, int first, PartitionedGrouping.Keys keys, Batch rows, MemoryShare share) {
        Buffer own = Objects.requireNonNull(buffer);
        int most = share.frameRows(shape.types().size());
        own.cells = own.account.grow(own.cells, most);
        for (int from = first; from < states.size(); ) {
            int listed = Math.min(most, states.size() - from);
            for (int row = 0; row < listed; row++) {
                own.cells[row] = from + row;
            }
            int count = states.fit(own.cells, listed, share.frameBytes());
            keys.write(own.cells, count, rows.columns());
            from += states.writeFitting(own.cells, count, share.frameBytes(), rows.columns(), shape.keyCount())
                    ? count
                    : 0;
            add(rows, 0, count);
        }
    }

    /** Ends the adding, and returns the partitions. */
    public List<SpillFile.Stream> finish() {
        flush(Objects.requireNonNull(buffer));
        freeBuffer();
        return List.of(streams);
    }

    /** The rows in a partition, once the adding has ended. */
    public long rows(int partition) {
        return counts[partition];
    }

    /** The number of partitions that rows of so many columns get in about {@code bytes} of memory. */
    public static int count(int columns, long bytes) {
        return Math.max(MIN_PARTITIONS, Math.min(MAX_PARTITIONS, stagedRows(columns, bytes) / BLOCK_ROWS));
    }

    private static int stagedRows(int columns, long bytes) {
        long rowBytes = (columns + 2L) * Long.BYTES;
        return (int) Math.max(MIN_STAGED_ROWS, Math.min(MAX_STAGED_ROWS, bytes / 2 / rowBytes));
    }

    @Override
    public void close() {
        freeBuffer();
        file.close();
    }

    private void freeBuffer() {
        if (buffer != null) {
            buffer.account.close();
            buffer = null;
        }
    }

    private void flush(Buffer own) {
        checkpoint.run();
        int count = own.rows.rows();
        own.hashes.reset(count);
        own.places = own.account.grow(own.places, count);
        LongArray partitionOf = own.hashes;
        int[] rows = own.places;
        KeyTable.hashAll(own.rows.columns(), shape.keyCount(), count, level, partitionOf);
        int[] next = new int[streams.length + 1];
        for (int row = 0; row < count; row++) {
            partitionOf.set(row, ((partitionOf.get(row) >>> Integer.SIZE) * streams.length) >>> Integer.SIZE);
            next[(int) partitionOf.get(row) + 1]++;
        }
        for (int partition = 0; partition < streams.length; partition++) {
            counts[partition] += next[partition + 1];
            next[partition + 1] += next[partition];
        }
        for (int row = 0; row < count; row++) {
            rows[row] = next[(int) partitionOf.get(row)]++;
        }
        // Gathering each partition's rows from all columns instead would miss the cache for every value.
        for (ColumnVector column : own.rows.columns()) {
            Permutations.distribute(column, rows, own.hashes);
        }
        Arrays.setAll(rows, row -> row);
        int blockBytes = (int) Math.min(Batch.FULL_BYTES, stagedBytes / 2);
        for (int partition = 0, from = 0; partition < streams.length; partition++) {
            for (int to; from < next[partition]; from = to) {
                to = own.rows.fit(rows, from, Math.min(next[partition], from + Batch.MAX_ROWS), blockBytes);
                streams[partition].write(own.codec, own.rows, rows, from, to);
            }
        }
        own.rows.clear();
    }
}
