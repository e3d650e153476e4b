package dev.runfold.memory;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class KeyTableTest {
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void shuffledRowsGetTheIdsOfTheirFirstAppearance(boolean withEmpty) {
        SplittableRandom random = new SplittableRandom(1);
        Map<List<Object>, Integer> expected = new HashMap<>();
        try (Account memory = Account.unlimited()) {
            List<DataType> types = List.of(DataType.INT, DataType.STRING);
            KeyTable table = new KeyTable(types, memory);
            Batch rows = Batch.empty(types, memory);
            int[] wanted = new int[1000];
            int[] ids = new int[wanted.length];
            LongArray hashes = new LongArray(memory, wanted.length);
            for (int round = 0; round < 200; round++) {
                rows.clear();
                for (int row = 0; row < wanted.length; row++) {
                    long number = random.nextInt(3);
                    int value = random.nextInt(30_000);
                    String text = withEmpty && value % 100 == 0 ? "" : "v".repeat(value % 40) + value;
                    rows.column(0).append(number);
                    rows.column(1).append(rows.column(1).ownDictionary().add(text.getBytes(StandardCharsets.UTF_8)));
                    wanted[row] = expected.computeIfAbsent(List.of(number, text), key -> expected.size());
                }
                table.internShuffled(rows.columns(), wanted.length, hashes, ids);
                assertThat(ids).isEqualTo(wanted);
            }
        }
    }

    @Test
    void keysThatWereAppendedAsDistinctAreFoundAmongThoseOfTheSameHash() {
        // So many keys that some dozens share all 32 bits of a hash.
        int count = 400_000;
        try (Account memory = Account.unlimited()) {
            List<DataType> types = List.of(DataType.INT, DataType.INT);
            KeyTable table = new KeyTable(types, memory);
            Batch rows = Batch.empty(types, memory);
            for (int row = 0; row < 2 * count; row++) {
                rows.column(0).append(row < count + 9 ? 5 : row % 2 + 5);
                rows.column(1).append(row < count + 9 ? row : row % count);
            }
            int[] ids = new int[2 * count];
            table.appendDistinct(rows.columns(), count, ids);
            table.findAll(rows.columns(), ids.length, new LongArray(memory, ids.length), ids);
            int[] expected = IntStream.range(0, ids.length)
                    .map(row -> row < count ? row : row < count + 9 || row % 2 == 1 ? -1 : row - count)
                    .toArray();
            assertThat(Arrays.mismatch(ids, expected)).isEqualTo(-1);
        }
    }

    private static final double[] FLOATS = {
        0.0,
        -0.0,
        1.5,
        -1.5,
        Double.NaN,
        Double.longBitsToDouble(0xfff8000000000123L),
        Double.POSITIVE_INFINITY,
        Double.NEGATIVE_INFINITY,
        Double.MIN_VALUE
    };

    @Test
    void numbersTuplesAsAHashMapDoes() {
        Random random = new Random(1);
        List<DataType> types = List.of(DataType.STRING, DataType.INT, DataType.FLOAT);
        KeyTable table = new KeyTable(types, Account.unlimited());
        Batch probe = Batch.empty(types, Account.unlimited());
        for (int round : new int[] {40_000, 50, 5000}) {
            table.clear();
            Map<List<Object>, Integer> expected = new HashMap<>();
            for (int i = 0; i < round; i++) {
                String text = random.nextInt(9) == 0
                        ? null
                        : "\0".repeat(random.nextInt(20)) + (random.nextBoolean() ? "" : random.nextInt(30));
                Long integer = random.nextInt(3) == 0 ? null : (long) random.nextInt(2);
                double number = FLOATS[random.nextInt(FLOATS.length)];
                probe.clear();
                if (text == null) {
                    probe.column(0).appendNull();
                } else {
                    probe.column(0).append(probe.column(0).ownDictionary().add(text.getBytes(StandardCharsets.UTF_8)));
                }
                if (integer == null) {
                    probe.column(1).appendNull();
                } else {
                    probe.column(1).append(integer);
                }
                probe.column(2).append(Double.doubleToRawLongBits(number));
                List<Object> key = Arrays.asList(text, integer, number + 0.0);
                assertThat(table.find(probe.columns(), 0)).isEqualTo(expected.getOrDefault(key, -1));
                expected.putIfAbsent(key, expected.size());
                assertThat(table.intern(probe.columns(), 0)).isEqualTo(expected.get(key));
            }
        }
    }

    @Test
    void sortableFloatsOrderAsValuesWithNanLast() {
        for (double a : FLOATS) {
            for (double b : FLOATS) {
                long left = Floats.sortable(Double.doubleToRawLongBits(a));
                long right = Floats.sortable(Double.doubleToRawLongBits(b));
                assertThat(Long.compare(left, right)).isEqualTo(Double.compare(a + 0.0, b + 0.0));
                assertThat(Double.compare(Double.longBitsToDouble(Floats.fromSortable(left)), a + 0.0))
                        .isZero();
            }
        }
    }

    @Test
    void rowsSortStably() {
        int[] keys = new Random(2).ints(5000, 0, 40).toArray();
        int[] rows = IntStream.range(0, keys.length).toArray();
        new RowSorter(Account.unlimited()).sort(rows, 0, rows.length, (a, b) -> Integer.compare(keys[a], keys[b]));
        assertThat(Arrays.stream(rows).boxed().toList())
                .isEqualTo(IntStream.range(0, keys.length)
                        .boxed()
                        .sorted(Comparator.comparingInt(row -> keys[row]))
                        .toList());
    }
}
