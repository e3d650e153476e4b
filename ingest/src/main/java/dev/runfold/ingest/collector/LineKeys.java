package dev.runfold.ingest.collector;

import dev.runfold.collect.Series;
import dev.runfold.collect.SeriesFormat;
import dev.runfold.ingest.report.Printable;
import dev.runfold.memory.Bytes;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The names and tags of line protocol. As in InfluxDB, a backslash escapes only a separator, and before anything else it
 * stands for itself.
 */
public final class LineKeys implements SeriesFormat {
    /** Reads the start of a line, such as {@code cpu,host=a}. */
    public static final SeriesFormat FORMAT = new LineKeys();

    private static final long ONES = 0x0101010101010101L;

    private LineKeys() {}

    @Override
    public Series parse(byte[] key) {
        try {
            int at = endOfName(key, 0, key.length, false);
            if (at == 0) {
                throw new BadPoint("the line has no measurement before its first comma");
            }
            String measure = unescape(key, 0, at, false);
            Map<String, String> tags = new LinkedHashMap<>();
            while (at < key.length) {
                at = readTag(key, at + 1, tags);
            }
            return new Series(measure, tags);
        } catch (BadPoint e) {
            throw e.unchecked();
        }
    }

    /** The first space that is not escaped, or the end of the line. {@code from} is neither. */
    static int endOfKey(byte[] text, int from, int end) {
        for (int at = from + 1; at < end; at++) {
            // Eight bytes at a time, up to the first that is a space or below.
            for (; at < end - Long.BYTES; at += Long.BYTES) {
                long word = Bytes.getLong(text, at);
                long low = (word - ONES * (' ' + 1)) & ~word & (ONES << 7);
                if (low != 0) {
                    at += Long.numberOfTrailingZeros(low) >>> 3;
                    break;
                }
            }
            if (text[at] == '\n' || (text[at] == ' ' && text[at - 1] != '\\')) {
                return at;
            }
        }
        return end;
    }

    /** The first separator that is not escaped, or the end of the line. An equals sign is none in a measurement. */
    static int endOfName(byte[] text, int from, int end, boolean atEquals) {
        int at = from;
        while (at < end
                && text[at] != '\n'
                && !(isSeparator(text[at], atEquals) && (at == from || text[at - 1] != '\\'))) {
            at++;
        }
        return at;
    }

    static String unescape(byte[] text, int from, int to, boolean equals) throws BadPoint {
        String written = BadPoint.requireText(text, from, to);
        if (written.indexOf('\\') < 0) {
            return written;
        }
        StringBuilder plain = new StringBuilder();
        for (int at = 0; at < written.length(); at++) {
            if (written.charAt(at) != '\\'
                    || at + 1 == written.length()
                    || !isSeparator(written.charAt(at + 1), equals)) {
                plain.append(written.charAt(at));
            }
        }
        return plain.toString();
    }

    private static boolean isSeparator(int c, boolean equals) {
        return c == ',' || c == ' ' || (c == '=' && equals);
    }

    private static int readTag(byte[] key, int from, Map<String, String> tags) throws BadPoint {
        int equals = endOfName(key, from, key.length, true);
        if (equals == from) {
            throw new BadPoint("a tag has no name");
        }
        String name = unescape(key, from, equals, true);
        int end = equals < key.length && key[equals] == '=' ? endOfName(key, equals + 1, key.length, true) : equals;
        if (end < key.length && key[end] == '=') {
            throw new BadPoint("the value of tag " + Printable.quote(name) + " has an = with no backslash before it");
        }
        if (end <= equals + 1) {
            throw new BadPoint("tag " + Printable.quote(name) + " has no value");
        }
        if (tags.put(name, unescape(key, equals + 1, end, true)) != null) {
            throw new BadPoint("tag " + Printable.quote(name) + " is given twice");
        }
        return end;
    }
}
