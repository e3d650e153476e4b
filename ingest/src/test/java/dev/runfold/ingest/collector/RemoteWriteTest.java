package dev.runfold.ingest.collector;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.fail;

import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.ingest.collector.Decoded.Point;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.xerial.snappy.Snappy;

class RemoteWriteTest {
    static final long STALE = 0x7ff0000000000002L;
    private static final long MILLI = 1_000_000;

    /** A 1.0 series with these names and values of labels. */
    static Proto series(String... labels) {
        Proto series = new Proto();
        for (int at = 0; at < labels.length; at += 2) {
            series.message(1, new Proto().text(1, labels[at]).text(2, labels[at + 1]));
        }
        return series;
    }

    static Proto sample(double value, long millis) {
        return new Proto().number(1, value).varint(2, millis);
    }

    static byte[] request(Proto... series) {
        Proto request = new Proto();
        Stream.of(series).forEach(each -> request.message(1, each));
        return request.toByteArray();
    }

    /** Counts of 2 and 1 from index -1, and of 4 after a gap of two; one negative bucket. */
    static Proto histogram(long millis) {
        return new Proto()
                .varint(1, 13)
                .number(3, 9.5)
                .signed(4, 3)
                .number(5, 0.001)
                .varint(6, 1)
                .message(8, new Proto().signed(1, 2).varint(2, 1))
                .signed(9, 5)
                .message(11, new Proto().signed(1, -1).varint(2, 2))
                .message(11, new Proto().signed(1, 2).varint(2, 1))
                .packed(12, 4, 1, 6)
                .varint(15, millis);
    }

    @Test
    void whatIsEncodedIsDecoded() {
        Samples.seeds().forEach(seed -> {
            Random random = new Random(seed);
            Proto v1 = new Proto();
            Proto v2 = new Proto();
            Map<String, Integer> symbols = new LinkedHashMap<>(Map.of("", 0));
            List<Point> points = new ArrayList<>();
            int sent = 0;
            for (int left = random.nextInt(40); left > 0; left--) {
                String name = Samples.text(random, "ab_:", 2);
                Map<String, String> tags = Samples.tags(random, "");
                List<String> labels = new ArrayList<>();
                tags.forEach((key, value) -> labels.addAll(List.of(key, value)));
                Proto first = series(labels.toArray(String[]::new));
                labels.addAll(List.of("__name__", name));
                Proto second = new Proto()
                        .packed(
                                1,
                                labels.stream()
                                        .mapToLong(text -> symbols.computeIfAbsent(text, key -> symbols.size()))
                                        .toArray());
                for (int samples = random.nextInt(4); samples > 0; samples--, sent++) {
                    boolean stale = random.nextInt(8) == 0;
                    double value = random.nextInt(8) == 0 ? Double.NaN : Samples.finite(random);
                    long millis = random.nextLong() >> 21;
                    Proto sample = stale ? new Proto().varint(2, millis).fixed64(1, STALE) : sample(value, millis);
                    first.message(2, sample).message(3, new Proto().number(2, 1));
                    second.message(2, sample).message(4, new Proto().number(2, 1));
                    if (!stale) {
                        points.add(Point.sample(name, tags, millis * MILLI, value));
                    }
                }
                // Fields may come in any order: a label after the samples, and the symbols after the series.
                v1.message(1, first.message(1, new Proto().text(2, name).text(1, "__name__")));
                v2.message(5, second.message(5, new Proto().varint(1, 1)));
            }
            symbols.keySet().forEach(symbol -> v2.text(4, symbol));
            for (Decoded decoded : List.of(
                    Decoded.of(RemoteWrite.V1, v1.toByteArray()), Decoded.of(RemoteWrite.V2, v2.toByteArray()))) {
                assertThat(decoded.points).as("seed %d", seed).isEqualTo(points);
                assertThat(decoded.outcome).isEqualTo(new Outcome("sample", sent, 0, 0, List.of()));
            }
        });
    }

