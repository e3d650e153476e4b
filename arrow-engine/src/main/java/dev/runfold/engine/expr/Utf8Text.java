package dev.runfold.engine.expr;

import com.google.protobuf.UnsafeByteOperations;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.ByteArray;
import dev.runfold.memory.ColumnVector;
import java.nio.charset.StandardCharsets;

/** Works on valid UTF-8 in place, so that no row needs a String. */
public final class Utf8Text {
    private Utf8Text() {}

    /** Where the character after the one at {@code at} starts. */
    public static int next(ByteArray text, int at) {
        return at + (text.get(at) >= 0 ? 1 : Integer.numberOfLeadingZeros(~text.get(at) << 24));
    }

    public static boolean isAscii(ByteArray text, int from, int to) {
        long seen = 0;
        int at = from;
        for (; at <= to - Long.BYTES; at += Long.BYTES) {
            seen |= text.getLong(at);
        }
        for (; at < to; at++) {
            seen |= text.get(at);
        }
        return (seen & 0x8080808080808080L) == 0;
    }

    /** Whether any bytes are valid UTF-8. */
    public static boolean isValid(ByteArray bytes, int from, int to) {
        return isAscii(bytes, from, to)
                || UnsafeByteOperations.unsafeWrap(bytes.slice(from, to - from)).isValidUtf8();
    }

    public static int previous(ByteArray text, int at) {
        int start = at - 1;
        while (isContinuation(text.get(start))) {
            start--;
        }
        return start;
    }

    public static int codePoint(ByteArray text, int at) {
        if (text.get(at) >= 0) {
            return text.get(at);
        }
        int length = next(text, at) - at;
        int codePoint = text.get(at) & (0x7f >> length);
        for (int i = 1; i < length; i++) {
            codePoint = (codePoint << 6) | (text.get(at + i) & 0x3f);
        }
        return codePoint;
    }

    public static int count(ByteArray text, int from, int to) {
        int count = 0;
        for (int at = from; at < to; at++) {
            count += isContinuation(text.get(at)) ? 0 : 1;
        }
        return count;
    }

    /** The position {@code characters} after {@code from}, or {@code to} if that comes first. */
    public static int skip(ByteArray text, int from, int to, long characters) {
        int at = from;
        for (long left = characters; left > 0 && at < to; left--) {
            at = next(text, at);
        }
        return at;
    }

    /** Where the row's {@code part} first occurs in its {@code value}, at {@code from} or later, or -1. */
    public static int indexOf(Node value, int from, Node part, int row) {
        int length = part.length(row);
        return length == 0 ? from : value.data().indexOf(from, value.to(row), part.data(), part.from(row), length);
    }

    /** How often the row's {@code part} occurs in its text, without overlap. The empty string occurs nowhere. */
    public static int occurrences(Node text, Node part, int row) {
        int count = 0;
        int at = part.length(row) == 0 ? -1 : indexOf(text, text.from(row), part, row);
        while (at >= 0) {
            count++;
            at = indexOf(text, at + part.length(row), part, row);
        }
        return count;
    }

    /** Adds the text to the dictionary of {@code out}, each character in upper or lower case, and returns its code. */
    public static long changeCase(ByteArray text, int from, int to, boolean upper, ColumnVector out) {
        int length = 0;
        for (int at = from; at < to; at = next(text, at)) {
            length += encodedLength(inCase(codePoint(text, at), upper));
        }
        long code = allocate(out, length);
        int written = out.dictionary().start(code);
        for (int at = from; at < to; at = next(text, at)) {
            written = encode(inCase(codePoint(text, at), upper), out.data(), written);
        }
        return code;
    }

    /** Reserves room for one computed value, which has the same limit as a stored one. */
    public static long allocate(ColumnVector out, long length) {
        checkLength(length);
        return out.ownDictionary().allocate((int) length);
    }

    /** Refuses a value that has grown to so many bytes, or characters, if that is over the limit. */
    public static void checkLength(long length) {
        if (length > Measure.MAX_VALUE_BYTES) {
            throw new RunfoldException(
                    ErrorCode.LIMIT_EXCEEDED, "a computed value has " + length + " bytes, over the limit of 1 MiB");
        }
    }

    /** Copies bytes [from, to) of a value to {@code at} in the data of {@code out}, and returns where they end. */
    public static int copy(Node source, int from, int to, ColumnVector out, int at) {
        out.data().set(at, source.data(), from, to - from);
        return at + to - from;
    }

    public static long add(ColumnVector out, String text) {
        return add(out, text.getBytes(StandardCharsets.UTF_8));
    }

    public static long add(ColumnVector out, byte[] bytes) {
        long code = allocate(out, bytes.length);
        out.data().set(out.dictionary().start(code), bytes, 0, bytes.length);
        return code;
    }

    private static int inCase(int codePoint, boolean upper) {
        return upper ? Character.toUpperCase(codePoint) : Character.toLowerCase(codePoint);
    }

    private static int encodedLength(int codePoint) {
        return codePoint < 0x80 ? 1 : codePoint < 0x800 ? 2 : codePoint < 0x10000 ? 3 : 4;
    }

    private static int encode(int codePoint, ByteArray out, int at) {
        int length = encodedLength(codePoint);
        int rest = codePoint;
        for (int i = length - 1; i > 0; i--) {
            out.set(at + i, (byte) (0x80 | (rest & 0x3f)));
            rest >>= 6;
        }
        out.set(at, (byte) (length == 1 ? rest : (0xff00 >> length) | rest));
        return at + length;
    }

    private static boolean isContinuation(byte unit) {
        return (unit & 0xc0) == 0x80;
    }
}
