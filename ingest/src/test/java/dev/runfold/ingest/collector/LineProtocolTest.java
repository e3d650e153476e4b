package dev.runfold.ingest.collector;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.runfold.ingest.collector.Decoded.Point;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.OutOfMemoryException;
import org.apache.arrow.memory.RootAllocator;
import org.junit.jupiter.api.Test;

class LineProtocolTest {
    private static final long NOW = 77;
    private static final Decoder NANOS = new LineProtocol(Precision.NANOSECONDS, NOW);

    /** Bad lines, each with a piece of its reason. */
    private static final List<List<String>> BAD = List.of(
            List.of("m", "has no fields"),
            List.of("m,a=b ", "has no fields"),
            List.of(",a=b v=1", "no measurement"),
            List.of("m, v=1", "a tag has no name"),
            List.of("m,a v=1", "tag 'a' has no value"),
            List.of("m,a= v=1", "tag 'a' has no value"),
            List.of("m,a=b=c v=1", "has an ="),
            List.of("m,a=b,a=c v=1", "tag 'a' is given twice"),
            List.of("m,a=b c v=1", "expected FIELD=VALUE, found 'c'"),
            List.of("m =1", "a field has no name"),
            List.of("m v=1, 5", "a field has no name"),
            List.of("m v=", "field 'v' has no value"),
            List.of("m v=up", "field 'v' is 'up'"),
            List.of("m v=NaN", "field 'v' is 'NaN'"),
            List.of("m v=0x1p3", "is '0x1p3'"),
            List.of("m v=1.5i", "is '1.5i'"),
            List.of("m v=1d", "is '1d'"),
            List.of("m v=-", "is '-'"),
            List.of("m v=i", "is 'i'"),
            List.of("m v=-1u", "is '-1u'"),
            List.of("m v=1e999", "too large for FLOAT"),
            List.of("m v=" + "9".repeat(400), "too large for FLOAT"),
            List.of("m v=9223372036854775808i", "too large for INT"),
            List.of("m v=18446744073709551615u", "too large for INT"),
            List.of("m v=\"a\"b", "no closing quote"),
            List.of("m v=1 1.5", "as the timestamp, found '1.5'"),
            List.of("m v=1 1 2", "as the timestamp, found '1 2'"),
            List.of("m v=1 9223372036854775808", "does not fit"),
            List.of("m v=1 19223372036854775808", "does not fit"),
            List.of("m n=x,s=\"one\ninjected v=1\ntwo\" 5", "field 'n' is 'x'"),
            List.of("m s=\"one\ninjected v=1\ntwo\" x", "as the timestamp"));

    private static Decoded decode(String body) {
        return Decoded.of(NANOS, body.getBytes(UTF_8));
    }

    @Test
    @SuppressWarnings("StringConcatToTextBlock") // A text block would hide the line ends that are being tested.
    void readsEachKindOfValue() {
        assertThat(decode(String.join(
                                "\n",
                                "m s=\"d\\\\\\\"\",n=1i",
                                "  # a comment with a \" in it\r\n",
                                "m\\ 1=,a\\==x\\,y\\z f=1,u=2u,b=T,c=false,e=-.5E+1,g=1.,s=\"\",f=2i  -3 \r",
                                "m n=-9223372036854775808i,s=\"a\\b\nc\" 9223372036854775807"))
                        .points)
                .containsExactlyInAnyOrder(
                        new Point("m", Map.of(), NOW, Map.of("s", "d\\\"", "n", 1L)),
                        new Point(
                                "m 1=",
                                Map.of("a=", "x,y\\z"),
                                -3,
                                Map.of("f", 2L, "u", 2L, "b", true, "c", false, "e", -5.0, "g", 1.0, "s", "")),
                        new Point("m", Map.of(), Long.MAX_VALUE, Map.of("n", Long.MIN_VALUE, "s", "a\\b\nc")));
    }

