package dev.runfold.ingest.collector;

import ch.randelshofer.fastdoubleparser.JavaDoubleParser;
import com.google.common.base.CharMatcher;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.ingest.report.Printable;
import dev.runfold.memory.Bytes;
import dev.runfold.memory.DataType;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Reads InfluxDB's line protocol a line at a time, into state that the next line overwrites. It only finds the end of
 * the series key, which {@link LineKeys} parses. One thread at a time.
 */
public final class LineParser {
    private static final int MAX_NAMES = 1 << 12;
    private static final int MAX_NAME_BYTES = 1 << 10;

    /** So many digits always fit a long, and so many a double. */
    private static final int LONG_DIGITS = 18;

    private static final int DOUBLE_DIGITS = 15;
    private static final double[] POWERS_OF_TEN = {
        1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15
    };

    private static final String[] TRUTHS = {"t", "T", "true", "True", "TRUE", "f", "F", "false", "False", "FALSE"};
    private static final CharMatcher IN_FLOAT =
            CharMatcher.anyOf("0123456789+-.eE").precomputed();

    private final Map<ByteBuffer, Name> known = new HashMap<>();

    /** Stands before the first field of the first line. */
    private Name last = new Name(new byte[0], "");

    private byte[] text = {};
    private ByteBuffer probe = ByteBuffer.wrap(text);
    private int at;
    private int end;
    private long newlines;

    private long line;
    private int keyStart;
    private int keyEnd;
    private int count;
    private Name[] names = {};
    private DataType[] types = {};

    /** A value's word, or for a string its start in {@link #strings} and its length, in 32 bits each. */
    private long[] words = {};

    private byte[] strings = {};
    private int stringBytes;
    private boolean hasTimestamp;
    private long timestamp;

    /** A field's name. {@code spelling} is as it is written, with the equals sign. */
    private static final class Name {
        final byte[] spelling;
        final String text;

        /** The field that last came after it, which is mostly the one that does so again. */
        @Nullable
        Name next;

        /** Its position in the last line that had it. */
        int position;

        Name(byte[] spelling, String text) {
            this.spelling = spelling;
            this.text = text;
        }
    }

    /** Goes on in bytes [from, to), and keeps counting lines. */
    public void open(byte[] bytes, int from, int to) {
        text = bytes;
        probe = ByteBuffer.wrap(bytes);
        at = from;
        end = to;
    }

    /** Where the bytes that have not been read start. */
    public int position() {
        return Math.min(at, end);
    }

    /** Moves to the start of the next line that is not blank, which may be a comment. False at the end. */
    public boolean nextLine() {
        for (; at < end && (text[at] == '\n' || isBlank(text[at])); at++) {
            newlines += text[at] == '\n' ? 1 : 0;
        }
        line = newlines + 1;
        return at < end;
    }

    public boolean isComment() {
        return text[at] == '#';
    }

    /** Passes over the rest of the line, whatever it holds. */
    public void skipLine() {
        while (peek(at) != '\n') {
            at++;
        }
    }

    /** Reads the line as a point, or passes over it and says why it is none. */
    public void parse() throws BadPoint {
        keyStart = at;
        keyEnd = LineKeys.endOfKey(text, at, end);
        at = keyEnd;
        try {
            readFields();
            readTimestamp();
        } catch (BadPoint e) {
            skipBadLine();
            throw e;
        }
    }

    /** The number of the line, from 1. Line breaks within strings count too. */
    public long line() {
        return line;
    }

    public int keyStart() {
        return keyStart;
    }

    public int keyEnd() {
        return keyEnd;
    }

    /** The number of fields. Of those with one name, only the last is kept. */
    public int fields() {
        return count;
    }

    public String name(int field) {
        return names[field].text;
    }

    public DataType type(int field) {
        return types[field];
    }

    /** The value of a field that is no string. */
    public long word(int field) {
        return words[field];
    }

    /** The line's strings without their escapes. They have not been checked as UTF-8. */
    public byte[] strings() {
        return strings;
    }

    public int stringStart(int field) {
        return (int) (words[field] >>> 32);
    }

    public int stringLength(int field) {
        return (int) words[field];
    }

    public boolean hasTimestamp() {
        return hasTimestamp;
    }

    /** In the sender's unit. */
    public long timestamp() {
        return timestamp;
    }

    private void readFields() throws BadPoint {
        if (known.size() > MAX_NAMES) {
            known.values().forEach(name -> name.next = null);
            known.clear();
        }
        count = 0;
        stringBytes = 0;
        skipBlanks();
        if (peek(at) == '\n') {
            throw new BadPoint("the line has no fields; expected MEASUREMENT[,TAG=VALUE...] FIELD=VALUE[,...] [TIME]");
        }
        readField();
        while (peek(at) == ',') {
            at++;
            readField();
        }
        for (int i = 0; i < stringBytes; i++) {
            newlines += strings[i] == '\n' ? 1 : 0;
        }
    }

