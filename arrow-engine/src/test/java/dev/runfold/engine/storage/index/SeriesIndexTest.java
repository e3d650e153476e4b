package dev.runfold.engine.storage.index;

import static org.assertj.core.api.Assertions.assertThat;

import dev.runfold.engine.NoLeaks;
import dev.runfold.engine.expr.Values;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.roaringbitmap.RoaringBitmap;

/** Takes an index through writes, flushes, sweeps and merges in any order, beside a map of the series that are held. */
@ExtendWith(NoLeaks.class)
class SeriesIndexTest {
    private static final List<DataType> TYPES = List.of(DataType.STRING, DataType.INT, DataType.STRING);

    private final Map<List<Object>, Integer> held = new HashMap<>();
    private final List<Segment> stored = new ArrayList<>();
    private SeriesIndex index = new SeriesIndex();
    private Random random = new Random(0);
    private int size;

    @Test
    void aHeldSeriesKeepsItsIdAndItsValuesTheirCodes() {
        for (int seed = 0; seed < Integer.getInteger("seeds", 40); seed++) {
            random = new Random(seed * 7919L);
            size = seed % 20 == 0 ? 3000 : 1 + random.nextInt(60);
            index = new SeriesIndex();
            held.clear();
            stored.clear();
            for (int step = 0; step < 25; step++) {
                switch (random.nextInt(5)) {
                    case 0 -> flush();
                    case 1 -> sweep();
                    case 2 -> merge(random.nextBoolean());
                    default -> write(keys());
                }
                check();
            }
        }
    }

    @Test
    void idsAndCodesStayAsDenseAsTheSeriesThatLiveAtOneTime() {
        for (int round = 0; round < 200; round++) {
            List<List<Object>> keys = new ArrayList<>();
            for (int pod = 0; pod < 50; pod++) {
                keys.add(List.of("pod " + round + " " + pod, (long) round, "x"));
            }
            write(keys);
            flush();
            long now = round;
            held.keySet().removeIf(key -> !key.get(0).toString().endsWith("0 7") && (Long) key.get(1) < now);
            markDead();
            merge(true);
        }
        check();
        try (SeriesView view = index.view(stored)) {
            assertThat(view.count()).isEqualTo(50 + 20);
            assertThat(List.of(view.endId(), view.endCode(0))).allMatch(end -> end <= 2 * 50 + 20 + 1);
        }
    }

    @Test
    void theHashesOfStoredSegmentsNeverChange() {
        try (Account account = Account.unlimited()) {
            SeriesKeys key = new SeriesKeys(batch(List.of(List.of("a longer tag value", -7L, "")), account));
            assertThat(List.of(key.valueHash(0, 0), key.valueHash(1, 0), key.keyHash(0)))
                    .containsExactly(1887517443, 2037348745, -1316261424);
        }
    }

    private List<List<Object>> keys() {
        Set<List<Object>> keys = new LinkedHashSet<>();
        int first = random.nextInt(3 * size);
        boolean inOrder = random.nextBoolean();
        // With every other number, the first tag tells the series of a write apart.
        int step = 1 + random.nextInt(2);
        for (int i = 0, count = 1 + random.nextInt(size); i < count; i++) {
            int number = inOrder ? first + i * step : random.nextInt(4 * size);
            keys.add(Arrays.asList(
                    number == 11 ? null : "p".repeat(number / 2 % 19) + number / 2,
                    number % 7 == 0 ? null : (Long) (number % 5 * (Long.MIN_VALUE / 3)),
                    number % 13 == 0 ? null : "é".repeat(number % 3)));
        }
        return List.copyOf(keys);
    }

    private void write(List<List<Object>> keys) {
        add(keys, lookUp(keys));
    }

    private SeriesLookup lookUp(List<List<Object>> keys) {
        try (Account account = Account.unlimited();
                SeriesLookup lookup = index.newLookup(stored)) {
            lookup.run(batch(keys, account));
            return lookup;
        }
    }

    private void add(List<List<Object>> keys, SeriesLookup made) {
        SeriesLookup lookup = index.isCurrent(made) ? made : lookUp(keys);
        index.add(lookup);
        for (int row = 0; row < keys.size(); row++) {
            int id = lookup.ids()[row];
            assertThat(held.containsKey(keys.get(row)) && lookup.isNew(row)).isFalse();
            assertThat(held.computeIfAbsent(keys.get(row), key -> id)).isEqualTo(id);
        }
    }

