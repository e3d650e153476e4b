package dev.runfold.engine.function.scalar;

import static dev.runfold.memory.DataType.INT;
import static dev.runfold.memory.DataType.STRING;

import com.google.common.base.CharMatcher;
import com.google.common.base.Strings;
import dev.runfold.engine.expr.Failures;
import dev.runfold.engine.expr.FloatText;
import dev.runfold.engine.expr.Node;
import dev.runfold.engine.expr.Utf8Text;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A format of PRINTF or FORMAT. Unlike Java's own formatter, it rounds a float's exact value, as C and DuckDB do. */
final class TextFormat {
    private static final Pattern PRINTF = Pattern.compile(
            "%(?:(?<index>\\d{1,4})\\$)?(?<flags>[-+ 0,]*+)(?<width>\\d{1,6})?(?:\\.(?<precision>\\d{1,3}))?l{0,2}(?<type>[sdixXobfeEgG])");

    private static final Pattern BRACES = Pattern.compile(
            "\\{(?<index>\\d{1,4})?(?::(?:(?<fill>[^{}])?(?<align>[<>^]))?(?<flags>[+ ]?0?)(?<width>\\d{1,6})?(?<comma>,)?"
                    + "(?:\\.(?<precision>\\d{1,3}))?(?<type>[sdxXobfeEgG])?)?\\}");

    private static final int USUAL_PRECISION = 6;

    /**
     * One value's place.
     *
     * @param before the text since the last place
     * @param align {@code <}, {@code >}, {@code ^}, or a space for the type's usual side
     * @param precision -1 if there is none
     * @param type a space if there is none
     */
    private record Place(
            String before, int argument, String fill, char align, String flags, int width, int precision, char type) {}

    private final List<Place> places = new ArrayList<>();
    private final StringBuilder rest = new StringBuilder();

    private TextFormat(String format, boolean braces) {
        Matcher place = (braces ? BRACES : PRINTF).matcher(format);
        for (int at = 0; at < format.length(); ) {
            char next = format.charAt(at);
            boolean special = braces ? next == '{' || next == '}' : next == '%';
            if (!special || (at + 1 < format.length() && format.charAt(at + 1) == next)) {
                rest.append(next);
                at += special ? 2 : 1;
            } else if (place.region(at, format.length()).lookingAt()) {
                add(place, braces);
                at = place.end();
            } else {
                throw Failures.invalidArgument("cannot read the format from " + Failures.quote(format.substring(at))
                        + " on; expected a place such as " + (braces ? "{} or {:.2f}" : "%s, %d or %.2f") + ", or "
                        + next + next + " for " + next);
            }
        }
    }

    static TextFormat ofPrintf(String format) {
        return new TextFormat(format, false);
    }

    static TextFormat ofBraces(String format) {
        return new TextFormat(format, true);
    }

    /** The values are the arguments after the first. */
    String apply(Node[] args, int row) {
        StringBuilder out = new StringBuilder();
        for (Place place : places) {
            if (place.argument() < 1 || place.argument() >= args.length) {
                throw Failures.invalidArgument(
                        "the format asks for value " + place.argument() + ", but has " + (args.length - 1));
            }
            out.append(place.before()).append(laidOut(place, args[place.argument()], row));
            Utf8Text.checkLength(out.length());
        }
        return out.append(rest).toString();
    }

    private void add(Matcher place, boolean braces) {
        String flags =
                Strings.nullToEmpty(place.group("flags")) + (braces ? Strings.nullToEmpty(place.group("comma")) : "");
        String align = braces ? place.group("align") : flags.contains("-") ? "<" : ">";
        String index = place.group("index");
        places.add(new Place(
                rest.toString(),
                index == null ? places.size() + 1 : Integer.parseInt(index) + (braces ? 1 : 0),
                Objects.requireNonNullElse(braces ? place.group("fill") : null, " "),
                align == null ? ' ' : align.charAt(0),
                flags,
                Integer.parseInt(Objects.requireNonNullElse(place.group("width"), "0")),
                Integer.parseInt(Objects.requireNonNullElse(place.group("precision"), "-1")),
                Objects.requireNonNullElse(place.group("type"), " ").charAt(0)));
        rest.setLength(0);
    }

