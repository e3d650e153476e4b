package dev.runfold.engine.function.scalar;

import static dev.runfold.memory.DataType.FLOAT;
import static dev.runfold.memory.DataType.INT;
import static dev.runfold.memory.DataType.STRING;

import com.google.common.base.Strings;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Failures;
import dev.runfold.engine.expr.FloatText;
import dev.runfold.engine.expr.Utf8Text;
import dev.runfold.engine.function.Parameter;
import dev.runfold.engine.function.Signature;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** The functions that lay values out for people to read. */
public final class Formats {
    private static final Parameter FORMAT = Parameter.of("format", STRING);
    private static final Parameter VALUE = Parameter.of("x", STRING, INT, FLOAT);
    private static final int WIDEST_BAR = 1000;
    private static final String EIGHTHS = " ▏▎▍▌▋▊▉";

    /** (format, values...). */
    public static final KernelFunction PRINTF = kernel("printf_values", TextFormat::ofPrintf);

    private static final KernelFunction BRACES = kernel("format_values", TextFormat::ofBraces);

    static final List<KernelFunction> KERNELS = List.of(PRINTF, BRACES);

    static final List<ScalarFunction> ALL = List.of(
            shorthand(
                    "printf",
                    "The values in a format with `%s`, `%d`, `%x`, `%f`, `%e` and `%g`, such as `'%-8s %,.2f'`.",
                    PRINTF,
                    TextFormat::ofPrintf),
            shorthand(
                    "format",
                    "The values in a format with braces, such as `'{:<8} {:,.2f}'`.",
                    BRACES,
                    TextFormat::ofBraces),
            new SimpleFunction(
                    Signature.of(
                            "format_bytes formatreadablesize",
                            "A number of bytes as text such as `117.7 MiB`.",
                            Parameter.of("bytes", INT)),
                    STRING,
                    args -> (row, out) -> Utf8Text.add(out, size(args[0].word(row)))),
            SimpleFunction.failing(
                    Signature.of(
                            "bar",
                            "A bar that shows where `x` lies between the bounds, so many characters wide.",
                            Parameter.of("x", FLOAT),
                            Parameter.of("low", FLOAT),
                            Parameter.of("high", FLOAT),
                            Parameter.of("width", FLOAT).orElse(80.0)),
                    STRING,
                    args -> (row, out) -> Utf8Text.add(
                            out, bar(args[0].real(row), args[1].real(row), args[2].real(row), args[3].real(row)))));

    private Formats() {}

    private static KernelFunction kernel(String name, Function<String, TextFormat> compiler) {
        return SimpleFunction.failing(
                Signature.of(name, "The values in the format that comes first.", VALUE.repeated()), STRING, args -> {
                    CompiledArgument<TextFormat> format = new CompiledArgument<>(args[0], compiler);
                    return (row, out) -> Utf8Text.add(out, format.get(row).apply(args, row));
                });
    }

    private static ScalarFunction shorthand(
            String name, String description, KernelFunction kernel, Function<String, TextFormat> compiler) {
        return new Shorthand(
                Signature.of(name, description, FORMAT, Parameter.any("x").repeated()), arguments -> {
                    List<Expr> values = new ArrayList<>(List.of(arguments.get(0, FORMAT)));
                    CompiledArgument.tryLiteral(arguments, 0, values.get(0), compiler);
                    for (int index = 1; index < arguments.count(); index++) {
                        DataType type = arguments.type(index);
                        values.add(
                                type != null && type.isNumeric() ? arguments.get(index, VALUE) : arguments.text(index));
                    }
                    return kernel.call(values);
                });
    }

    private static String size(long bytes) {
        // The least INT is its own negative, which unsigned shifts take rightly.
        long size = bytes < 0 ? -bytes : bytes;
        int unit = Math.min(5, Math.max(0, Long.SIZE - 1 - Long.numberOfLeadingZeros(size)) / 10);
        String whole = (bytes < 0 ? "-" : "") + (size >>> (10 * unit));
        if (unit == 0) {
            return whole + (size == 1 ? " byte" : " bytes");
        }
        return whole + "." + (((size >>> (10 * unit - 10)) & 1023) * 10 / 1024) + " " + "KMGTP".charAt(unit - 1) + "iB";
    }

    private static String bar(double x, double low, double high, double width) {
        if (!(width >= 1 && width <= WIDEST_BAR)) {
            throw Failures.invalid(
                    "the width of a BAR is from 1 to " + WIDEST_BAR + ", not " + FloatText.format(width));
        }
        int eighths = (int) (8 * (x <= low ? 0 : x >= high ? width : width * (x - low) / (high - low)));
        return Strings.padEnd(
                "█".repeat(eighths / 8) + (eighths % 8 == 0 ? "" : EIGHTHS.charAt(eighths % 8)), (int) width, ' ');
    }
}
