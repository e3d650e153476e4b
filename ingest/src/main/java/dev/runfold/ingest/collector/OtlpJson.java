package dev.runfold.ingest.collector;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.io.NumberInput;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.google.common.base.CaseFormat;
import com.google.common.base.Splitter;
import com.google.common.base.Utf8;
import com.google.protobuf.CodedOutputStream;
import dev.runfold.ingest.report.Printable;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Rewrites OTLP's JSON as its protobuf, so that one reader serves both. A value of the wrong kind becomes a {@link
 * ProtoReader#FAULT} in its message, and so costs only the points that depend on that.
 */
final class OtlpJson {
    private static final JsonFactory JSON = JsonFactory.builder()
            .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
            .disable(JsonFactory.Feature.INTERN_FIELD_NAMES)
            .build();

    /** Each message, and those of its fields that are stored: name, number and type, with a star if it is repeated. */
    private static final String SCHEMA = """
            Request resourceMetrics:1:ResourceMetrics*
            ResourceMetrics resource:1:Resource scopeMetrics:2:ScopeMetrics*
            Resource attributes:1:KeyValue*
            ScopeMetrics scope:1:Scope metrics:2:Metric*
            Scope name:1:string version:2:string attributes:3:KeyValue*
            KeyValue key:1:string value:2:AnyValue
            AnyValue stringValue:1:string boolValue:2:bool intValue:3:int64 doubleValue:4:double \
            arrayValue:5:ArrayValue kvlistValue:6:KeyValueList bytesValue:7:bytes
            ArrayValue values:1:AnyValue*
            KeyValueList values:1:KeyValue*
            Metric name:1:string unit:3:string gauge:5:Gauge sum:7:Sum histogram:9:Histogram \
            exponentialHistogram:10:Exponential summary:11:Summary
            Gauge dataPoints:1:NumberPoint*
            Sum dataPoints:1:NumberPoint* aggregationTemporality:2:temporality
            Histogram dataPoints:1:HistogramPoint* aggregationTemporality:2:temporality
            Exponential dataPoints:1:ExponentialPoint* aggregationTemporality:2:temporality
            Summary dataPoints:1:SummaryPoint*
            NumberPoint attributes:7:KeyValue* timeUnixNano:3:fixed64 asDouble:4:double asInt:6:sfixed64 flags:8:uint64
            HistogramPoint attributes:9:KeyValue* timeUnixNano:3:fixed64 count:4:fixed64 sum:5:double \
            bucketCounts:6:fixed64* explicitBounds:7:double* flags:10:uint64 min:11:double max:12:double
            ExponentialPoint attributes:1:KeyValue* startTimeUnixNano:2:fixed64 timeUnixNano:3:fixed64 count:4:fixed64 \
            sum:5:double scale:6:sint32 zeroCount:7:fixed64 positive:8:Buckets negative:9:Buckets flags:10:uint64 \
            min:12:double max:13:double zeroThreshold:14:double
            Buckets offset:1:sint32 bucketCounts:2:uint64*
            SummaryPoint attributes:7:KeyValue* timeUnixNano:3:fixed64 count:4:fixed64 sum:5:double \
            quantileValues:6:Quantile* flags:8:uint64
            Quantile quantile:1:double value:2:double
            """;

    private static final Map<String, Map<String, Field>> MESSAGES = readSchema();

    private static final List<String> TEMPORALITIES = List.of(
            "AGGREGATION_TEMPORALITY_UNSPECIFIED",
            "AGGREGATION_TEMPORALITY_DELTA",
            "AGGREGATION_TEMPORALITY_CUMULATIVE");

    private static final int LONGEST_WHOLE = 40;

    private final JsonParser parser;
    private final ProtoWriter out;

    private record Field(String name, int number, String type, boolean repeated) {}

    private OtlpJson(JsonParser parser, ProtoWriter out) {
        this.parser = parser;
        this.out = out;
    }

    /** Fails if the body is not one JSON object. */
    static void toProtobuf(byte[] body, int length, ProtoWriter out) throws BadPoint {
        try (JsonParser parser = JSON.createParser(body, 0, length)) {
            if (parser.nextToken() != JsonToken.START_OBJECT) {
                throw new BadPoint("expected a JSON object");
            }
            new OtlpJson(parser, out).copyMembers(Objects.requireNonNull(MESSAGES.get("Request")));
            if (parser.nextToken() != null) {
                throw new BadPoint("more JSON follows the object, on line "
                        + parser.currentLocation().getLineNr());
            }
        } catch (JsonProcessingException e) {
            throw new BadPoint(
                    e.getLocation() == null
                            ? "the JSON is nested too deeply, or has too long a value"
                            : "the JSON is malformed at line " + e.getLocation().getLineNr() + ", column "
                                    + e.getLocation().getColumnNr());
        } catch (IOException e) {
            throw new BadPoint("the JSON is not valid UTF-8");
        }
    }

