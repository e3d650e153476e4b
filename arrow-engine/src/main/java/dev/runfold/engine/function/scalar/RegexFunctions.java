package dev.runfold.engine.function.scalar;

import static dev.runfold.memory.DataType.BOOL;
import static dev.runfold.memory.DataType.INT;
import static dev.runfold.memory.DataType.STRING;
import static dev.runfold.memory.DataType.STRING_ARRAY;

import com.google.common.base.Strings;
import com.google.common.collect.Iterables;
import com.google.common.collect.ObjectArrays;
import com.google.re2j.Pattern;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Failures;
import dev.runfold.engine.expr.Kernel;
import dev.runfold.engine.expr.Node;
import dev.runfold.engine.expr.Utf8Text;
import dev.runfold.engine.expr.Values;
import dev.runfold.engine.function.Parameter;
import dev.runfold.engine.function.Signature;
import dev.runfold.memory.Account;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The functions that take a text and a pattern. */
final class RegexFunctions extends KernelFunction {
    private static final Parameter OPTIONS = Parameter.of("options", STRING).orElse("");
    private static final Parameter GROUP = Parameter.of("group", INT).orElse(0L);

    static final List<ScalarFunction> ALL = List.of(
            new RegexFunctions(
                    "regexp_matches regexp_like",
                    "Whether the pattern occurs in the text, also written `text ~ pattern`.",
                    BOOL,
                    (regex, args, row, out) -> regex.find(false) ? 1 : 0,
                    OPTIONS),
            new RegexFunctions(
                    "regexp_full_match",
                    "Whether the whole text matches, also written `text SIMILAR TO pattern`.",
                    BOOL,
                    (regex, args, row, out) -> regex.matchesAll() ? 1 : 0,
                    OPTIONS),
            new RegexFunctions(
                    "regexp_extract",
                    "The first match, or one of its groups; empty if there is none.",
                    STRING,
                    RegexFunctions::extract,
                    GROUP,
                    OPTIONS),
            new RegexFunctions(
                    "regexp_extract_all",
                    "All matches, or one group of each.",
                    STRING_ARRAY,
                    RegexFunctions::extractAll,
                    GROUP,
                    OPTIONS),
            new RegexFunctions(
                    "regexp_replace",
                    "The text with the first match replaced, or all with the option `g`. `\\1` stands for a group.",
                    STRING,
                    RegexFunctions::replace,
                    Parameter.of("replacement", STRING),
                    OPTIONS),
            new RegexFunctions(
                    "regexp_split_to_array string_split_regex str_split_regex",
                    "The parts between matches.",
                    STRING_ARRAY,
                    RegexFunctions::split,
                    OPTIONS),
            new RegexFunctions(
                    "glob",
                    "`text GLOB pattern`: whether the whole text matches a pattern of `*`, `?` and `[a-z]`.",
                    BOOL,
                    (regex, args, row, out) -> regex.matchesAll() ? 1 : 0));

    /** Computes a row from a pattern that has been started on its text. */
    private interface Body {
        long apply(Regex regex, Node[] args, int row, ColumnVector out);
    }

    private final DataType type;
    private final Body body;

    /** The last of the further parameters is the options. With none, the pattern is a glob. */
    private RegexFunctions(String names, String description, DataType type, Body body, Parameter... further) {
        super(Signature.of(
                names,
                description,
                ObjectArrays.concat(
                        new Parameter[] {Parameter.of("text", STRING), Parameter.of("pattern", STRING)},
                        further,
                        Parameter.class)));
        this.type = type;
        this.body = body;
    }

    @Override
    public Expr bind(Arguments arguments) {
        Expr.Call call = (Expr.Call) super.bind(arguments);
        if (Iterables.getLast(call.args()) instanceof Expr.Literal last && last.value() instanceof String options) {
            CompiledArgument.tryLiteral(arguments, 1, call.args().get(1), pattern -> {
                try (Account account = Account.unlimited()) {
                    return compile(pattern, options, account);
                }
            });
        }
        return call;
    }

    /** Binding has compiled a literal pattern, so such a test can safely pick series before any row is read. */
    @Override
    public boolean neverFails(Expr.Call call) {
        return type == BOOL && call.args().stream().skip(1).allMatch(Expr.Literal.class::isInstance);
    }

    @Override
    DataType resultType(List<Expr> arguments) {
        return type;
    }

