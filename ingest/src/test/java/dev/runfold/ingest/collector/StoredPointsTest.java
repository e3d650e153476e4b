package dev.runfold.ingest.collector;

import static dev.runfold.ingest.collector.RemoteWriteTest.sample;
import static dev.runfold.ingest.collector.RemoteWriteTest.series;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.runfold.ResultCursor;
import dev.runfold.Runfold;
import dev.runfold.error.ErrorCode;
import io.opentelemetry.proto.metrics.v1.ExponentialHistogramDataPoint;
import io.opentelemetry.proto.metrics.v1.Metric;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** From a request's bytes to the answers of queries. */
class StoredPointsTest {
    private static final long MINUTE = 60_000_000_000L;
    private static final long NINE = 1_767_258_000_000_000_000L;
    private static final Decoder LINES = new LineProtocol(Precision.NANOSECONDS, 0);

    private Runfold db;

    @BeforeEach
    void open(@TempDir Path folder) {
        db = Runfold.open(folder);
    }

    @AfterEach
    void close() {
        db.close();
    }

    private Outcome write(Decoder decoder, byte[] body) {
        return decoder.decode(body, body.length, db.engine().allocator(), batches -> db.write("public", batches));
    }

    private void write(Metric.Builder metric) {
        assertThat(write(Otlp.PROTOBUF, OtlpTest.request(metric).toByteArray()).message())
                .isEmpty();
    }

    /** The names of the columns, and then the rows. */
    private List<String> query(String sql) {
        try (ResultCursor rows = db.rows(sql)) {
            List<String> lines = new ArrayList<>(List.of(String.join(" | ", rows.columns())));
            while (rows.next()) {
                lines.add(rows.columns().stream()
                        .map(column -> String.valueOf(rows.get(column, Object.class)))
                        .collect(Collectors.joining(" | ")));
            }
            return lines;
        }
    }

    @Test
    void aStaleMarkerIsNoSample() {
        write(
                RemoteWrite.V1,
                RemoteWriteTest.request(series("__name__", "m", "value", "a label", "time", "too")
                        .message(2, sample(4, 1))
                        .message(
                                2, new Proto().fixed64(1, RemoteWriteTest.STALE).varint(2, 2))
                        .message(2, sample(6, 3))));
        assertThat(query("SELECT COUNT(*), AVG(value::field), MIN(time_) FROM m"))
                .endsWith("2 | 5.0 | too");
    }

    @Test
    void theEnginesRefusalsGetTheirLines() {
        Outcome outcome = write(
                LINES,
                "# c\na v=1 1\nb s=\"x\ny\" 1\na v=\"text\" 2\nb,k s=\"\" 2\nb s=1 3\na v=2i 3\n".getBytes(UTF_8));
        assertThat(outcome.refusals()).extracting(Outcome.Refused::number).containsExactly(5L, 6L, 7L);
        assertThat(outcome.refusals().get(0).code()).isEqualTo(ErrorCode.TYPE_MISMATCH);
        assertThat(query("SELECT SUM(v) FROM a")).endsWith("3.0");
    }

    /** The histogram is sent once by each protocol. */
    @Test
    void thePagesExamplesGiveWhatItShows() throws IOException {
        String page = Files.readString(Path.of("../docs/collectors.md"));
        write(LINES, page.replaceFirst("(?s).*```influx\n([^`]*)```.*", "$1").getBytes(UTF_8));
        long[] minutes = {0, 1, 6};
        long[][] upTo = {{3, 3}, {53, 103}, {63, 113}};
        Metric.Builder explicit = Metric.newBuilder().setName("request_seconds");
        for (int nth = 0; nth < minutes.length; nth++) {
            long time = NINE + minutes[nth] * MINUTE;
            for (String le : List.of("0.25", "1.0", "+Inf")) {
                write(
                        RemoteWrite.V1,
                        RemoteWriteTest.request(series("__name__", "request_seconds_bucket", "le", le)
                                .message(2, sample((double) upTo[nth][le.equals("0.25") ? 0 : 1], time / 1_000_000))));
            }
            explicit.getHistogramBuilder()
                    .setAggregationTemporalityValue(2)
                    .addDataPointsBuilder()
                    .setTimeUnixNano(time)
                    .addAllExplicitBounds(List.of(0.25, 1.0))
                    .addAllBucketCounts(List.of(upTo[nth][0], upTo[nth][1] - upTo[nth][0], 0L));
        }
        write(explicit);
        Metric.Builder exponential = Metric.newBuilder().setName("reply_bytes");
        exponential
                .getExponentialHistogramBuilder()
                .setAggregationTemporalityValue(1)
                .addDataPointsBuilder()
                .setTimeUnixNano(NINE)
                .getPositiveBuilder()
                .setOffset(9)
                .addAllBucketCounts(List.of(90L, 10L));
        write(exponential);
        Matcher example =
                Pattern.compile("```sql\n([^`]*);\n```[^`]*```text\n([^`]*)```").matcher(page);
        int examples = 0;
        for (; example.find(); examples++) {
            assertThat(String.join("\n", query(example.group(1)))).isEqualToIgnoringWhitespace(example.group(2));
        }
        assertThat(examples).isEqualTo(3);
        assertThat(query("SELECT temporality, COUNT(*) FROM request_seconds_bucket GROUP BY 1 ORDER BY 1"))
                .endsWith("cumulative | 9", "null | 9");
    }

