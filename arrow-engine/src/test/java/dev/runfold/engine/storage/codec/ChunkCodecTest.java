package dev.runfold.engine.storage.codec;

import static org.assertj.core.api.Assertions.assertThat;

import dev.runfold.engine.kernel.Kernels;
import dev.runfold.engine.kernel.WarmUp;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import java.nio.LongBuffer;
import java.util.Arrays;
import java.util.Random;
import java.util.function.IntToLongFunction;
import org.junit.jupiter.api.Test;

class ChunkCodecTest {
    static {
        WarmUp.skip();
    }

    private static final int[] SIZES = {1, 2, 3, 7, 30, 127, 128, 129, 720, Batch.MAX_ROWS};

    private final Random random = new Random(4);
    private final ChunkEncoder encoder = new ChunkEncoder();

    @Test
    void anyRangeOfAnyShapeComesBackBitForBit() {
        for (int round = 0; round < 3000; round++) {
            boolean floats = random.nextBoolean();
            ColumnVector values = vector(
                    floats ? DataType.FLOAT : DataType.INT,
                    SIZES[random.nextInt(SIZES.length)],
                    floats ? floatShape() : intShape());
            double nullShare = random.nextBoolean() ? 0 : random.nextDouble();
            int spared = random.nextInt(values.size());
            for (int row = 0; row < values.size(); row++) {
                if (row != spared && random.nextDouble() < nullShare) {
                    values.setNull(row);
                }
            }
            ChunkDecoder decoder = open(values);
            ColumnVector decoded = new ColumnVector(values.type(), Account.unlimited());
            for (int from : new int[] {0, random.nextInt(values.size())}) {
                int to = from == 0 ? values.size() : random.nextInt(from, values.size() + 1);
                decoded.clear();
                decoder.decode(from, to, decoded);
                assertThat(decoded.words().toArray(decoded.size()))
                        .as("round %d", round)
                        .isEqualTo(Arrays.copyOfRange(values.words().toArray(to), from, to));
                for (int row = from; row < to; row++) {
                    if (decoded.isNull(row - from) != values.isNull(row)) {
                        throw new AssertionError("round " + round + ": null flag of row " + row);
                    }
                }
            }
        }
    }

    @Test
    void timesAreFoundWithoutDecoding() {
        for (int round = 0; round < 500; round++) {
            long[] time = {random.nextLong() / 2};
            int irregular = 1 + random.nextInt(50);
            ColumnVector times = vector(
                    DataType.TIMESTAMP,
                    SIZES[random.nextInt(SIZES.length)],
                    row -> time[0] += random.nextInt(irregular) == 0 ? 1 + random.nextInt(9000) : 60);
            ChunkDecoder decoder = open(times);
            for (int row : new int[] {0, times.size() - 1, random.nextInt(times.size())}) {
                assertThat(decoder.get(row)).isEqualTo(times.word(row));
                assertThat(decoder.firstOver(times.word(row), row / 2, times.size()))
                        .isEqualTo(row + 1);
                assertThat(decoder.firstOver(times.word(row) - 1, 0, row + 1)).isEqualTo(row);
            }
        }
    }

    @Test
    void eachShapeGetsACompactEncoding() {
        long[] counter = {1L << 50};
        assertThat(bitsPerValue(DataType.INT, row -> 1_000_000 + random.nextInt(1000)))
                .isLessThan(10.1);
        assertThat(bitsPerValue(DataType.TIMESTAMP, row -> (row + row / 500 * 77) * 60_000_000_000L))
                .isLessThan(0.2);
        assertThat(bitsPerValue(DataType.INT, row -> row / 400 * 123_456_789L % 1_000_003))
                .isLessThan(0.2);
        assertThat(bitsPerValue(DataType.INT, row -> random.nextInt(20) == 0 ? 400 + random.nextInt(100) : 200))
                .isLessThan(1.3);
        assertThat(bitsPerValue(DataType.INT, row -> counter[0] += random.nextInt(16)))
                .isLessThan(4.1);
        assertThat(bitsPerValue(
                        DataType.FLOAT,
                        row -> Double.doubleToRawLongBits(row == 9 ? Math.PI : random.nextInt(50_000) / 100.0)))
                .isLessThan(16.2);
    }

    @Test
    void routingIsPartOfTheFormat() {
        ColumnVector tag = new ColumnVector(DataType.STRING, Account.unlimited());
        tag.append(tag.ownDictionary().add(new byte[] {'h', 'e', 'l', 'l', 'o'}));
        // The published MurmurHash3 value.
        assertThat(StableHash.of(tag, 0)).isEqualTo(0x248bfa47);
    }

    private double bitsPerValue(DataType type, IntToLongFunction shape) {
        Words words = new Words();
        encoder.encode(vector(type, Batch.MAX_ROWS, shape), false, words);
        return 64.0 * words.size() / Batch.MAX_ROWS;
    }

    private ChunkDecoder open(ColumnVector values) {
        Words words = new Words();
        encoder.encode(values, values.hasNulls(), words);
        assertThat(ChunkDecoder.length(words.array()[0])).isEqualTo(words.size());
        ChunkDecoder decoder = new ChunkDecoder(Account.unlimited(), Kernels.create(random.nextBoolean()));
        decoder.open(LongBuffer.wrap(words.array()), 0, words.size(), values.size());
        return decoder;
    }

    private static ColumnVector vector(DataType type, int size, IntToLongFunction shape) {
        ColumnVector vec = new ColumnVector(type, Account.unlimited());
        for (int row = 0; row < size; row++) {
            vec.append(shape.applyAsLong(row));
        }
        return vec;
    }

    private IntToLongFunction intShape() {
        long base = random.nextLong() >> random.nextInt(64);
        long step = random.nextBoolean() ? 1 : random.nextLong() >> random.nextInt(64);
        int shift = random.nextInt(64);
        long[] walk = {base};
        return switch (random.nextInt(6)) {
            case 0 -> row -> base + step * (random.nextLong() >>> shift);
            case 1 -> row -> base + step * row + (random.nextInt(40) == 0 ? random.nextLong() >> shift : 0);
            case 2 -> row -> random.nextInt(12) == 0 ? random.nextLong() >> shift : base;
            case 3 -> row -> walk[0] += step * random.nextInt(5);
            case 4 -> row -> walk[0] += random.nextInt(30) == 0 ? random.nextLong() : 0;
            default -> row -> random.nextBoolean() ? Long.MIN_VALUE : random.nextBoolean() ? Long.MAX_VALUE : 0;
        };
    }

    private IntToLongFunction floatShape() {
        IntToLongFunction ints = intShape();
        double divisor = Math.pow(10, random.nextInt(17));
        int odd = 1 + random.nextInt(100);
        long[] oddBits = {Long.MIN_VALUE, 0x7ff8000000000001L, 0xfff0000000000000L, 1, random.nextLong()};
        return row -> random.nextInt(odd) == 0
                ? oddBits[random.nextInt(oddBits.length)]
                : Double.doubleToRawLongBits((double) ints.applyAsLong(row) / divisor);
    }
}