    @Override
    public Kernel kernel(Expr.Call call, Node[] args, Account account) {
        Node options = args[args.length - 1];
        return Kernel.perRow(args, new Kernel.RowFunction() {
            private @Nullable Regex regex;
            private List<String> written = List.of();

            @Override
            public long apply(int row, ColumnVector out) {
                if (regex == null || !(args[1].isConstant() && options.isConstant())) {
                    regex = compiled(List.of(args[1].text(row), options.text(row)));
                }
                return body.apply(regex.in(args[0].text(row)), args, row, out);
            }

            private Regex compiled(List<String> wanted) {
                if (regex != null && written.equals(wanted)) {
                    return regex;
                }
                Regex next = compile(wanted.get(0), wanted.get(1), account);
                if (regex != null) {
                    regex.release();
                }
                written = wanted;
                return next;
            }
        });
    }

    private Regex compile(String pattern, String options, Account account) {
        return signature().maxArguments() == 2
                ? new Regex(ofGlob(pattern), "s", account)
                : new Regex(pattern, options, account);
    }

    private static String ofGlob(String glob) {
        StringBuilder regex = new StringBuilder();
        for (int at = 0; at < glob.length() && regex.length() <= RegexLimits.MAX_STEPS; at++) {
            char next = glob.charAt(at);
            boolean negated = glob.startsWith("[!", at);
            int close = next == '[' ? glob.indexOf(']', at + (negated ? 3 : 2)) : -1;
            if (close > 0) {
                String items = glob.substring(at + (negated ? 2 : 1), close);
                regex.append(negated ? "[^" : "[")
                        .append(items.replace("[", "\\[").replace("^", "\\^"))
                        .append(']');
                at = close;
            } else if (next == '*' || next == '?') {
                regex.append(next == '*' ? ".*" : ".");
            } else {
                at += next == '\\' && at + 1 < glob.length() ? 1 : 0;
                regex.append(Pattern.quote(glob.substring(at, at + 1)));
            }
        }
        return regex.toString();
    }

    private static long extract(Regex regex, Node[] args, int row, ColumnVector out) {
        return regex.find(false) ? Utf8Text.add(out, Strings.nullToEmpty(regex.group(args[2].word(row)))) : 0;
    }

    private static long extractAll(Regex regex, Node[] args, int row, ColumnVector out) {
        List<@Nullable String> matches = new ArrayList<>();
        while (regex.find(false)) {
            long group = args[2].word(row);
            if (group < 0 || group > regex.groupCount()) {
                throw Failures.invalid("the pattern has no group " + group);
            }
            matches.add(regex.group(group));
        }
        return Utf8Text.add(out, Values.encodeArray(matches));
    }

    private static long split(Regex regex, Node[] args, int row, ColumnVector out) {
        String text = args[0].text(row);
        List<String> parts = new ArrayList<>();
        int from = 0;
        while (regex.find(true)) {
            if (regex.start() < regex.end() || (regex.start() > 0 && regex.start() < text.length())) {
                parts.add(text.substring(from, regex.start()));
                from = regex.end();
            }
        }
        parts.add(text.substring(from));
        return Utf8Text.add(out, Values.encodeArray(parts));
    }

    private static long replace(Regex regex, Node[] args, int row, ColumnVector out) {
        String text = args[0].text(row);
        String replacement = args[2].text(row);
        boolean all = args[3].text(row).contains("g");
        StringBuilder result = new StringBuilder();
        int from = 0;
        for (boolean more = true; more && regex.find(true); more = all) {
            out.account().work(replacement.length());
            rewrite(regex, replacement, result.append(text, from, regex.start()));
            from = regex.end();
        }
        return Utf8Text.add(out, result.append(text, from, text.length()).toString());
    }

    private static void rewrite(Regex regex, String replacement, StringBuilder result) {
        for (int at = 0; at < replacement.length(); at++) {
            if (replacement.charAt(at) != '\\') {
                result.append(replacement.charAt(at));
            } else if (replacement.startsWith("\\", ++at)) {
                result.append('\\');
            } else {
                int group = at < replacement.length() ? replacement.charAt(at) - '0' : -1;
                if (group < 0 || group > Math.min(9, regex.groupCount())) {
                    throw Failures.invalidArgument("in the replacement " + Failures.quote(replacement)
                            + ", a backslash must stand before another, or before a group from 0 to "
                            + Math.min(9, regex.groupCount()));
                }
                result.append(Strings.nullToEmpty(regex.group(group)));
            }
            Utf8Text.checkLength(result.length());
        }
    }
}
