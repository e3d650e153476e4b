package dev.runfold.engine.function.scalar;

import static dev.runfold.memory.DataType.STRING;

import dev.runfold.engine.expr.Node;
import dev.runfold.engine.expr.Utf8Text;
import dev.runfold.engine.function.Parameter;
import dev.runfold.engine.function.Signature;
import dev.runfold.memory.ByteArray;
import dev.runfold.memory.ColumnVector;
import java.util.List;

/** The functions that take characters off the ends of a text. */
final class Trim {
    static final List<ScalarFunction> ALL = List.of(
            of("trim btrim", "both ends", true, true),
            of("ltrim", "its start", true, false),
            of("rtrim", "its end", false, true));

    private Trim() {}

    private static ScalarFunction of(String names, String where, boolean left, boolean right) {
        return new SimpleFunction(
                Signature.of(
                        names,
                        "The text without spaces, or the given characters, at " + where + ".",
                        Parameter.of("text", STRING),
                        Parameter.of("characters", STRING).orElse(" ")),
                STRING,
                args -> (row, out) -> trim(args[0], args[1], left, right, row, out));
    }

    private static long trim(Node text, Node characters, boolean left, boolean right, int row, ColumnVector out) {
        ByteArray bytes = text.data();
        int from = text.from(row);
        int to = text.to(row);
        while (left && from < to && isAmong(Utf8Text.codePoint(bytes, from), characters, row, out)) {
            from = Utf8Text.next(bytes, from);
        }
        while (right
                && from < to
                && isAmong(Utf8Text.codePoint(bytes, Utf8Text.previous(bytes, to)), characters, row, out)) {
            to = Utf8Text.previous(bytes, to);
        }
        return out.ownDictionary().add(bytes, from, to - from);
    }

    private static boolean isAmong(int codePoint, Node characters, int row, ColumnVector out) {
        out.account().work(characters.length(row));
        for (int at = characters.from(row); at < characters.to(row); at = Utf8Text.next(characters.data(), at)) {
            if (Utf8Text.codePoint(characters.data(), at) == codePoint) {
                return true;
            }
        }
        return false;
    }
}