    private void copyMembers(Map<String, Field> fields) throws IOException {
        for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
            Field field = fields.get(name);
            JsonToken token = parser.nextToken();
            if (field == null || token == JsonToken.VALUE_NULL) {
                parser.skipChildren();
            } else if (!field.repeated()) {
                copyValue(field);
            } else if (token != JsonToken.START_ARRAY) {
                fault(field, "an array");
            } else {
                while (parser.nextToken() != JsonToken.END_ARRAY) {
                    copyValue(field);
                }
            }
        }
    }

    private void copyValue(Field field) throws IOException {
        Map<String, Field> members = MESSAGES.get(field.type());
        if (members != null) {
            int message = out.startMessage(field.number());
            if (parser.currentToken() == JsonToken.START_OBJECT) {
                copyMembers(members);
            } else {
                fault(field, "an object");
            }
            out.endMessage(message);
            return;
        }
        try {
            copyScalar(field);
        } catch (IllegalArgumentException | ArithmeticException e) {
            fault(field, "a value of type " + field.type());
        }
    }

    private void copyScalar(Field field) throws IOException {
        JsonToken token = parser.currentToken();
        if (token.isStructStart()
                || token == JsonToken.VALUE_NULL
                || token.isBoolean() != field.type().equals("bool")) {
            throw new IllegalArgumentException();
        }
        int number = field.number();
        String text = parser.getText();
        switch (field.type()) {
            case "string" -> {
                // This refuses half of a surrogate pair, which encoding would replace.
                int length = Utf8.encodedLength(text);
                out.delimited(number, text.getBytes(UTF_8), 0, length);
            }
            case "bytes" -> {
                byte[] bytes = Base64.getDecoder().decode(text.replace('-', '+').replace('_', '/'));
                out.delimited(number, bytes, 0, bytes.length);
            }
            case "bool" -> out.varint(number, token == JsonToken.VALUE_TRUE ? 1 : 0);
            case "double" -> out.fixed64(number, Double.doubleToLongBits(NumberInput.parseDouble(text, true)));
            case "int64" -> out.varint(number, whole(text, true));
            case "uint64" -> out.varint(number, whole(text, false));
            case "sfixed64" -> out.fixed64(number, whole(text, true));
            case "fixed64" -> out.fixed64(number, whole(text, false));
            case "sint32" ->
                out.varint(number, CodedOutputStream.encodeZigZag64((long) Math.toIntExact(whole(text, true))));
            default ->
                out.varint(number, TEMPORALITIES.contains(text) ? TEMPORALITIES.indexOf(text) : whole(text, true));
        }
    }

    /** JavaScript writes large whole numbers with an exponent. */
    private static long whole(String text, boolean signed) {
        if (text.indexOf('.') < 0 && text.indexOf('e') < 0 && text.indexOf('E') < 0) {
            return signed ? Long.parseLong(text) : Long.parseUnsignedLong(text);
        }
        if (text.length() > LONGEST_WHOLE) {
            throw new ArithmeticException();
        }
        return whole(Long.toString(new BigDecimal(text).longValueExact()), signed);
    }

    private void fault(Field field, String expected) throws IOException {
        out.text(
                ProtoReader.FAULT,
                field.name() + " needs " + expected + ", and has " + Printable.quote(parser.getText()));
        parser.skipChildren();
    }

    /** Names with underscores are not OTLP's, but its Collector takes them, and passing over them would lose points. */
    private static Map<String, Map<String, Field>> readSchema() {
        Map<String, Map<String, Field>> messages = new HashMap<>();
        for (String line : SCHEMA.lines().toList()) {
            List<String> words = Splitter.on(' ').splitToList(line);
            Map<String, Field> fields = new HashMap<>();
            for (String word : words.subList(1, words.size())) {
                List<String> parts = Splitter.on(':').splitToList(word.replace("*", ""));
                Field field = new Field(parts.get(0), Integer.parseInt(parts.get(1)), parts.get(2), word.endsWith("*"));
                fields.put(field.name(), field);
                fields.put(CaseFormat.LOWER_CAMEL.to(CaseFormat.LOWER_UNDERSCORE, field.name()), field);
            }
            messages.put(words.get(0), fields);
        }
        return messages;
    }
}