    private void readField() throws BadPoint {
        Name name = last.next;
        if (name == null || !startsWith(name.spelling)) {
            name = lookUpName();
            last.next = name;
        }
        last = name;
        at += name.spelling.length;
        if (name.position >= count || names[name.position] != name) {
            addField(name);
        }
        if (!readShortNumber(name.position)) {
            readOtherValue(name.position);
        }
    }

    private boolean startsWith(byte[] spelling) {
        int length = spelling.length;
        if (length >= Long.BYTES && length <= 2 * Long.BYTES && length <= end - at) {
            int tail = length - Long.BYTES;
            return Bytes.getLong(spelling, 0) == Bytes.getLong(text, at)
                    && Bytes.getLong(spelling, tail) == Bytes.getLong(text, at + tail);
        }
        return length <= end - at && Arrays.equals(spelling, 0, length, text, at, at + length);
    }

    private Name lookUpName() throws BadPoint {
        int equals = LineKeys.endOfName(text, at, end, true);
        if (equals == at) {
            throw new BadPoint("a field has no name");
        }
        if (peek(equals) != '=' || equals - at > MAX_NAME_BYTES) {
            throw new BadPoint("expected FIELD=VALUE, found " + BadPoint.quote(text, at, equals)
                    + (peek(equals) == '=' ? ", which is too long for a name" : ""));
        }
        Name name = known.get(probe.limit(equals + 1).position(at));
        if (name == null) {
            name = new Name(Arrays.copyOfRange(text, at, equals + 1), LineKeys.unescape(text, at, equals, true));
            known.put(ByteBuffer.wrap(name.spelling), name);
        }
        return name;
    }

    private void addField(Name name) throws BadPoint {
        if (count == names.length) {
            if (count == Measure.MAX_COLUMNS) {
                throw new BadPoint("the line has more than " + Printable.count(count, "field"));
            }
            int room = Math.min(Measure.MAX_COLUMNS, Math.max(16, 2 * count));
            names = Arrays.copyOf(names, room);
            types = Arrays.copyOf(types, room);
            words = Arrays.copyOf(words, room);
        }
        name.position = count;
        // Lines mostly repeat their fields, and storing a reference costs more than comparing it.
        if (names[count] != name) {
            names[count] = name;
        }
        count++;
    }

    /** Reads the usual values, such as 58i and -0.25, in one pass. For any other it reads nothing. */
    private boolean readShortNumber(int field) {
        boolean negative = peek(at) == '-';
        int start = negative ? at + 1 : at;
        int next = start;
        long digits = 0;
        int c = peek(next);
        for (; c >= '0' && c <= '9'; c = peek(++next)) {
            digits = digits * 10 + (c - '0');
        }
        int whole = next - start;
        if (c == 'i' && whole > 0 && whole <= LONG_DIGITS && endsValue(peek(next + 1))) {
            at = next + 1;
            set(field, DataType.INT, negative ? -digits : digits);
            return true;
        }
        int decimals = 0;
        if (c == '.') {
            for (c = peek(++next); c >= '0' && c <= '9'; c = peek(++next), decimals++) {
                digits = digits * 10 + (c - '0');
            }
        }
        if (whole == 0 || !endsValue(c)) {
            return false;
        }
        // Both operands of the division are exact, so it rounds as parsing does.
        double value = whole + decimals <= DOUBLE_DIGITS
                ? (double) digits / POWERS_OF_TEN[decimals]
                : JavaDoubleParser.parseDouble(text, start, next - start);
        if (Double.isInfinite(value)) {
            return false;
        }
        at = next;
        set(field, DataType.FLOAT, Double.doubleToRawLongBits(negative ? -value : value));
        return true;
    }

    private void readOtherValue(int field) throws BadPoint {
        if (peek(at) == '"') {
            readString(field);
            return;
        }
        int start = at;
        while (!endsValue(peek(at))) {
            at++;
        }
        if (at == start) {
            throw badValue(field, "has no value");
        }
        for (String truth : TRUTHS) {
            if (spells(truth, start)) {
                set(field, DataType.BOOL, truth.charAt(0) == 't' || truth.charAt(0) == 'T' ? 1 : 0);
                return;
            }
        }
        byte suffix = text[at - 1];
        boolean whole = (suffix == 'i' || (suffix == 'u' && text[start] != '-')) && isWhole(start, at - 1);
        try {
            if (whole) {
                set(field, DataType.INT, parseWhole(start, at - 1));
            } else {
                set(field, DataType.FLOAT, Double.doubleToRawLongBits(parseFloat(start, at)));
            }
        } catch (ArithmeticException e) {
            throw badValue(
                    field,
                    "is " + BadPoint.quote(text, start, at) + ", which is too large for " + (whole ? "INT" : "FLOAT"));
        } catch (NumberFormatException e) {
            throw badValue(
                    field,
                    "is " + BadPoint.quote(text, start, at)
                            + "; expected a number such as 1.5, 1i or 1u, true, false, or text in double quotes");
        }
    }

