package dev.runfold.ingest.text;

import com.google.common.base.CharMatcher;
import com.google.common.base.Strings;
import com.google.common.net.InetAddresses;
import com.google.common.primitives.Longs;
import dev.runfold.ingest.settings.DecimalMark;
import java.math.BigDecimal;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A cell read as a number.
 *
 * @param plain the number as Java parses it: no thousands separators, and a decimal point
 */
public record NumberText(Kind kind, String plain) {
    private static final long EXACT_IN_FLOAT = 1L << 53;
    private static final NumberText NONE = new NumberText(Kind.TEXT, "");
    private static final CharMatcher DIGIT = CharMatcher.inRange('0', '9');
    private static final CharMatcher LETTER = CharMatcher.inRange('a', 'z').or(CharMatcher.inRange('A', 'Z'));
    private static final CharMatcher UNIT_SIGN = CharMatcher.forPredicate(
                    c -> c == '%' || Character.getType(c) == Character.CURRENCY_SYMBOL)
            .precomputed();
    private static final int LONGEST_UNIT = 4;
    private static final Pattern WITH_POINT = pattern(",", "\\.");
    private static final Pattern WITH_COMMA = pattern(".", ",");
    private static final Pattern ADORNED =
            Pattern.compile("[-+(]?\\p{Sc}\\h?-?#\\)?|[-+]?#(?:\\h?\\p{Sc}|\\h[a-zA-Z°µ/]{1,@})"
                    .replace("#", "\\d[\\d.,]*")
                    .replace("@", Integer.toString(LONGEST_UNIT)));

    private static final String CURRENCY_SIGN = "(?:(?:R|US|CA?|AU?|NZ|HK|S|MX|NT)\\$|\\p{Sc})";
    private static final Pattern UNIT = Pattern.compile(CURRENCY_SIGN + "|%");
    /** A number with a currency or percent sign, or a debt: accountants write (2.50) or 2.50-, and a dash for 0. */
    private static final Pattern AMOUNT =
            Pattern.compile(("(?<before>[-+−(]?¤\\h*[-−(]?|[-+−(]?)(?<digits>\\d(?:[\\d.,'’\\h]*\\d)?|-)(?<minus>-)?"
                            + "(?<after>\\h*(?:¤|%))?(?<close>\\))?")
                    .replace("¤", CURRENCY_SIGN));

    public static NumberText read(String written, DecimalMark mark) {
        String text = CharMatcher.whitespace().trimFrom(written);
        char first = text.isEmpty() ? 'x' : text.charAt(0);
        if ((Character.isLetter(first) && text.indexOf('$') < 0) || isInfinity(text)) {
            return named(text);
        }
        // Spares hexadecimal ids the patterns.
        if (LETTER.countIn(text) > LONGEST_UNIT) {
            return NONE;
        }
        Matcher number = (mark == DecimalMark.POINT ? WITH_POINT : WITH_COMMA).matcher(text);
        if (!number.matches()) {
            // Cents are a unit: without their sign they would count as dollars.
            return (UNIT_SIGN.matchesAnyOf(text) || isDebt(text)) && text.indexOf('¢') < 0
                    ? amount(text, mark)
                    : adorned(text);
        }
        if (mark == DecimalMark.COMMA && InetAddresses.isInetAddress(text)) {
            return NONE;
        }
        String digits = DIGIT.retainFrom(number.group("whole"));
        String whole = (first == '-' || first == '−' ? "-" : "") + (digits.isEmpty() ? "0" : digits);
        String fraction = number.group("fraction");
        String exponent = number.group("exponent");
        if (fraction == null && exponent == null) {
            Long value = Longs.tryParse(whole);
            boolean padded = digits.length() > 1 && digits.charAt(0) == '0';
            return new NumberText(
                    value == null || padded ? Kind.DIGITS : fitsFloat(value) ? Kind.INT : Kind.WIDE_INT, whole);
        }
        String plain = whole + (fraction == null ? "" : "." + fraction) + (exponent == null ? "" : exponent);
        if (exponent == null) {
            return new NumberText(wholeFitsFloat(whole) ? Kind.FLOAT : Kind.DIGITS, plain);
        }
        double value = Double.parseDouble(plain);
        boolean vanishes = value == 0 && CharMatcher.inRange('1', '9').matchesAnyOf(whole + fraction);
        return Double.isInfinite(value) || vanishes ? NONE : new NumberText(Kind.FLOAT, plain);
    }