    @Test
    void metadataAloneSucceedsAndWritesNothing() {
        Decoded decoded = Decoded.of(
                RemoteWrite.V1,
                new Proto().message(3, new Proto().varint(1, 1).text(2, "up")).toByteArray());
        assertThat(decoded.outcome.refused()).isZero();
        assertThat(decoded.writes).isZero();
    }

    @Test
    void aBadSampleCostsNoOther() {
        Decoded decoded = Decoded.of(
                RemoteWrite.V1,
                request(
                        series("job", "x").message(2, sample(1, 1)),
                        series("__name__", "m", "a", "1", "a", "2").message(2, sample(1, 1)),
                        series("__name__", "m")
                                .message(2, sample(1, Long.MAX_VALUE))
                                .message(2, new Proto().varint(1, 5))
                                .bytes(2, (byte) 9, (byte) 0)
                                .message(2, sample(6, 6)),
                        series("__name__", "m")
                                .message(1, new Proto().bytes(2, (byte) -1))
                                .message(2, sample(1, 1))));
        assertThat(decoded.points).containsExactly(Point.sample("m", Map.of(), 6 * MILLI, 6));
        assertThat(String.join("\n", decoded.refusals())).matches("""
                sample 1: the series has no label __name__
                sample 2: label 'a' is given twice
                sample 3: the timestamp 9223372036854775807 is outside .*
                sample 4: .* has the wrong wire type
                sample 5: .* is malformed or cut short
                sample 7: .* is not valid UTF-8""");
    }

    @Test
    void badReferencesCostOnlyTheirSeries() {
        Proto request = new Proto().text(4, "").text(4, "__name__").text(4, "m");
        request.message(5, new Proto().packed(1, 1, 3).message(2, sample(1, 1)).message(2, sample(1, 2)));
        request.message(5, new Proto().packed(1, 1).message(2, sample(1, 1)));
        request.message(5, new Proto().varint(1, 1).varint(1, 2).message(2, sample(4, 4)));
        Decoded decoded = Decoded.of(RemoteWrite.V2, request.toByteArray());
        assertThat(decoded.points).containsExactly(Point.sample("m", Map.of(), 4 * MILLI, 4));
        assertThat(decoded.outcome.message())
                .contains("3 of 4", "sample 2: a label refers to symbol 3", "sample 3: the series has a label with");
    }

    @Test
    void aBodyOfAnotherKindIsRefusedWhole() {
        byte[] v1 = request(series("__name__", "m").message(2, sample(1, 1)), series("__name__", "m"));
        assertThatThrownBy(() -> Decoded.of(RemoteWrite.V2, v1)).hasMessageContaining("the fields of 1.0");
        assertThatThrownBy(
                        () -> Decoded.of(RemoteWrite.V1, new Proto().text(4, "").toByteArray()))
                .hasMessageContaining("the fields of 2.0");
        assertThatThrownBy(() -> Decoded.of(RemoteWrite.V1, Arrays.copyOf(v1, v1.length - 1)))
                .hasMessageContaining("cut short");
    }

    @Test
    void aNativeHistogramKeepsItsHintOfAResetOrOfAGauge() {
        Proto series = series("__name__", "h");
        for (int hint = 1; hint <= 3; hint++) {
            series.message(4, histogram(hint).varint(14, hint));
        }
        assertThat(Decoded.of(RemoteWrite.V1, request(series)).points)
                .map(point -> point.fields().get("buckets").toString().replaceFirst(",\"scale.*", ""))
                .containsExactly(
                        "{\"cumulative\":true,\"start\":0,\"reset\":true",
                        "{\"cumulative\":true,\"start\":0",
                        "{\"cumulative\":false,\"start\":0");
    }

