package dev.runfold.ingest.collector;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import java.util.Arrays;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;

/** The series keys of OTLP: a point's resource, scope, metric and attributes, as the request has them. */
final class AttributeKeys extends MetricKeys {
    static final AttributeKeys FORMAT = new AttributeKeys();

    /** The fields of a key, in the order in which it has them. */
    static final int RESOURCE = 1;

    static final int SCOPE = 2;
    static final int NAME = 3;
    static final int UNIT = 4;
    static final int TEMPORALITY = 5;
    static final int ATTRIBUTE = 6;

    static final int DELTA = 1;
    static final int CUMULATIVE = 2;

    private static final int MAX_DEPTH = 32;

    private AttributeKeys() {}

    /** A value as a tag has it, and as JSON. */
    private record Value(String text, boolean quoted) {
        static final Value NONE = new Value("", false);

        String json() {
            return quoted ? quote(text) : text.isEmpty() ? "null" : text;
        }
    }

    @Override
    String read(byte[] key, Map<String, String> tags) throws BadPoint {
        String name = "";
        Map<String, String> resource = new LinkedHashMap<>();
        Map<String, String> scope = new LinkedHashMap<>();
        Map<String, String> own = new LinkedHashMap<>();
        for (ProtoReader fields = new ProtoReader(key).open(0, key.length); fields.next(); ) {
            switch (fields.field()) {
                case RESOURCE -> readAttributes(fields, resource, 0);
                case SCOPE -> readScope(fields, scope, tags);
                case NAME -> name = fields.text();
                case UNIT -> tags.put("otel.unit", fields.text());
                case TEMPORALITY -> tags.put("temporality", temporality(fields.varint()));
                case ATTRIBUTE -> readAttribute(fields, "", own, 0);
                default -> {}
            }
        }
        if (name.isEmpty()) {
            throw new BadPoint("the metric has no name");
        }
        addAll(resource, tags);
        addAll(scope, tags);
        addAll(own, tags);
        return name;
    }

    private static String temporality(long code) {
        return code == DELTA ? "delta" : code == CUMULATIVE ? "cumulative" : "unspecified";
    }

    /** An attribute whose name is taken gets an underscore. If it replaced the other, two series could become one. */
    private static void addAll(Map<String, String> attributes, Map<String, String> tags) {
        for (Map.Entry<String, String> attribute : attributes.entrySet()) {
            String name = attribute.getKey();
            if (tags.containsKey(name)) {
                do {
                    name += "_";
                } while (tags.containsKey(name) || attributes.containsKey(name));
            }
            tags.put(name, attribute.getValue());
        }
    }

    private static void readScope(ProtoReader parent, Map<String, String> attributes, Map<String, String> tags)
            throws BadPoint {
        for (ProtoReader fields = inside(parent); fields.next(); ) {
            switch (fields.field()) {
                case 1 -> tags.put("otel.scope.name", fields.text());
                case 2 -> tags.put("otel.scope.version", fields.text());
                case 3 -> readAttribute(fields, "otel.scope.", attributes, 0);
                default -> {}
            }
        }
    }

    /** Reads a Resource or a KeyValueList. */
    private static void readAttributes(ProtoReader parent, Map<String, String> attributes, int depth) throws BadPoint {
        for (ProtoReader fields = inside(parent); fields.next(); ) {
            if (fields.field() == 1) {
                readAttribute(fields, "", attributes, depth);
            }
        }
    }

    /** Reads a KeyValue. One within another's value is kept as JSON. */
    private static void readAttribute(ProtoReader parent, String prefix, Map<String, String> attributes, int depth)
            throws BadPoint {
        String name = "";
        Value value = Value.NONE;
        for (ProtoReader fields = inside(parent); fields.next(); ) {
            if (fields.field() == 1) {
                name = fields.text();
            } else if (fields.field() == 2) {
                value = readValue(fields, depth);
            }
        }
        addOnce(attributes, "attribute", prefix + name, depth == 0 ? value.text() : value.json());
    }

    /** Reads an AnyValue. */
    private static Value readValue(ProtoReader parent, int depth) throws BadPoint {
        if (depth > MAX_DEPTH) {
            throw new BadPoint("an attribute's value is nested more than " + MAX_DEPTH + " deep");
        }
        Value value = Value.NONE;
        for (ProtoReader fields = inside(parent); fields.next(); ) {
            value = switch (fields.field()) {
                case 1 -> new Value(fields.text(), true);
                case 2 -> new Value(Boolean.toString(fields.varint() != 0), false);
                case 3 -> new Value(Long.toString(fields.varint()), false);
                case 4 -> new Value(numberText(fields.float64()), !Double.isFinite(fields.float64()));
                case 5 -> new Value(readArray(fields, depth + 1), false);
                case 6 -> new Value(readObject(fields, depth + 1), false);
                case 7 ->
                    new Value(
                            Base64.getEncoder()
                                    .encodeToString(Arrays.copyOfRange(fields.bytes(), fields.start(), fields.end())),
                            true);
                default -> value;
            };
        }
        return value;
    }

    private static String readArray(ProtoReader parent, int depth) throws BadPoint {
        StringJoiner array = new StringJoiner(",", "[", "]");
        for (ProtoReader fields = inside(parent); fields.next(); ) {
            if (fields.field() == 1) {
                array.add(readValue(fields, depth).json());
            }
        }
        return array.toString();
    }

    /** The members are sorted, since their order does not make another series. */
    private static String readObject(ProtoReader parent, int depth) throws BadPoint {
        Map<String, String> members = new TreeMap<>();
        readAttributes(parent, members, depth);
        StringJoiner object = new StringJoiner(",", "{", "}");
        members.forEach((name, json) -> object.add(quote(name) + ":" + json));
        return object.toString();
    }

    private static String quote(String text) {
        return '"' + String.valueOf(JsonStringEncoder.getInstance().quoteAsString(text)) + '"';
    }

    private static ProtoReader inside(ProtoReader parent) throws BadPoint {
        return new ProtoReader(parent.bytes()).open(parent);
    }
}