    /** The text's first currency or percent sign, or "". */
    public static String unitOf(String text) {
        if (!UNIT_SIGN.matchesAnyOf(text)) {
            return "";
        }
        Matcher unit = UNIT.matcher(text);
        return unit.find() ? unit.group() : "";
    }

    /** Whether a number with this text is negative by its brackets, or by a minus at its end. */
    public static boolean isDebt(String text) {
        return text.endsWith(")") || text.endsWith("-");
    }

    private static NumberText amount(String text, DecimalMark mark) {
        Matcher amount = AMOUNT.matcher(text);
        if (!amount.matches() || UNIT_SIGN.countIn(text) > 1) {
            return adorned(text);
        }
        String unit = unitOf(text);
        String digits = amount.group("digits");
        String sign = CharMatcher.anyOf("-+−(")
                .retainFrom(amount.group("before") + Strings.nullToEmpty(amount.group("minus")));
        if (sign.length() > 1
                || sign.equals("(") == (amount.group("close") == null)
                || (digits.equals("-") && (unit.isEmpty() || unit.equals("%")))) {
            return adorned(text);
        }
        NumberText number =
                read(digits.equals("-") ? "0" : (sign.isEmpty() || sign.equals("+") ? "" : "-") + digits, mark);
        // A later file may have cents.
        return number.kind == Kind.INT && !unit.isEmpty() ? new NumberText(Kind.FLOAT, number.plain) : number;
    }

    private static NumberText adorned(String text) {
        return ADORNED.matcher(text).matches() ? new NumberText(Kind.ADORNED, "") : NONE;
    }

    /** Whether the text is a number under either decimal mark. */
    public static boolean isNumber(String text) {
        return read(text, DecimalMark.POINT).isNumber()
                || read(text, DecimalMark.COMMA).isNumber();
    }

    public boolean isNumber() {
        return !plain.isEmpty();
    }

    /** Whether a FLOAT keeps every digit before the decimal mark. */
    public boolean fitsFloat() {
        return switch (kind) {
            case INT, FLOAT -> true;
            case DIGITS -> plain.indexOf('.') < 0 && wholeFitsFloat(plain);
            default -> false;
        };
    }

    public static boolean fitsFloat(long whole) {
        return whole >= -EXACT_IN_FLOAT && whole <= EXACT_IN_FLOAT;
    }

    public BigDecimal decimal() {
        return new BigDecimal(plain);
    }

    private static boolean wholeFitsFloat(String whole) {
        Long value = Longs.tryParse(whole);
        return value != null && fitsFloat(value);
    }

    private static NumberText named(String text) {
        if (isInfinity(text)) {
            return new NumberText(Kind.FLOAT, text.startsWith("-") ? "-Infinity" : "Infinity");
        }
        return text.equalsIgnoreCase("nan") ? new NumberText(Kind.FLOAT, "NaN") : NONE;
    }

    private static boolean isInfinity(String text) {
        String word = text.startsWith("-") || text.startsWith("+") ? text.substring(1) : text;
        return word.equalsIgnoreCase("inf") || word.equalsIgnoreCase("infinity");
    }

    private static Pattern pattern(String thousands, String mark) {
        String grouped = "[1-9]\\d{0,2}(?<separator>[" + thousands + "'’ \u00a0\u202f\u2009])\\d{3}"
                + "(?:\\k<separator>\\d{3}){0,20}"
                // India groups by two above the thousands.
                + (thousands.equals(",") ? "|[1-9]\\d?(?:,\\d\\d){1,8},\\d{3}" : "");
        return Pattern.compile("[-+−]?(?=" + mark + "?\\d)(?<whole>\\d*+|" + grouped + ")" + "(?:" + mark
                + "(?<fraction>\\d*+))?(?<exponent>[eE][-+]?\\d{1,3})?");
    }
}