    private static String laidOut(Place place, Node value, int row) {
        boolean isText = value.type() == STRING;
        String text = isText ? text(place, value, row) : number(place, value, row);
        int missing = Math.max(0, place.width() - text.codePointCount(0, text.length()));
        int before = place.align() == '^'
                ? missing / 2
                : place.align() == '<' || (place.align() == ' ' && isText) ? 0 : missing;
        return place.fill().repeat(before) + text + place.fill().repeat(missing - before);
    }

    private static String text(Place place, Node value, int row) {
        requireType(place, " s", value);
        int end = Utf8Text.skip(
                value.data(),
                value.from(row),
                value.to(row),
                place.precision() < 0 ? Long.MAX_VALUE : place.precision());
        return value.data().text(value.from(row), end - value.from(row));
    }

    private static String number(Place place, Node value, int row) {
        boolean integer = value.type() == INT;
        requireType(place, integer ? " sdixXobfeEgG" : " sfeEgG", value);
        String sign = value.word(row) < 0 && (integer || !Double.isNaN(value.real(row)))
                ? "-"
                : place.flags().contains("+") ? "+" : place.flags().contains(" ") ? " " : "";
        if (!integer && !Double.isFinite(value.real(row))) {
            return sign + (Double.isNaN(value.real(row)) ? "nan" : "inf");
        }
        BigDecimal size = (integer ? BigDecimal.valueOf(value.word(row)) : new BigDecimal(value.real(row))).abs();
        int precision = place.precision() < 0 ? USUAL_PRECISION : place.precision();
        String digits = switch (Character.toLowerCase(place.type())) {
            case 'x' -> size.toBigInteger().toString(16);
            case 'o' -> size.toBigInteger().toString(8);
            case 'b' -> size.toBigInteger().toString(2);
            case 'f' -> size.setScale(precision, RoundingMode.HALF_EVEN).toPlainString();
            case 'e' -> scientific(significant(size, precision + 1), precision);
            case 'g' -> general(size, precision, false);
            default ->
                integer
                        ? Strings.padStart(size.toPlainString(), place.precision(), '0')
                        : place.precision() < 0
                                ? FloatText.format(Math.abs(value.real(row)))
                                : general(size, precision, true);
        };
        digits = Character.isUpperCase(place.type()) ? digits.toUpperCase(Locale.ROOT) : digits;
        digits = place.flags().contains(",") ? withThousands(digits) : digits;
        boolean zeros = place.flags().contains("0") && place.align() != '<';
        return sign + (zeros ? Strings.padStart(digits, place.width() - sign.length(), '0') : digits);
    }

    private static void requireType(Place place, String types, Node value) {
        if (types.indexOf(place.type()) < 0) {
            throw new RunfoldException(
                    ErrorCode.TYPE_MISMATCH,
                    "value " + place.argument() + " of the format is " + value.type() + ", which " + place.type()
                            + " cannot show");
        }
    }

    private static BigDecimal significant(BigDecimal size, int digits) {
        return size.round(new MathContext(digits, RoundingMode.HALF_EVEN)).stripTrailingZeros();
    }

    private static int exponent(BigDecimal size) {
        return size.precision() - size.scale() - 1;
    }

    private static String scientific(BigDecimal rounded, int decimals) {
        return rounded.scaleByPowerOfTen(-exponent(rounded))
                        .setScale(decimals, RoundingMode.UNNECESSARY)
                        .toPlainString()
                + String.format(Locale.ROOT, "e%+03d", exponent(rounded));
    }

    private static String general(BigDecimal size, int precision, boolean keepsZeros) {
        int digits = Math.max(1, precision);
        BigDecimal rounded = significant(size, digits);
        int decimals = (keepsZeros && exponent(rounded) >= 0 ? digits : rounded.precision()) - 1;
        return exponent(rounded) >= -4 && exponent(rounded) < digits
                ? rounded.setScale(Math.max(keepsZeros ? 1 : 0, decimals - exponent(rounded)), RoundingMode.UNNECESSARY)
                        .toPlainString()
                : scientific(rounded, decimals);
    }

    private static String withThousands(String digits) {
        StringBuilder grouped = new StringBuilder(digits);
        int end = CharMatcher.inRange('0', '9').negate().indexIn(digits + ".");
        for (int at = end - 3; at > 0; at -= 3) {
            grouped.insert(at, ',');
        }
        return grouped.toString();
    }
}