    /**
     * Senders observe random values, merge their buckets and restart. The estimate of each minute must lie in the bucket, at
     * the coarsest scale, of the true quantile of what was observed in that minute.
     */
    @Test
    void exponentialHistogramsGiveTheQuantilesOfWhatWasObserved() {
        for (long seed : Samples.seeds().filter(each -> each % 10 == 0).toArray()) {
            Random random = new Random(seed);
            Map<Integer, List<Double>> byMinute = new TreeMap<>();
            for (int sender = 0; sender < 3; sender++) {
                write(observe(random, "h" + seed, sender, byMinute));
            }
            double fraction = (1 + random.nextInt(99)) / 100.0 + 1e-7;
            List<String> estimates = query("SELECT NATIVE_HISTOGRAM_QUANTILE(buckets, " + fraction + ") AS q FROM h"
                    + seed + " GROUP BY time ORDER BY time");
            byMinute.forEach((minute, values) -> {
                Collections.sort(values);
                double truth = values.get((int) (fraction * values.size()));
                double estimate = Double.parseDouble(estimates.get(1 + minute));
                assertThat(Math.log(estimate / truth) / Math.log(2))
                        .as("seed %d, minute %d", seed, minute)
                        .isCloseTo(0, within(0.25));
            });
        }
    }

    /** Sender 0 sends deltas, and of the others only sender 1 says when it started. Each minute's values have another size. */
    private static Metric.Builder observe(Random random, String name, int sender, Map<Integer, List<Double>> byMinute) {
        Metric.Builder metric = Metric.newBuilder().setName(name);
        var histogram = metric.getExponentialHistogramBuilder().setAggregationTemporalityValue(sender == 0 ? 1 : 2);
        List<Double> kept = new ArrayList<>();
        int scale = 5;
        long start = 1;
        for (int minute = 0; minute < 12; minute++) {
            if (sender == 0 || random.nextInt(5) == 0) {
                kept.clear();
                scale = 5;
                start++;
            }
            scale = Math.max(2, scale - random.nextInt(2));
            double size = Math.exp(random.nextGaussian() * 3);
            List<Double> fresh = random.doubles(20)
                    .map(u -> size * Math.exp(4 * u) * (u < 0.1 ? -1 : 1))
                    .boxed()
                    .toList();
            kept.addAll(fresh);
            if (minute > 0 || sender == 0) {
                byMinute.computeIfAbsent(minute, key -> new ArrayList<>()).addAll(fresh);
            }
            var point = histogram
                    .addDataPointsBuilder()
                    .setTimeUnixNano(NINE + minute * MINUTE)
                    .setScale(scale);
            point.setStartTimeUnixNano(sender == 1 ? start : 0)
                    .addAllAttributes(OtlpTest.attributes(Map.of("sender", "s" + sender)));
            fill(point.getPositiveBuilder(), kept, 1, scale);
            fill(point.getNegativeBuilder(), kept, -1, scale);
        }
        return metric;
    }

    private static void fill(
            ExponentialHistogramDataPoint.Buckets.Builder buckets, List<Double> values, int sign, int scale) {
        TreeMap<Integer, Long> counts = new TreeMap<>();
        values.stream()
                .filter(value -> value * sign > 0)
                .forEach(value -> counts.merge(
                        (int) Math.floor(Math.log(value * sign) / Math.log(2) * (1 << scale)), 1L, Long::sum));
        if (!counts.isEmpty()) {
            buckets.setOffset(counts.firstKey());
            IntStream.rangeClosed(counts.firstKey(), counts.lastKey())
                    .forEach(index -> buckets.addBucketCounts(counts.getOrDefault(index, 0L)));
        }
    }
}
