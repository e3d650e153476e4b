package dev.runfold.ingest.collector;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.util.JsonFormat;
import dev.runfold.ingest.collector.Decoded.Point;
import io.opentelemetry.proto.collector.metrics.v1.ExportMetricsServiceRequest;
import io.opentelemetry.proto.collector.metrics.v1.ExportMetricsServiceResponse;
import io.opentelemetry.proto.common.v1.AnyValue;
import io.opentelemetry.proto.common.v1.KeyValue;
import io.opentelemetry.proto.metrics.v1.Metric;
import io.opentelemetry.proto.metrics.v1.NumberDataPoint;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class OtlpTest {
    private static final List<String> BOUNDS = List.of("-1", "0", "0.0005", "2.5", "10000000");

    static List<KeyValue> attributes(Map<String, String> tags) {
        return tags.entrySet().stream()
                .map(tag -> attribute(tag.getKey(), AnyValue.newBuilder().setStringValue(tag.getValue())))
                .toList();
    }

    private static KeyValue attribute(String name, AnyValue.Builder value) {
        return KeyValue.newBuilder().setKey(name).setValue(value).build();
    }

    static ExportMetricsServiceRequest request(Metric.Builder metric) {
        var request = ExportMetricsServiceRequest.newBuilder();
        request.addResourceMetricsBuilder().addScopeMetricsBuilder().addMetrics(metric);
        return request.build();
    }

    /** A random request, whose points are added to {@code expected}. */
    static ExportMetricsServiceRequest request(Random random, List<Point> expected) {
        var request = ExportMetricsServiceRequest.newBuilder();
        for (int resources = 1 + random.nextInt(2); resources > 0; resources--) {
            var resource = request.addResourceMetricsBuilder().setSchemaUrl("unused");
            Map<String, String> ofResource = Samples.tags(random, "r");
            resource.getResourceBuilder().addAllAttributes(attributes(ofResource));
            for (int scopes = 1 + random.nextInt(2); scopes > 0; scopes--) {
                var scope = resource.addScopeMetricsBuilder();
                Map<String, String> ofScope = Samples.tags(random, "s");
                scope.getScopeBuilder().setName("lib" + scopes).setVersion("1").addAllAttributes(attributes(ofScope));
                Map<String, String> tags =
                        with(with(ofResource, "otel.scope.name", "lib" + scopes), "otel.scope.version", "1");
                ofScope.forEach((name, value) -> tags.put("otel.scope." + name, value));
                for (int metrics = random.nextInt(4); metrics > 0; metrics--) {
                    Metric.Builder metric = scope.addMetricsBuilder()
                            .setName(Samples.text(random, "ab.", 3))
                            .setUnit("s");
                    int kind = random.nextInt(5);
                    int temporality = 1 + random.nextInt(2);
                    for (int points = random.nextInt(4); points > 0; points--) {
                        addPoint(random, metric, kind, temporality, with(tags, "otel.unit", "s"), expected);
                    }
                }
            }
        }
        return request.build();
    }

    private static void addPoint(
            Random random,
            Metric.Builder metric,
            int kind,
            int temporality,
            Map<String, String> shared,
            List<Point> all) {
        Map<String, String> own = Samples.tags(random, "p");
        Map<String, String> tags = new HashMap<>(shared);
        tags.putAll(own);
        if (kind >= 1 && kind <= 3) {
            tags.put("temporality", temporality == 1 ? "delta" : "cumulative");
        }
        int flags = random.nextInt(8) == 0 ? 1 : 0;
        List<Point> expected = flags == 0 ? all : new ArrayList<>();
        String name = metric.getName();
        long time = 1 + (random.nextLong() >>> 2);
        // JsonFormat leaves out a -0 where a 0 is the default.
        double value = Samples.finite(random) + 0.0;
        long count = random.nextInt(3);
        switch (kind) {
            case 0, 1 -> {
                var point = kind == 0
                        ? metric.getGaugeBuilder().addDataPointsBuilder()
                        : metric.getSumBuilder()
                                .setAggregationTemporalityValue(temporality)
                                .addDataPointsBuilder();
                point.addAllAttributes(attributes(own))
                        .setTimeUnixNano(time)
                        .setFlags(flags)
                        .setAsDouble(value);
                point.addExemplarsBuilder().setAsInt(1);
                if (random.nextBoolean()) {
                    value = (double) point.setAsInt(count - 1).getAsInt();
                }
                expected.add(Point.sample(name, tags, time, value));
            }
            case 2 -> {
                var point = metric.getHistogramBuilder()
                        .setAggregationTemporalityValue(temporality)
                        .addDataPointsBuilder();
                point.addAllAttributes(attributes(own))
                        .setTimeUnixNano(time)
                        .setFlags(flags)
                        .addBucketCounts(count);
                for (String bound : BOUNDS.subList(0, random.nextInt(BOUNDS.size() + 1))) {
                    expected.add(Point.sample(name + "_bucket", with(tags, "le", bound), time, (double) count));
                    int more = random.nextInt(3);
                    point.addExplicitBounds(Double.parseDouble(bound)).addBucketCounts(more);
                    count += more;
                }
                expected.add(Point.sample(name + "_bucket", with(tags, "le", "+Inf"), time, (double) count));
                expected.add(Point.sample(name + "_count", tags, time, (double)
                        point.setCount(count).getCount()));
                if (random.nextBoolean()) {
                    point.setSum(value).setMin(0).setMax(7);
                    expected.add(Point.sample(name + "_sum", tags, time, value));
                    expected.add(Point.sample(name + "_min", tags, time, 0));
                    expected.add(Point.sample(name + "_max", tags, time, 7));
                }
            }
            case 3 -> {
                var point = metric.getExponentialHistogramBuilder()
                        .setAggregationTemporalityValue(temporality)
                        .addDataPointsBuilder();
                int offset = random.nextInt(200) - 100;
                point.addAllAttributes(attributes(own))
                        .setTimeUnixNano(time)
                        .setFlags(flags)
                        .setStartTimeUnixNano(1);
                point.setScale(-2)
                        .setZeroCount(count)
                        .setZeroThreshold(0.25)
                        .setCount(count + 309)
                        .setMin(value)
                        .setMax(8)
                        .setSum(9);
                point.getPositiveBuilder().setOffset(offset).addAllBucketCounts(List.of(300L, 0L, 2L));
                point.getNegativeBuilder().addBucketCounts(7);
                String buckets = "{\"cumulative\":" + (temporality == 2)
                        + ",\"start\":1,\"scale\":-2,\"zero_threshold\":0.25,"
                        + "\"zero_count\":" + count + ",\"positive\":[[" + (offset + 1) + ",300],[" + (offset + 3)
                        + ",2]],\"negative\":[[1,7]]}";
                expected.add(new Point(
                        name,
                        tags,
                        time,
                        Map.of("buckets", buckets, "count", count + 309.0, "min", value, "max", 8.0, "sum", 9.0)));
            }
            default -> {
                var point = metric.getSummaryBuilder().addDataPointsBuilder();
                point.addAllAttributes(attributes(own))
                        .setTimeUnixNano(time)
                        .setFlags(flags)
                        .setCount(count)
                        .setSum(value);
                point.addQuantileValuesBuilder();
                point.addQuantileValuesBuilder().setQuantile(0.99).setValue(4);
                expected.add(Point.sample(name, with(tags, "quantile", "0"), time, 0));
                expected.add(Point.sample(name, with(tags, "quantile", "0.99"), time, 4));
                expected.add(Point.sample(name + "_count", tags, time, (double) count));
                expected.add(Point.sample(name + "_sum", tags, time, value));
            }
        }
    }

    private static Map<String, String> with(Map<String, String> tags, String name, String value) {
        Map<String, String> more = new HashMap<>(tags);
        more.put(name, value);
        return more;
    }

    private static List<Decoded> decodeAllForms(ExportMetricsServiceRequest request)
            throws InvalidProtocolBufferException {
        return List.of(
                Decoded.of(Otlp.PROTOBUF, request.toByteArray()),
                decodeJson(JsonFormat.printer().printingEnumsAsInts().print(request)),
                decodeJson(JsonFormat.printer().preservingProtoFieldNames().print(request)));
    }

    private static Decoded decodeJson(String json) {
        return Decoded.of(Otlp.JSON, json.getBytes(UTF_8));
    }

    @Test
    void whatIsEncodedIsDecoded() throws InvalidProtocolBufferException {
        for (long seed : Samples.seeds().toArray()) {
            List<Point> expected = new ArrayList<>();
            for (Decoded decoded : decodeAllForms(request(new Random(seed), expected))) {
                assertThat(decoded.refusals()).isEmpty();
                assertThat(decoded.points)
                        .as("seed %d", seed)
                        .hasSameSizeAs(expected)
                        .hasSameElementsAs(expected);
            }
        }
    }

    @Test
    void attributesOfAnyTypeAreTextAndNoneHidesAnother() throws InvalidProtocolBufferException {
        AnyValue.Builder nested = AnyValue.newBuilder();
        nested.getKvlistValueBuilder()
                .addValues(attribute("z", AnyValue.newBuilder().setDoubleValue(Double.NaN)));
        var array = nested.getKvlistValueBuilder()
                .addValuesBuilder()
                .setKey("a")
                .getValueBuilder()
                .getArrayValueBuilder();
        array.addValuesBuilder().setStringValue("\"");
        array.addValuesBuilder();
        Metric.Builder metric = Metric.newBuilder().setName("m");
        metric.getSumBuilder()
                .addDataPointsBuilder()
                .setTimeUnixNano(1)
                .setAsInt(Long.MAX_VALUE)
                .addAllAttributes(attributes(Map.of("host", "own", "host_", "other", "temporality", "own")))
                .addAttributes(attribute("i", AnyValue.newBuilder().setIntValue(-5)))
                .addAttributes(attribute("d", AnyValue.newBuilder().setDoubleValue(2e-3)))
                .addAttributes(attribute("b", AnyValue.newBuilder().setBoolValue(false)))
                .addAttributes(attribute("x", AnyValue.newBuilder().setBytesValue(ByteString.fromHex("ff00"))))
                .addAttributes(attribute("n", nested));
        var request = request(metric).toBuilder();
        request.getResourceMetricsBuilder(0)
                .getResourceBuilder()
                .addAllAttributes(attributes(Map.of("host", "shared")));
        for (Decoded decoded : decodeAllForms(request.build())) {
            assertThat(decoded.points).singleElement().satisfies(point -> {
                assertThat(point.tags().toString())
                        .isEqualTo(
                                "{b=false, d=0.002, host=shared, host_=other, host__=own, i=-5, "
                                        + "n={\"a\":[\"\\\"\",null],\"z\":\"NaN\"}, temporality=unspecified, temporality_=own, x=/wA=}");
                assertThat(point.fields()).isEqualTo(Map.of("value", 0x1p63, "exact_value", Long.MAX_VALUE));
            });
        }
    }

    @Test
    void aBadPointCostsNoOtherAndIsInTheReply() throws InvalidProtocolBufferException {
        Decoded decoded = decodeJson("""
                {"new": [{"x": 1}], "resourceMetrics": [{"scopeMetrics": [{"metrics": [
                  {"gauge": {"dataPoints": [
                    {"timeUnixNano": 1.0e3, "asDouble": "-Infinity", "exemplars": [{"traceId": "5B8E"}], "flags": null},
                    {"timeUnixNano": "1", "asDouble": "much"}, {"asInt": 1}, {"timeUnixNano": 1}, 7,
                    {"timeUnixNano": "18446744073709551615", "asInt": 1}, {"timeUnixNano": 1, "asInt": 1.5},
                    {"timeUnixNano": 1, "asInt": 1, "attributes": [{"key": "k", "value": {"intValue": []}}]}]}, "name": "g"},
                  {"name": "h", "histogram": {"dataPoints": [
                    {"timeUnixNano": 1, "bucketCounts": [1, 1], "explicitBounds": [1, 2]},
                    {"timeUnixNano": 1, "bucketCounts": [1, 1, 1], "explicitBounds": [2, 1]},
                    {"timeUnixNano": 1, "bucketCounts": [1], "attributes": [{"key": "k"}, {"key": "k"}]}]}},
                  {"gauge": {"dataPoints": [{"timeUnixNano": 1, "asInt": 1}]}}]}]}]}""");
        assertThat(decoded.points).containsExactly(Point.sample("g", Map.of(), 1000, Double.NEGATIVE_INFINITY));
        assertThat(String.join("\n", decoded.refusals())).matches("""
                data point 2: asDouble needs a value of type double, and has 'much', in metric 'g'
                data point 3: the point has no time, .*
                data point 4: the point has no value, .*
                data point 5: dataPoints needs an object, and has '7', .*
                data point 6: the point's time is after the year 2262, .*
                data point 7: asInt needs .*
                data point 8: intValue needs .*
                data point 9: the histogram has 2 bucket counts for 2 bounds, .*
                data point 10: the bounds .* do not ascend, in metric 'h'
                data point 11: attribute 'k' is given twice
                data point 12: the metric has no name""");
        var reply = ExportMetricsServiceResponse.newBuilder();
        JsonFormat.parser().merge(new String(Otlp.JSON.response(decoded.outcome), UTF_8), reply);
        assertThat(ExportMetricsServiceResponse.parseFrom(Otlp.PROTOBUF.response(decoded.outcome)))
                .isEqualTo(reply.build());
        assertThat(reply.getPartialSuccess().getRejectedDataPoints()).isEqualTo(11);
        assertThat(reply.getPartialSuccess().getErrorMessage()).startsWith("11 of 12 data points were refused");
    }

    @Test
    void anEmptyRequestSucceedsAndOtherBodiesAreRefusedWhole() {
        assertThat(Otlp.JSON.response(decodeJson("{}").outcome)).asString(UTF_8).isEqualTo("{}");
        assertThat(Otlp.PROTOBUF.response(Decoded.of(Otlp.PROTOBUF, new byte[0]).outcome))
                .isEmpty();
        for (String json : List.of(
                "",
                "[]",
                "{\"resourceMetrics\": [",
                "{} {}",
                "{\"resourceMetrics\": 1}",
                "{\"a\":" + "[".repeat(2000))) {
            assertThatThrownBy(() -> decodeJson(json))
                    .hasMessageStartingWith("the body is not a request with OTLP metrics");
        }
        assertThatThrownBy(() -> Decoded.of(Otlp.PROTOBUF, "{\"resourceMetrics\":[]}".getBytes(UTF_8)))
                .hasMessageContaining("byte 0");
    }

    /** With its resource, each point would take 100 KB, and all a gigabyte. */
    @Test
    void aResourceCannotBlowABodyUp() {
        Metric.Builder metric = Metric.newBuilder().setName("m");
        for (int time = 1; time <= 10_000; time++) {
            metric.getGaugeBuilder()
                    .addDataPoints(
                            NumberDataPoint.newBuilder().setTimeUnixNano(time).setAsInt(1));
        }
        var request = request(metric).toBuilder();
        request.getResourceMetricsBuilder(0)
                .getResourceBuilder()
                .addAllAttributes(attributes(Map.of("k", "v".repeat(100_000))));
        Outcome outcome =
                Decoded.within(24 << 20, Otlp.PROTOBUF, request.build().toByteArray());
        assertThat(outcome.stored()).isBetween(1000L, 4000L);
        assertThat(outcome.message()).contains("the tags of this request take more than");
    }
}
