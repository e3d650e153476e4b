package dev.runfold.engine.function.scalar;

import static dev.runfold.memory.DataType.INT;
import static dev.runfold.memory.DataType.STRING;

import dev.runfold.engine.expr.Failures;
import dev.runfold.engine.expr.Node;
import dev.runfold.engine.expr.Utf8Text;
import dev.runfold.engine.function.Parameter;
import dev.runfold.engine.function.Signature;
import dev.runfold.memory.DataType;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;

/** Code points, hexadecimal digits and digests. */
final class Encodings {
    private static final Parameter TEXT = Parameter.of("text", STRING);
    private static final Parameter BYTES = Parameter.of("x", STRING, DataType.BINARY);

    static final List<ScalarFunction> ALL = List.of(
            firstCodePoint("ascii", 0),
            firstCodePoint("unicode ord", -1),
            SimpleFunction.failing(
                    Signature.of("chr", "The character with this code point.", Parameter.of("x", INT)),
                    STRING,
                    args -> (row, out) -> Utf8Text.add(out, character(args[0].word(row)))),
            SimpleFunction.failing(
                    Signature.of(
                            "hex to_hex",
                            "The number or the bytes in hexadecimal digits.",
                            Parameter.of("x", INT, STRING, DataType.BINARY)),
                    STRING,
                    args -> (row, out) -> Utf8Text.add(out, hex(args[0], row).toUpperCase(Locale.ROOT))),
            digest("md5", "MD5"),
            digest("sha256", "SHA-256"));

    private Encodings() {}

    private static ScalarFunction firstCodePoint(String names, int ofEmpty) {
        return new SimpleFunction(
                Signature.of(
                        names, "The code point of the first character, or " + ofEmpty + " if there is none.", TEXT),
                INT,
                args -> (row, out) ->
                        args[0].length(row) == 0 ? ofEmpty : Utf8Text.codePoint(args[0].data(), args[0].from(row)));
    }

    private static ScalarFunction digest(String name, String algorithm) {
        return new SimpleFunction(
                Signature.of(name, "The " + algorithm + " digest, in hexadecimal digits.", BYTES), STRING, args -> {
                    try {
                        MessageDigest digest = MessageDigest.getInstance(algorithm);
                        return (row, out) ->
                                Utf8Text.add(out, HexFormat.of().formatHex(digest.digest(bytes(args[0], row))));
                    } catch (NoSuchAlgorithmException e) {
                        throw Failures.invalidArgument("this JVM has no " + algorithm);
                    }
                });
    }

    private static String character(long codePoint) {
        if (codePoint < 0
                || codePoint > Character.MAX_CODE_POINT
                || Character.getType((int) codePoint) == Character.SURROGATE) {
            throw Failures.invalid("no character has the code point " + codePoint);
        }
        return Character.toString((int) codePoint);
    }

    private static String hex(Node value, int row) {
        return value.type() == INT
                ? Long.toHexString(value.word(row))
                : HexFormat.of().formatHex(bytes(value, row));
    }

    private static byte[] bytes(Node value, int row) {
        return value.data().toArray(value.from(row), value.length(row));
    }
}