    private void flush() {
        index.freeze();
        if (!index.frozen().isEmpty()) {
            stored.add(SegmentWriter.toHeap(new SegmentMerge(index.frozen(), () -> {})));
        }
        index.flushed();
    }

    /** With one write during the sweep, and one that was looked up before it and is added after it. */
    private void sweep() {
        double share = random.nextDouble();
        held.keySet().removeIf(key -> random.nextDouble() < share);
        List<List<Object>> slow = keys();
        SeriesLookup early = lookUp(slow);
        Map<Segment, RoaringBitmap> unheld = beginSweep();
        if (random.nextBoolean()) {
            write(keys());
        }
        index.markDead(unheld);
        index.stopWatching();
        add(slow, early);
    }

    private void markDead() {
        index.markDead(beginSweep());
        index.stopWatching();
    }

    private Map<Segment, RoaringBitmap> beginSweep() {
        index.watch();
        RoaringBitmap ids = new RoaringBitmap();
        held.values().forEach(ids::add);
        Map<Segment, RoaringBitmap> unheld = new HashMap<>();
        stored.forEach(segment -> unheld.put(segment, RoaringBitmap.andNot(segment.ids(), ids)));
        return unheld;
    }

    private void merge(boolean all) {
        stored.removeIf(segment -> segment.deadCount() == segment.seriesCount());
        Collections.shuffle(stored, random);
        List<Segment> inputs = stored.subList(all ? 0 : random.nextInt(stored.size() + 1), stored.size());
        if (!inputs.isEmpty()) {
            Segment merged = SegmentWriter.toHeap(new SegmentMerge(inputs, () -> {}));
            inputs.clear();
            stored.add(merged);
        }
    }

    private void check() {
        List<List<Object>> keys = new ArrayList<>(held.keySet());
        int[] ids = keys.stream().mapToInt(held::get).toArray();
        assertThat(new HashSet<>(held.values())).hasSize(ids.length);
        try (Account account = Account.unlimited();
                SeriesView view = index.view(stored)) {
            TagReader reader = new TagReader(view, TYPES.size());
            for (int tag = 0; tag < TYPES.size() && ids.length > 0; tag++) {
                ColumnVector expected = batch(keys, account).column(tag);
                ColumnVector values = new ColumnVector(TYPES.get(tag), account);
                ColumnVector decoded = new ColumnVector(TYPES.get(tag), account);
                ColumnVector codes = new ColumnVector(DataType.INT, account);
                reader.readValues(tag, ids.clone(), ids.length, values);
                reader.readCodes(tag, ids.clone(), ids.length, codes);
                int[] codeOfRow = new int[ids.length];
                Arrays.setAll(codeOfRow, row -> (int) codes.word(row));
                reader.decode(tag, codeOfRow.clone(), ids.length, decoded);
                Map<Object, Integer> codeOfValue = new HashMap<>();
                for (int row = 0; row < ids.length; row++) {
                    Integer earlier = codeOfValue.put(keys.get(row).get(tag), codeOfRow[row]);
                    assertThat(values.same(row, expected, row)
                                    && decoded.same(row, expected, row)
                                    && codes.isNull(row) == expected.isNull(row)
                                    && codeOfRow[row] < view.endCode(tag)
                                    && (earlier == null || earlier == codeOfRow[row]))
                            .isTrue();
                }
                checkPostings(view, tag, keys.get(random.nextInt(keys.size())), account);
            }
        }
    }

    private void checkPostings(SeriesView view, int tag, List<Object> key, Account account) {
        ColumnVector wanted = batch(List.of(key), account).column(tag);
        RoaringBitmap all = new RoaringBitmap();
        held.values().forEach(all::add);
        Set<Integer> expected = held.entrySet().stream()
                .filter(series ->
                        key.get(tag) != null && Objects.equals(series.getKey().get(tag), key.get(tag)))
                .map(Map.Entry::getValue)
                .collect(Collectors.toSet());
        for (RoaringBitmap found :
                List.of(RoaringBitmap.and(view.seriesWith(tag, wanted), all), view.seriesWith(tag, wanted, all))) {
            assertThat(found.stream().boxed().collect(Collectors.toSet())).isEqualTo(expected);
        }
    }

    private static Batch batch(List<List<Object>> keys, Account account) {
        Batch batch = Batch.empty(TYPES, account);
        for (List<Object> key : keys) {
            for (int tag = 0; tag < TYPES.size(); tag++) {
                Values.append(batch.column(tag), key.get(tag));
            }
        }
        batch.setRows(keys.size());
        return batch;
    }
}
