package dev.runfold.engine.function.scalar;

import static dev.runfold.memory.DataType.BOOL;
import static dev.runfold.memory.DataType.STRING;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Kernel;
import dev.runfold.engine.expr.Node;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.expr.Utf8Text;
import dev.runfold.engine.function.Parameter;
import dev.runfold.engine.function.Signature;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;

/** The short functions of strings. */
final class TextFunctions {
    private static final Parameter TEXT = Parameter.of("text", STRING);
    private static final Parameter VALUES = Parameter.any("x").repeated();

    static final List<ScalarFunction> ALL = List.of(
            inCase("lower lcase", "The text in lower case.", false),
            inCase("upper ucase", "The text in upper case.", true),
            test(
                    "starts_with prefix",
                    "Whether the text starts with the part, also written `text ^@ part`.",
                    (text, part) -> (row, out) -> holdsAt(text, text.from(row), part, row)),
            test(
                    "ends_with suffix",
                    "Whether the text ends with the part.",
                    (text, part) -> (row, out) -> holdsAt(text, text.to(row) - part.length(row), part, row)),
            new SimpleFunction(
                    Signature.of(
                            "position strpos instr",
                            "Where the part first occurs, counted from 1, or else 0. Also `POSITION(part IN text)`.",
                            TEXT,
                            Parameter.of("part", STRING)),
                    DataType.INT,
                    args -> (row, out) -> position(args[0], args[1], row)),
            new SimpleFunction(
                    Signature.of(
                            "strlen octet_length", "The number of bytes.", Parameter.of("x", STRING, DataType.BINARY)),
                    DataType.INT,
                    args -> (row, out) -> args[0].length(row)),
            new Shorthand(
                    Signature.of(
                            "concat_ws",
                            "The values that are not null as one text, with the separator between them.",
                            Parameter.of("separator", STRING),
                            VALUES),
                    TextFunctions::concatWithSeparator),
            new Shorthand(
                    Signature.of("concat", "The values as one text. Unlike `||`, it skips nulls.", VALUES),
                    TextFunctions::concat));

    private TextFunctions() {}

    private static ScalarFunction inCase(String name, String description, boolean upper) {
        return new SimpleFunction(
                Signature.of(name, description, TEXT),
                STRING,
                args -> (row, out) ->
                        Utf8Text.changeCase(args[0].data(), args[0].from(row), args[0].to(row), upper, out));
    }

    private static ScalarFunction test(
            String name, String description, BiFunction<Node, Node, Kernel.RowFunction> body) {
        return new SimpleFunction(
                Signature.of(name, description, TEXT, Parameter.of("part", STRING)),
                BOOL,
                args -> body.apply(args[0], args[1]));
    }

    private static long holdsAt(Node text, int at, Node part, int row) {
        int length = part.length(row);
        return length <= text.length(row) && text.data().matches(at, part.data(), part.from(row), length) ? 1 : 0;
    }

    private static long position(Node text, Node part, int row) {
        int at = Utf8Text.indexOf(text, text.from(row), part, row);
        return at < 0 ? 0 : Utf8Text.count(text.data(), text.from(row), at) + 1L;
    }

    private static Expr orEmpty(Expr text) {
        return Shorthand.call(Op.COALESCE, STRING, text, new Expr.Literal(STRING, ""));
    }

    /** Puts the separator before each value, and cuts the first one off. */
    private static Expr concatWithSeparator(Arguments arguments) {
        List<Expr> parts = new ArrayList<>(List.of(new Expr.Literal(STRING, "")));
        for (int index = 1; index < arguments.count(); index++) {
            parts.add(orEmpty(Shorthand.call(Op.CONCAT, STRING, arguments.again(0, TEXT), arguments.text(index))));
        }
        Expr start = Shorthand.call(
                Op.ADD,
                DataType.INT,
                ScalarFunctions.kernel("length").call(arguments.get(0, TEXT)),
                new Expr.Literal(DataType.INT, 1L));
        return ScalarFunctions.kernel("substring").call(new Expr.Call(Op.CONCAT, parts, STRING), start);
    }

    private static Expr concat(Arguments arguments) {
        List<Expr> parts = new ArrayList<>();
        for (int index = 0; index < arguments.count(); index++) {
            parts.add(orEmpty(arguments.text(index)));
        }
        return parts.size() == 1 ? parts.get(0) : new Expr.Call(Op.CONCAT, parts, STRING);
    }
}