    @Test
    void aBadLineCostsNoOther() {
        for (List<String> bad : BAD) {
            Decoded decoded = decode("a v=1 1\n" + bad.get(0) + "\nb v=\"x\" 2\n");
            assertThat(decoded.points).as(bad.get(0)).extracting(Point::measure).containsExactly("a", "b");
            assertThat(decoded.outcome.message())
                    .startsWith("1 of 3 lines was refused; line 2: ")
                    .contains(bad.get(1));
            assertThat(decode(bad.get(0)).outcome.refused()).as(bad.get(0)).isOne();
        }
    }

    @Test
    void aStringThatNeverClosesEndsWithItsLine() {
        Decoded decoded = decode("a s=\"open 1\nb v=1 2\nc s=\"x\" 3\nd s=\"open\\");
        assertThat(decoded.points).extracting(Point::measure).containsExactlyInAnyOrder("b", "c");
        assertThat(decoded.outcome.refusals())
                .extracting(Outcome.Refused::number)
                .containsExactly(1L, 4L);
    }

    @Test
    void namesMustBeUtf8AndMessagesArePrintable() {
        Decoded decoded = Decoded.of(NANOS, "m,a=\u00ff v=1\nm \u00ff=1\nm v=\u001b[2J".getBytes(ISO_8859_1));
        assertThat(decoded.outcome.message())
                .contains("line 1: '\ufffd' is not valid UTF-8; line 2: '\ufffd' is not", "'\\u001b[2J'");
    }

    @Test
    void timestampsTakeThePrecision() {
        Map<String, Long> units = Map.of(
                "n", 1L, "\u00b5", 1_000L, "millisecond", 1_000_000L, "s", 1_000_000_000L, "h", 3_600_000_000_000L);
        units.forEach((name, nanos) -> assertThat(
                        Decoded.of(new LineProtocol(Precision.named(name), NOW), "m v=1 -7\nm v=1".getBytes(UTF_8))
                                .points)
                .extracting(Point::time)
                .containsExactly(-7 * nanos, NOW));
        String sizes = "m v=1 1700000000\nm v=1 1700000000000\nm v=1 1700000000000000\nm v=1 1700000000000000000";
        assertThat(Decoded.of(new LineProtocol(Precision.AUTO, NOW), sizes.getBytes(UTF_8)).points)
                .extracting(Point::time)
                .hasSize(4)
                .containsOnly(1_700_000_000_000_000_000L);
        assertThat(Decoded.of(new LineProtocol(Precision.SECONDS, NOW), sizes.getBytes(UTF_8))
                        .outcome
                        .message())
                .startsWith("3 of 4 lines were refused; line 2: the timestamp 1700000000000 is outside the years");
    }

    @Test
    void whatIsEncodedIsDecoded() {
        Samples.seeds().forEach(seed -> {
            Random random = new Random(seed);
            StringBuilder body = new StringBuilder();
            List<Point> points = new ArrayList<>();
            List<Long> badLines = new ArrayList<>();
            for (int left = random.nextInt(150); left > 0; left--) {
                if (random.nextInt(10) == 0) {
                    badLines.add(1 + body.chars().filter(c -> c == '\n').count());
                    body.append(BAD.get(random.nextInt(BAD.size())).get(0));
                } else {
                    points.add(point(random));
                    body.append(encode(points.get(points.size() - 1), random));
                }
                body.append(random.nextInt(5) == 0 ? "\r\n\n" : "\n");
            }
            Decoded decoded = decode(body.toString());
            assertThat(decoded.points.stream().collect(groupingBy(Point::measure)))
                    .as("seed %d", seed)
                    .isEqualTo(points.stream().collect(groupingBy(Point::measure)));
            assertThat(decoded.outcome.refusals())
                    .extracting(Outcome.Refused::number)
                    .isEqualTo(badLines);
            assertThat(decoded.outcome.stored()).isEqualTo(points.size());
        });
    }

    @Test
    void aThousandMeasurementsAreOneWrite() {
        Decoded decoded = decode(IntStream.range(0, 1000)
                .mapToObj(n -> "m" + n + " f" + n + "=1")
                .collect(joining("\n")));
        assertThat(decoded.points).hasSize(1000);
        assertThat(decoded.writes).isOne();
    }

