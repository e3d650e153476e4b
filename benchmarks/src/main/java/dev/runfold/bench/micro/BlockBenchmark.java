package dev.runfold.bench.micro;

import dev.runfold.engine.exec.fold.Groups;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.expr.Selector;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.engine.storage.codec.ChunkDecoder;
import dev.runfold.engine.storage.codec.ChunkEncoder;
import dev.runfold.engine.storage.codec.Words;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.DataType;
import dev.runfold.memory.Vec;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.util.List;
import java.util.SplittableRandom;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.BigIntVector;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;

/** The steps of a scan, each on one block of 720 ten-bit integers in spans of 60. */
public class BlockBenchmark extends Micro {
    private static final int ROWS = 720;
    private static final int SPAN = 60;
    private static final Expr COLUMN = new Expr.ColumnRef(0, DataType.INT);

    @Param({"true", "false"})
    public boolean simd;

    private final Account account = Account.unlimited();
    private final Vec values = new Vec(DataType.INT, account);
    private final Vec fewValues = new Vec(DataType.INT, account);
    private final Batch batch = new Batch(new Vec[] {values}, ROWS);
    private final Words chunk = new Words();
    private final int[] rows = new int[ROWS];
    private final BigIntVector arrow = new BigIntVector("values", new RootAllocator());
    private final Selector selector = Selector.of(
            new Expr.Call(Op.GT, List.of(COLUMN, new Expr.Literal(DataType.INT, 800L)), DataType.BOOL), account);
    private final Groups groups = new Groups(List.of(COLUMN), account);
    private Kernels kernels = Kernels.create(false);
    private ChunkDecoder decoder = new ChunkDecoder(account, kernels);

    @Setup
    public void encode() {
        new SplittableRandom(1).longs(ROWS, 0, 1000).forEach(value -> {
            values.append(value);
            fewValues.append(value % 5);
        });
        new ChunkEncoder().encode(values, false, chunk);
        kernels = Kernels.create(simd);
        decoder = new ChunkDecoder(account, kernels);
        decoder.open(LongBuffer.wrap(chunk.array()), 0, chunk.size(), ROWS);
        arrow.allocateNew(ROWS);
    }

    @Benchmark
    public Vec unpack() {
        values.clear();
        decoder.decode(0, ROWS, values);
        return values;
    }

    @Benchmark
    public long foldSpans() {
        long total = 0;
        for (int from = 0; from < ROWS; from += SPAN) {
            total ^= kernels.sumInts(values.words(), from, from + SPAN);
        }
        return total;
    }

    @Benchmark
    public long unpackAndFold() {
        unpack();
        return foldSpans();
    }

    /** The same by way of an Arrow vector, which the Vector API of JDK 17 and later cannot both load from. */
    @Benchmark
    public long unpackToArrowAndFold() {
        unpack();
        LongBuffer offHeap = arrow.getDataBuffer()
                .nioBuffer(0, ROWS * Long.BYTES)
                .order(ByteOrder.LITTLE_ENDIAN)
                .asLongBuffer();
        offHeap.put(0, values.words(), 0, ROWS);
        long total = 0;
        for (int from = 0; from < ROWS; from += SPAN) {
            long sum = 0;
            for (int row = from; row < from + SPAN; row++) {
                sum += offHeap.get(row);
            }
            total ^= sum;
        }
        return total;
    }

    @Benchmark
    public int filter() {
        return selector.select(batch, rows);
    }

    /** As a scan filters a stored column. */
    @Benchmark
    public int filterByRange() {
        int found = 0;
        for (int from = 0; from < ROWS; from += Long.SIZE) {
            long passed = kernels.within(values.words(), from, Math.min(Long.SIZE, ROWS - from), 801, Long.MAX_VALUE);
            found = Kernels.listBits(passed, from, rows, found);
        }
        return found;
    }

    @Benchmark
    public int[] groupByRow() {
        groups.ofRows(operand -> fewValues, ROWS, rows);
        return rows;
    }
}