    @Test
    void nativeHistogramsAreStored() {
        Proto custom = new Proto()
                .number(2, 3.5)
                .signed(4, -53)
                .message(11, new Proto().signed(1, 1).varint(2, 2))
                .number(13, 2)
                .number(13, 1.5)
                .number(16, 0.5)
                .number(16, 10);
        Decoded decoded = Decoded.of(
                RemoteWrite.V1,
                request(
                        series("__name__", "h")
                                .message(4, histogram(2))
                                .message(4, new Proto().fixed64(3, STALE))
                                .message(4, histogram(3).signed(12, 1))
                                .message(4, histogram(4).signed(4, 99)),
                        series("__name__", "c").message(4, custom)));
        String buckets = "{\"cumulative\":true,\"start\":0,\"scale\":3,\"zero_threshold\":0.001,\"zero_count\":1,"
                + "\"positive\":[[-1,2],[0,1],[3,4]],\"negative\":[[2,5]]}";
        assertThat(decoded.points)
                .containsExactly(
                        new Point("h", Map.of(), 2 * MILLI, Map.of("buckets", buckets, "count", 13.0, "sum", 9.5)),
                        Point.sample("c_bucket", Map.of("le", "0.5"), 0, 0),
                        Point.sample("c_bucket", Map.of("le", "10.0"), 0, 2),
                        Point.sample("c_bucket", Map.of("le", "+Inf"), 0, 3.5),
                        Point.sample("c_count", Map.of(), 0, 3.5),
                        Point.sample("c_sum", Map.of(), 0, 0));
        assertThat(decoded.outcome.histograms()).isEqualTo(3);
        assertThat(decoded.outcome.message())
                .contains("sample 3: the histogram's spans", "sample 4: the histogram's scale is 99");
    }

    /** Prometheus 3 can send both forms of one histogram, whose buckets must then be the same series. */
    @Test
    void customBoundsAreSpeltAsPrometheusSpellsClassicOnes() {
        List<String> bounds = List.of(
                "-1e+06",
                "-1.0",
                "0.0",
                "1e-100",
                "2.5e-05",
                "0.0001",
                "1.0",
                "2.5",
                "100000.0",
                "999999.5",
                "1e+06",
                "1.048576e+06",
                "1e+21");
        Proto custom = new Proto().signed(4, -53);
        bounds.forEach(bound -> custom.number(16, Double.parseDouble(bound)));
        Decoded decoded =
                Decoded.of(RemoteWrite.V1, request(series("__name__", "c").message(4, custom)));
        assertThat(decoded.points.subList(0, bounds.size()))
                .containsExactlyElementsOf(bounds.stream()
                        .map(bound -> Point.sample("c_bucket", Map.of("le", bound), 0, 0))
                        .toList());
    }

    /** Spelt out, these series would take a gigabyte. */
    @Test
    void symbolsCannotBlowABodyUp() {
        Proto request = new Proto().text(4, "").text(4, "__name__").text(4, "m".repeat(100_000));
        for (int series = 0; series < 10_000; series++) {
            request.message(5, new Proto().packed(1, 1, 2).message(2, new Proto()));
        }
        Outcome outcome = Decoded.within(24 << 20, RemoteWrite.V2, request.toByteArray());
        assertThat(outcome.stored()).isBetween(1000L, 3000L);
        assertThat(outcome.message()).contains("the tags of this request take more than");
    }

    @Test
    void snappyIsCheckedBeforeItIsUnpacked() throws IOException {
        byte[] plain = new byte[100_000];
        byte[] packed = Snappy.compress(plain);
        assertThat(RemoteWrite.uncompress(packed, packed.length, plain.length, byte[]::new))
                .isEqualTo(plain);
        assertThat(RemoteWrite.uncompress(new byte[1], 1, 1, byte[]::new)).isEmpty();
        assertThatThrownBy(() -> RemoteWrite.uncompress(packed, packed.length, 99_999, size -> fail("allocated")))
                .isInstanceOfSatisfying(
                        RunfoldException.class, e -> assertThat(e.code()).isEqualTo(ErrorCode.LIMIT_EXCEEDED));
        for (int length : new int[] {1, 10, packed.length - 1, packed.length - 3}) {
            assertThatThrownBy(() -> RemoteWrite.uncompress(packed, length, 1 << 30, byte[]::new))
                    .hasMessageContaining("not in snappy's block format");
        }
    }
}