    /** As one dense batch, either body would take 160 MB. */
    @Test
    void sparseFieldsTakeBoundedMemory() {
        String scattered = IntStream.range(0, 20_000)
                .mapToObj(n -> "m f" + n % 1000 + "=1\n")
                .collect(joining());
        String lastIsWide = "m f0=1\n".repeat(19_999)
                + IntStream.range(0, 1000).mapToObj(n -> "f" + n + "=1").collect(joining(",", "m ", ""));
        for (String body : List.of(scattered, lastIsWide)) {
            assertThat(Decoded.within(16 << 20, NANOS, body.getBytes(UTF_8)).stored())
                    .isEqualTo(20_000);
        }
    }

    @Test
    void onlyTheFirstRefusalsAreKept() {
        Outcome outcome = decode("m,a v=1\nx\n".repeat(500)).outcome;
        assertThat(outcome.refused()).isEqualTo(1000);
        assertThat(outcome.refusals())
                .hasSize(100)
                .last()
                .extracting(Outcome.Refused::place)
                .isEqualTo("line 100");
        assertThat(outcome.message()).endsWith("; ...");
    }

    @Test
    void refusedMemoryLeavesNoneTaken() {
        byte[] body = "m,a=b v=1,s=\"x\",b=t 1\nm w=2\n".repeat(100).getBytes(UTF_8);
        for (int limit = 0; limit < 8000; limit += 250) {
            try (BufferAllocator allocator = new RootAllocator(limit)) {
                assertThatThrownBy(() -> NANOS.decode(body, body.length, allocator, new Decoded()))
                        .isInstanceOf(OutOfMemoryException.class);
            }
        }
    }

    private static Point point(Random random) {
        Map<String, String> tags = new LinkedHashMap<>();
        for (int left = random.nextInt(4); left > 0; left--) {
            tags.put(name(random, 2), name(random, 30));
        }
        Map<String, Object> fields = new LinkedHashMap<>();
        for (int left = 1 + random.nextInt(5); left > 0; left--) {
            fields.put(
                    "long_prefix_of_a_name".substring(0, random.nextInt(3) * 9) + name(random, 1),
                    switch (random.nextInt(4)) {
                        case 0 -> random.nextLong() >> random.nextInt(64);
                        case 1 -> random.nextBoolean();
                        case 2 -> Samples.text(random, "a \"\\\n=,é#", 8);
                        default -> Samples.finite(random);
                    });
        }
        return new Point("m" + name(random, 1), tags, random.nextInt(9) == 0 ? NOW : random.nextLong(), fields);
    }

    /** No name can end in a backslash. */
    private static String name(Random random, int most) {
        return Samples.text(random, "ab ,=\"\\😀", most).replaceAll("\\\\$", "\\\\z");
    }

    private static String encode(Point point, Random random) {
        StringBuilder line = new StringBuilder(point.measure().replaceAll("[ ,]", "\\\\$0"));
        point.tags().forEach((name, value) -> line.append("," + escape(name) + "=" + escape(value)));
        line.append(point.fields().entrySet().stream()
                .map(field -> escape(field.getKey()) + "=" + encode(field.getValue(), random))
                .collect(joining(",", " ", "")));
        return line + (point.time() == NOW ? "" : " " + point.time());
    }

    private static String encode(Object value, Random random) {
        if (value instanceof String text) {
            return '"' + text.replaceAll("[\"\\\\]", "\\\\$0") + '"';
        } else if (value instanceof Long whole) {
            return whole + (whole >= 0 && random.nextBoolean() ? "u" : "i");
        } else if (value instanceof Double number && number != 0 && random.nextBoolean()) {
            return BigDecimal.valueOf(number).stripTrailingZeros().toPlainString();
        }
        return value.toString();
    }

    private static String escape(String name) {
        return name.replaceAll("[ ,=]", "\\\\$0");
    }
}
