package dev.runfold.engine.function.scalar;

import static dev.runfold.memory.DataType.STRING;
import static dev.runfold.memory.DataType.TIMESTAMP;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Failures;
import dev.runfold.engine.expr.Kernel;
import dev.runfold.engine.expr.Node;
import dev.runfold.engine.expr.TimeSteps;
import dev.runfold.engine.expr.Times;
import dev.runfold.engine.expr.Utf8Text;
import dev.runfold.engine.expr.Values;
import dev.runfold.engine.function.Parameter;
import dev.runfold.engine.function.Signature;
import dev.runfold.memory.Account;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Times as text in a format, and back. */
public final class TimeTexts {
    private static final Parameter TIME = Parameter.of("time", TIMESTAMP);
    private static final Parameter FORMAT = Parameter.of("format", STRING);

    private static final KernelFunction STRFTIME = writer("format_time", TimeFormat::ofStrftime);

    /** (time or array of times, suffix): each as its date and time of day, followed by the suffix. */
    public static final KernelFunction CLOCK_TEXT = spelling("clock_text", false);

    /** The same with the date alone. */
    public static final KernelFunction DATE_TEXT = spelling("date_text", true);

    private static final KernelFunction TO_CHAR = writer("format_time_by_template", TimeFormat::ofTemplate);
    private static final KernelFunction STRPTIME =
            reader("strptime", "The time that the text spells in a format of `STRFTIME`.", false);
    private static final KernelFunction TRY_STRPTIME =
            reader("try_strptime", "The same, but null for text that is not in the format.", true);

    static final List<KernelFunction> KERNELS = List.of(STRFTIME, CLOCK_TEXT, DATE_TEXT, TO_CHAR);

    static final List<ScalarFunction> ALL = List.of(
            new Shorthand(
                    Signature.of(
                            "strftime",
                            "The time in UTC, in a format such as `'%Y-%m-%d %H:%M'`. The format may also come first.",
                            TIME,
                            FORMAT),
                    arguments -> {
                        int format = arguments.type(1) == TIMESTAMP ? 0 : 1;
                        return write(STRFTIME, arguments, format, TimeFormat::ofStrftime);
                    }),
            new Shorthand(
                    Signature.of(
                            "to_char",
                            "The time in UTC, in a template of PostgreSQL's such as `'YYYY-MM-DD HH24:MI'`.",
                            TIME,
                            FORMAT),
                    arguments -> write(TO_CHAR, arguments, 1, TimeFormat::ofTemplate)),
            STRPTIME,
            TRY_STRPTIME,
            name("dayname", "The English name of the day of the week.", "%A"),
            name("monthname", "The English name of the month.", "%B"));

    private TimeTexts() {}

    /** Whether the call reads a time in a format that has no zone. */
    public static boolean readsLocalTime(Expr.Call call) {
        return (call.op().equals(STRPTIME) || call.op().equals(TRY_STRPTIME))
                && !(call.args().get(1) instanceof Expr.Literal format
                        && format.value() instanceof String text
                        && (text.contains("%z") || text.contains("%Z")));
    }

    /** A time as its date, or as its date and time of day. */
    static String text(long time, boolean isDate) {
        LocalDateTime clock = Times.clock(time);
        return clock.toLocalDate() + (isDate ? "" : " " + DateTimeFormatter.ISO_LOCAL_TIME.format(clock));
    }

    private static KernelFunction spelling(String name, boolean isDate) {
        Signature signature = Signature.of(
                name,
                "Times as text.",
                Parameter.of("time", TIMESTAMP, DataType.TIMESTAMP_ARRAY),
                Parameter.of("suffix", STRING));
        return new SimpleFunction(
                signature,
                arguments -> arguments.get(0).type() == TIMESTAMP ? STRING : DataType.STRING_ARRAY,
                false,
                (args, account) -> {
                    if (args[0].type() == TIMESTAMP) {
                        return (row, out) -> Utf8Text.add(out, text(args[0].word(row), isDate) + args[1].text(row));
                    }
                    ColumnVector times = new ColumnVector(TIMESTAMP, account);
                    ColumnVector texts = new ColumnVector(STRING, account);
                    return (row, out) -> {
                        args[0].spread(row, times);
                        texts.clear();
                        for (int at = 0; at < times.size(); at++) {
                            Values.append(
                                    texts, times.isNull(at) ? null : text(times.word(at), isDate) + args[1].text(row));
                        }
                        return ArrayFunctions.add(texts, out);
                    };
                });
    }

    private static Expr write(
            KernelFunction writer, Arguments arguments, int place, Function<String, TimeFormat> compiler) {
        Expr time = arguments.get(1 - place, TIME);
        Expr format = arguments.get(place, FORMAT);
        CompiledArgument.tryLiteral(arguments, place, format, compiler);
        return writer.call(time, format);
    }

    private static ScalarFunction name(String function, String description, String format) {
        return new Shorthand(
                Signature.of(function, description, TIME),
                arguments -> STRFTIME.call(arguments.get(0, TIME), new Expr.Literal(STRING, format)));
    }

    /** Neighbouring rows mostly fall in one unit of the format, and then share its text. */
    private static KernelFunction writer(String name, Function<String, TimeFormat> compiler) {
        return new KernelFunction(Signature.of(name, "The time in the format.", TIME, FORMAT)) {
            @Override
            DataType resultType(List<Expr> arguments) {
                return STRING;
            }

            @Override
            public @Nullable TimeSteps steps(Expr.Call call, @Nullable TimeSteps ofResult) {
                return call.args().get(1) instanceof Expr.Literal literal && literal.value() instanceof String format
                        ? TimeSteps.ofWidth(compiler.apply(format).resolution())
                        : null;
            }

            @Override
            public Kernel kernel(Expr.Call call, Node[] args, Account account) {
                CompiledArgument<TimeFormat> formats = new CompiledArgument<>(args[1], compiler);
                return (rows, count, out) -> {
                    long lastUnit = 0;
                    long code = 0;
                    for (int i = 0; i < count; i++) {
                        TimeFormat format = formats.get(rows[i]);
                        long time = args[0].word(rows[i]);
                        long unit = Math.floorDiv(time, format.resolution());
                        if (i == 0 || unit != lastUnit || !args[1].isConstant()) {
                            code = Utf8Text.add(out, format.write(time));
                            lastUnit = unit;
                        }
                        out.words().set(rows[i], code);
                    }
                };
            }
        };
    }

    private static KernelFunction reader(String name, String description, boolean tries) {
        return SimpleFunction.failing(
                Signature.of(name, description, Parameter.of("text", STRING), FORMAT), TIMESTAMP, args -> {
                    CompiledArgument<TimeFormat> formats = new CompiledArgument<>(args[1], TimeFormat::ofStrptime);
                    return (row, out) -> {
                        Long time = formats.get(row).read(args[0].text(row));
                        if (time == null && !tries) {
                            throw Failures.invalid("cannot read " + Failures.quote(args[0].text(row))
                                    + " as a time in the format " + Failures.quote(args[1].text(row)));
                        }
                        return time == null ? Kernel.nullAt(row, out) : time;
                    };
                });
    }
}
