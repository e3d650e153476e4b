package dev.runfold.engine.differential;

import com.google.protobuf.ByteString;
import dev.runfold.memory.DataType;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;

/**
 * A random tag or field.
 *
 * @param family null for a field
 * @param options what follows the type in its declaration
 * @param wild whether sums of it may overflow or round
 * @param samples values that it often has
 */
record Attribute(
        String family,
        String name,
        DataType type,
        String options,
        boolean wild,
        int nullPercent,
        List<Object> samples) {
    private static final List<Object> STRINGS = List.of(
            "",
            "a",
            "b",
            "ab",
            "A",
            "it's",
            "é",
            "日本",
            "😀",
            "\uff5e",
            " a ",
            "50%",
            "a_b",
            "12",
            "-3",
            "/api/v1/users",
            "/api/v2/Users-1",
            "node-a@west",
            "node-b@west",
            "a value that is longer than sixteen bytes");
    private static final List<Object> WILD_INTS = List.of(
            Long.MAX_VALUE, Long.MIN_VALUE, Long.MAX_VALUE - 1, -Long.MAX_VALUE, (1L << 53) + 1, 1L << 32, 0L, -1L, 1L);
    private static final List<Object> WILD_FLOATS = List.of(
            Double.NaN,
            Double.POSITIVE_INFINITY,
            Double.NEGATIVE_INFINITY,
            0.0,
            -0.0,
            1e300,
            -1e300,
            1e-300,
            0.1,
            1.0 / 3,
            -2.7,
            1e15);

    static Attribute random(Dice dice, String family, String name, DataType type) {
        boolean wild = type.isNumeric() && dice.percent(35);
        String options = family == null ? "" : dice.percent(30) ? " TAG INDEXED" : " TAG";
        if (family != null && (type == DataType.STRING || type == DataType.STRING_ARRAY) && dice.percent(40)) {
            options += " ANALYZER '" + dice.oneOf("keyword", "simple", "url") + "'";
        }
        List<Object> samples = Stream.generate(() -> sample(dice, type, wild))
                .limit(dice.oneOf(2, 3, 5, 8, 40))
                .toList();
        return new Attribute(family, name, type, options, wild, dice.oneOf(0, 0, 0, 0, 5, 5, 5, 30, 30, 90), samples);
    }

    /** Tame floats are small multiples of a quarter, so that their sums are exact in any order. */
    static Object sample(Dice dice, DataType type, boolean wild) {
        return switch (type.kind()) {
            case ARRAY, STRUCT, MAP -> throw new IllegalArgumentException(type + " is not stored");
            case INTERVAL, FLOAT_ARRAY, TIMESTAMP_ARRAY -> throw new IllegalArgumentException("no column is " + type);
            case INT ->
                wild
                        ? dice.percent(60) ? dice.pick(WILD_INTS) : dice.anyLong() >> dice.between(0, 40)
                        : (Object) (long) dice.between(-5, 40);
            case FLOAT ->
                wild
                        ? dice.percent(30) ? dice.pick(WILD_FLOATS) : dice.between(-9_999, 9_999) / 100.0
                        : (Object) (dice.between(-40, 400) / 4.0);
            case BOOL -> dice.percent(50);
            case TIMESTAMP -> dice.anyLong() >> dice.between(0, 30);
            case STRING -> dice.percent(70) ? dice.pick(STRINGS) : "k" + dice.between(0, 99);
            case BINARY ->
                ByteString.copyFrom(HexFormat.of()
                        .parseHex(dice.oneOf("", "00", "0000", "61", "7f", "80", "ff00", "000102030405060708")));
            case STRING_ARRAY, INT_ARRAY ->
                Stream.generate(() -> sample(dice, Literals.elementOf(type), false))
                        .limit(dice.between(0, 3))
                        .toList();
        };
    }

    boolean isTag() {
        return family != null;
    }

    /** A name that is never ambiguous. */
    String path() {
        return isTag() && !family.equals("default") ? family + "." + name : name;
    }

    String duckName() {
        return (isTag() ? family : "field") + "_" + name;
    }

    String declaration() {
        return path() + " " + type + options;
    }

    Object value(Dice dice) {
        return dice.percent(nullPercent) ? null : dice.pick(samples);
    }
}