    private void readString(int field) throws BadPoint {
        int close = closingQuote(at);
        if (close < 0) {
            throw badValue(field, "has no closing quote at the end of its value");
        }
        if (strings.length - stringBytes < close - at) {
            strings = Arrays.copyOf(strings, Math.max(stringBytes + close - at, strings.length + strings.length / 2));
        }
        int start = stringBytes;
        for (int i = at + 1; i < close; i++) {
            i += text[i] == '\\' && (text[i + 1] == '"' || text[i + 1] == '\\') ? 1 : 0;
            strings[stringBytes++] = text[i];
        }
        at = close + 1;
        set(field, DataType.STRING, ((long) start << 32) | (stringBytes - start));
    }

    /** The quote that ends the string that opens here; -1 if the next quote cannot end a value, or there is none. */
    private int closingQuote(int open) {
        int close = open + 1;
        while (close < end && text[close] != '"') {
            close += text[close] == '\\' ? 2 : 1;
        }
        return close < end && endsValue(peek(close + 1)) ? close : -1;
    }

    private void readTimestamp() throws BadPoint {
        skipBlanks();
        int start = at;
        hasTimestamp = peek(at) != '\n';
        if (!hasTimestamp) {
            return;
        }
        long digits = 0;
        for (; at <= end - Long.BYTES && EightDigits.areDigits(Bytes.getLong(text, at)); at += Long.BYTES) {
            digits = digits * 100_000_000 + EightDigits.value(Bytes.getLong(text, at));
        }
        for (int c = peek(at); c >= '0' && c <= '9'; c = peek(++at)) {
            digits = digits * 10 + (c - '0');
        }
        // One digit more than always fits can overflow only into the sign.
        if (peek(at) == '\n' && at - start <= LONG_DIGITS + 1 && digits >= 0) {
            timestamp = digits;
            return;
        }
        skipLine();
        int stop = at;
        while (isBlank(text[stop - 1])) {
            stop--;
        }
        if (!isWhole(start, stop)) {
            throw new BadPoint("expected a whole number as the timestamp, found " + BadPoint.quote(text, start, stop));
        }
        try {
            timestamp = parseWhole(start, stop);
        } catch (ArithmeticException e) {
            throw new BadPoint("the timestamp " + BadPoint.quote(text, start, stop) + " does not fit 64 bits");
        }
    }

    /**
     * A bad line keeps the line breaks in its strings, or their text would be read as points. A string that does not close
     * keeps none, or it would take the lines after it along.
     */
    private void skipBadLine() {
        for (at = keyEnd; peek(at) != '\n'; at++) {
            int close = text[at] == '"' && text[at - 1] == '=' ? closingQuote(at) : -1;
            at = Math.max(at, close);
        }
        newlines = line - 1;
        for (int i = keyEnd; i < at; i++) {
            newlines += text[i] == '\n' ? 1 : 0;
        }
    }

    private boolean isWhole(int from, int to) {
        int first = text[from] == '-' ? from + 1 : from;
        int next = first;
        while (next < to && text[next] >= '0' && text[next] <= '9') {
            next++;
        }
        return next == to && next > first;
    }

    private long parseWhole(int from, int to) {
        boolean negative = text[from] == '-';
        long negated = 0;
        for (int i = negative ? from + 1 : from; i < to; i++) {
            negated = Math.subtractExact(Math.multiplyExact(negated, 10), text[i] - '0');
        }
        return negative ? negated : Math.negateExact(negated);
    }

    /** The library also reads NaN, hexadecimal and suffixes, which line protocol does not have. */
    private double parseFloat(int from, int to) {
        for (int i = from; i < to; i++) {
            if (!IN_FLOAT.matches((char) text[i])) {
                throw new NumberFormatException();
            }
        }
        double value = JavaDoubleParser.parseDouble(text, from, to - from);
        if (Double.isInfinite(value)) {
            throw new ArithmeticException();
        }
        return value;
    }

    private boolean spells(String word, int start) {
        boolean same = word.length() == at - start;
        for (int i = 0; same && i < word.length(); i++) {
            same = text[start + i] == word.charAt(i);
        }
        return same;
    }

    private void set(int field, DataType type, long word) {
        if (types[field] != type) {
            types[field] = type;
        }
        words[field] = word;
    }

    private BadPoint badValue(int field, String problem) {
        return new BadPoint("field " + Printable.quote(name(field)) + " " + problem);
    }

    private void skipBlanks() {
        while (isBlank(peek(at))) {
            at++;
        }
    }

    /** The text ends as a line does. */
    private int peek(int position) {
        return position < end ? text[position] : '\n';
    }

    private static boolean isBlank(int c) {
        return c == ' ' || c == '\t' || c == '\r';
    }

    private static boolean endsValue(int c) {
        return c == ',' || c == '\n' || isBlank(c);
    }
}
