package dev.runfold.engine.function.scalar;

import static dev.runfold.memory.DataType.INT;
import static dev.runfold.memory.DataType.STRING;

import com.google.common.math.LongMath;
import dev.runfold.engine.expr.Failures;
import dev.runfold.engine.expr.Node;
import dev.runfold.engine.expr.Utf8Text;
import dev.runfold.engine.function.Parameter;
import dev.runfold.engine.function.Signature;
import dev.runfold.memory.ColumnVector;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The functions that cut, pad, repeat and rewrite text. */
final class TextEdits {
    private static final Parameter TEXT = Parameter.of("text", STRING);
    private static final Parameter COUNT = Parameter.of("count", INT);
    private static final Parameter FILL = Parameter.of("fill", STRING).orElse(" ");

    static final List<ScalarFunction> ALL = List.of(
            new SimpleFunction(
                    Signature.of(
                            "left", "The first characters or, for a negative count, all but the last.", TEXT, COUNT),
                    STRING,
                    args -> (row, out) -> left(args[0], args[1].word(row), row, out)),
            new SimpleFunction(
                    Signature.of(
                            "right", "The last characters or, for a negative count, all but the first.", TEXT, COUNT),
                    STRING,
                    args -> (row, out) -> right(args[0], args[1].word(row), row, out)),
            SimpleFunction.failing(
                    Signature.of(
                            "lpad",
                            "The text filled up at its start, or cut, to so many characters.",
                            TEXT,
                            COUNT,
                            FILL),
                    STRING,
                    args -> (row, out) -> pad(args, true, row, out)),
            SimpleFunction.failing(
                    Signature.of(
                            "rpad", "The text filled up at its end, or cut, to so many characters.", TEXT, COUNT, FILL),
                    STRING,
                    args -> (row, out) -> pad(args, false, row, out)),
            SimpleFunction.failing(
                    Signature.of("repeat", "The text so many times.", TEXT, COUNT),
                    STRING,
                    args -> (row, out) -> repeat(args[0], args[1].word(row), row, out)),
            new SimpleFunction(
                    Signature.of("reverse", "The code points in reverse order.", TEXT),
                    STRING,
                    args -> (row, out) -> reverse(args[0], row, out)),
            SimpleFunction.failing(
                    Signature.of(
                            "initcap", "Each word with its first letter in upper case, and the rest in lower.", TEXT),
                    STRING,
                    args -> (row, out) -> Utf8Text.add(out, capitalize(args[0].text(row)))),
            SimpleFunction.failing(
                    Signature.of(
                            "translate",
                            "The text with each character of `from` replaced by the one at its place in `to`, or by none.",
                            TEXT,
                            Parameter.of("from", STRING),
                            Parameter.of("to", STRING)),
                    STRING,
                    args -> (row, out) ->
                            Utf8Text.add(out, translate(args[0].text(row), args[1].text(row), args[2].text(row)))));

    private TextEdits() {}

    private static long left(Node text, long count, int row, ColumnVector out) {
        return count == Long.MIN_VALUE
                ? 0
                : ArrayFunctions.sliceOfText(text, 1, count < 0 ? count - 1 : count, row, out);
    }

    private static long right(Node text, long count, int row, ColumnVector out) {
        return count == 0 || count < -Integer.MAX_VALUE
                ? 0
                : ArrayFunctions.sliceOfText(text, count < 0 ? 1 - count : -count, -1, row, out);
    }

    private static long pad(Node[] args, boolean atStart, int row, ColumnVector out) {
        Node text = args[0];
        Node fill = args[2];
        long wanted = Math.max(0, args[1].word(row));
        long missing = wanted - Utf8Text.count(text.data(), text.from(row), text.to(row));
        if (missing <= 0) {
            return left(text, wanted, row, out);
        } else if (fill.length(row) == 0) {
            throw Failures.invalid("cannot pad " + Failures.quote(text.text(row)) + " with the empty string");
        }
        Utf8Text.checkLength(missing);
        int each = Utf8Text.count(fill.data(), fill.from(row), fill.to(row));
        int partEnd = Utf8Text.skip(fill.data(), fill.from(row), fill.to(row), missing % each);
        long padding = missing / each * fill.length(row) + partEnd - fill.from(row);
        long code = Utf8Text.allocate(out, padding + text.length(row));
        int start = out.dictionary().start(code);
        Utf8Text.copy(text, text.from(row), text.to(row), out, atStart ? start + (int) padding : start);
        int end = copies(fill, missing / each, row, out, atStart ? start : start + text.length(row));
        Utf8Text.copy(fill, fill.from(row), partEnd, out, end);
        return code;
    }

    private static long repeat(Node text, long count, int row, ColumnVector out) {
        if (count <= 0 || text.length(row) == 0) {
            return 0;
        }
        long code = Utf8Text.allocate(out, LongMath.saturatedMultiply(count, text.length(row)));
        copies(text, count, row, out, out.dictionary().start(code));
        return code;
    }

    /** Writes the text so many times from {@code start} on, and returns the end. */
    private static int copies(Node text, long count, int row, ColumnVector out, int start) {
        int at = start;
        for (long i = 0; i < count; i++) {
            at = Utf8Text.copy(text, text.from(row), text.to(row), out, at);
        }
        return at;
    }

    private static long reverse(Node text, int row, ColumnVector out) {
        long code = Utf8Text.allocate(out, text.length(row));
        int written = out.dictionary().start(code);
        for (int end = text.to(row); end > text.from(row); ) {
            int start = Utf8Text.previous(text.data(), end);
            written = Utf8Text.copy(text, start, end, out, written);
            end = start;
        }
        return code;
    }

    private static String capitalize(String text) {
        StringBuilder result = new StringBuilder();
        boolean inWord = false;
        for (int character : text.codePoints().toArray()) {
            result.appendCodePoint(inWord ? Character.toLowerCase(character) : Character.toUpperCase(character));
            inWord = Character.isLetterOrDigit(character);
        }
        return result.toString();
    }

    private static String translate(String text, String from, String to) {
        int[] old = from.codePoints().toArray();
        int[] replacements = to.codePoints().toArray();
        Map<Integer, Integer> mapping = new HashMap<>();
        for (int at = 0; at < old.length; at++) {
            mapping.putIfAbsent(old[at], at < replacements.length ? replacements[at] : -1);
        }
        int[] result = text.codePoints()
                .map(character -> mapping.getOrDefault(character, character))
                .filter(character -> character >= 0)
                .toArray();
        return new String(result, 0, result.length);
    }
}
