package dev.runfold.engine.expr;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.Bytes;
import dev.runfold.memory.Vec;
import java.nio.charset.StandardCharsets;

/** Works on valid UTF-8 in place, so that no row needs a String. */
public final class Utf8Text {
    private Utf8Text() {}

    /** Where the character after the one at {@code at} starts. */
    public static int next(byte[] text, int at) {
        return at + (text[at] >= 0 ? 1 : Integer.numberOfLeadingZeros(~text[at] << 24));
    }

    public static int previous(byte[] text, int at) {
        int start = at - 1;
        while (isContinuation(text[start])) {
            start--;
        }
        return start;
    }

    public static int codePoint(byte[] text, int at) {
        if (text[at] >= 0) {
            return text[at];
        }
        int length = next(text, at) - at;
        int codePoint = text[at] & (0x7f >> length);
        for (int i = 1; i < length; i++) {
            codePoint = (codePoint << 6) | (text[at + i] & 0x3f);
        }
        return codePoint;
    }

    public static int count(byte[] text, int from, int to) {
        int count = 0;
        for (int at = from; at < to; at++) {
            count += isContinuation(text[at]) ? 0 : 1;
        }
        return count;
    }

    /** The position {@code characters} after {@code from}, or {@code to} if that comes first. */
    public static int skip(byte[] text, int from, int to, long characters) {
        int at = from;
        for (long left = characters; left > 0 && at < to; left--) {
            at = next(text, at);
        }
        return at;
    }

    /** Where the row's {@code part} first occurs in its {@code value}, at {@code from} or later, or -1. */
    public static int indexOf(Node value, int from, Node part, int row) {
        byte[] text = value.heap();
        int to = value.to(row);
        int length = part.length(row);
        if (length == 0) {
            return from;
        }
        byte[] heap = part.heap();
        int start = part.from(row);
        for (int at = from; at <= to - length; at++) {
            if (text[at] == heap[start] && Bytes.equal(text, at, heap, start, length)) {
                return at;
            }
        }
        return -1;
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

    /** Adds the text to the heap of {@code out}, each character in upper or lower case, and returns its view. */
    public static long changeCase(byte[] text, int from, int to, boolean upper, Vec out) {
        int length = 0;
        for (int at = from; at < to; at = next(text, at)) {
            length += encodedLength(inCase(codePoint(text, at), upper));
        }
        long view = allocate(out, length);
        int written = Vec.offset(view);
        for (int at = from; at < to; at = next(text, at)) {
            written = encode(inCase(codePoint(text, at), upper), out.heap(), written);
        }
        return view;
    }

    /** Reserves room for one computed value, which has the same limit as a stored one. */
    public static long allocate(Vec out, long length) {
        if (length > Measure.MAX_VALUE_BYTES) {
            throw new RunfoldException(
                    ErrorCode.LIMIT_EXCEEDED, "a computed value has " + length + " bytes, over the limit of 1 MiB");
        }
        return out.allocateBytes((int) length);
    }

    /** Copies bytes [from, to) of a value to {@code at} in the heap of {@code out}, and returns where they end. */
    public static int copy(Node source, int from, int to, Vec out, int at) {
        System.arraycopy(source.heap(), from, out.heap(), at, to - from);
        return at + to - from;
    }

    static long add(Vec out, String text) {
        byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
        long view = allocate(out, bytes.length);
        System.arraycopy(bytes, 0, out.heap(), Vec.offset(view), bytes.length);
        return view;
    }

    private static int inCase(int codePoint, boolean upper) {
        return upper ? Character.toUpperCase(codePoint) : Character.toLowerCase(codePoint);
    }

    private static int encodedLength(int codePoint) {
        return codePoint < 0x80 ? 1 : codePoint < 0x800 ? 2 : codePoint < 0x10000 ? 3 : 4;
    }

    private static int encode(int codePoint, byte[] out, int at) {
        int length = encodedLength(codePoint);
        int rest = codePoint;
        for (int i = length - 1; i > 0; i--) {
            out[at + i] = (byte) (0x80 | (rest & 0x3f));
            rest >>= 6;
        }
        out[at] = (byte) (length == 1 ? rest : (0xff00 >> length) | rest);
        return at + length;
    }

    private static boolean isContinuation(byte unit) {
        return (unit & 0xc0) == 0x80;
    }
}
