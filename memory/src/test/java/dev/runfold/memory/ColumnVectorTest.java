package dev.runfold.memory;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class ColumnVectorTest {
    @AutoClose
    private final Account account = Account.unlimited();

    @Test
    void agreesWithAListThroughAnyCopies() {
        for (int seed = 0; seed < 500; seed++) {
            Random random = new Random(seed);
            List<String> expected = new ArrayList<>();
            ColumnVector vector = new ColumnVector(DataType.STRING, account);
            for (int step = 0; step < 6; step++) {
                List<String> texts = texts(random);
                ColumnVector source = vector(texts, random.nextBoolean());
                int from = random.nextInt(texts.size());
                int to = from + random.nextInt(texts.size() - from + 1);
                int[] rows = random.ints(to, 0, texts.size()).toArray();
                switch (random.nextInt(4)) {
                    case 0 -> {
                        vector.append(source, from, to);
                        expected.addAll(texts.subList(from, to));
                    }
                    case 1 -> {
                        vector.append(source, rows, from, to);
                        Arrays.stream(rows, from, to).forEach(row -> expected.add(texts.get(row)));
                    }
                    case 2 -> {
                        vector.gatherCopy(source, rows, to);
                        expected.clear();
                        Arrays.stream(rows).forEach(row -> expected.add(texts.get(row)));
                    }
                    default -> vector.compactDictionary();
                }
                source.clear();
                assertThat(texts(vector)).as("seed %d", seed).isEqualTo(expected);
                assertThat(vector.validity().countNulls(0, vector.size()))
                        .isEqualTo(Collections.frequency(expected, null));
            }
        }
    }

    @Test
    void comparesAsTheBytesDo() {
        for (int seed = 0; seed < 100; seed++) {
            Random random = new Random(seed);
            List<String> texts = texts(random);
            ColumnVector vector = vector(texts, random.nextBoolean());
            for (int a = 0; a < texts.size(); a++) {
                int b = random.nextInt(texts.size());
                assertThat(vector.same(a, vector, b)).isEqualTo(Objects.equals(texts.get(a), texts.get(b)));
                if (texts.get(a) != null && texts.get(b) != null) {
                    assertThat(Integer.signum(vector.compare(a, vector, b)))
                            .isEqualTo(Integer.signum(Arrays.compareUnsigned(vector.bytes(a), vector.bytes(b))));
                }
            }
        }
    }

    @Test
    void rowsThatShareACodeStillDoInACopy() {
        ColumnVector copy = new ColumnVector(DataType.STRING, account);
        copy.append(vector(List.of("ok", "failed", "ok", "failed", "ok", "ok"), true), 0, 6);
        assertThat(copy.dictionary().size()).isEqualTo(2);
    }

    @Test
    void aWrongIndexOrAClosedAccountRaisesAnException() {
        long before = Account.unlimitedBytes();
        LongArray words = new LongArray(account, 8);
        assertThatThrownBy(() -> words.get(words.length())).isInstanceOf(IndexOutOfBoundsException.class);
        assertThatThrownBy(() -> words.set(-1, 0)).isInstanceOf(IndexOutOfBoundsException.class);
        assertThatThrownBy(() -> words.set(1, words, 0, words.length())).isInstanceOf(IndexOutOfBoundsException.class);
        account.close();
        assertThatThrownBy(() -> words.get(0)).isInstanceOf(IndexOutOfBoundsException.class);
        assertThat(Account.unlimitedBytes()).isEqualTo(before);
    }

    private static List<String> texts(Random random) {
        int distinct = 1 + random.nextInt(random.nextBoolean() ? 4 : 100);
        int nullsIn10 = random.nextBoolean() ? 0 : random.nextInt(11);
        return random.ints(1 + random.nextInt(80), 0, distinct)
                .mapToObj(n -> random.nextInt(10) < nullsIn10 ? null : "é".repeat(n % 13) + (n == 0 ? "" : n))
                .toList();
    }

    @Test
    void wordsLeftOverFromEarlierValuesDoNotMakeAVectorFlat() {
        ColumnVector vector = vector(List.of("a", "b"), false);
        assertThat(vector.isFlat(2)).isTrue();
        vector.reset(2);
        assertThat(vector.isFlat(2)).isFalse();
    }

    private ColumnVector vector(List<String> texts, boolean shareCodes) {
        ColumnVector vector = new ColumnVector(DataType.STRING, account);
        for (String text : texts) {
            if (text == null) {
                vector.appendNull();
            } else if (shareCodes && texts.indexOf(text) < vector.size()) {
                vector.append(vector.word(texts.indexOf(text)));
            } else {
                vector.append(vector.ownDictionary().add(text.getBytes(UTF_8)));
            }
        }
        return vector;
    }

    private static List<String> texts(ColumnVector vector) {
        return IntStream.range(0, vector.size())
                .mapToObj(row -> vector.isNull(row) ? null : new String(vector.bytes(row), UTF_8))
                .toList();
    }
}
