package dev.runfold.engine.sql;

import com.google.common.base.Joiner;
import com.google.common.base.Splitter;
import dev.runfold.engine.catalog.Lookup;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.function.aggregate.AggregateFunctions;
import dev.runfold.engine.sql.ast.Term;
import dev.runfold.error.ErrorCode;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The scalar functions, by name. Each family adds its own. */
final class Functions {
    static final int MANY = Integer.MAX_VALUE;

    private record Definition(int fewest, int most, Function<Arguments, Expr> binding) {}

    /** The nearest name would give another number: a mean is no median. */
    private static final Pattern OTHER_STATISTICS =
            Pattern.compile("^(median|mode$|std|var|approx|uniq)|percentile|quantile");

    private static final Functions ALL = new Functions();

    private final Map<String, Definition> byName = new HashMap<>();

    private Functions() {
        ScalarFunctions.defineMath(this);
        ScalarFunctions.defineText(this);
        ScalarFunctions.defineChoices(this);
        TimeFunctions.define(this);
    }

    /** {@code names} are the function's spellings, with a space between them. */
    void define(String names, int fewest, int most, Function<Arguments, Expr> binding) {
        Splitter.on(' ').split(names).forEach(name -> byName.put(name, new Definition(fewest, most, binding)));
    }

    static Expr bind(Term.Call call, TermBinder binder) {
        Arguments arguments = new Arguments(call, binder);
        if (Aggregates.isCall(call)) {
            throw call.at()
                    .error(
                            ErrorCode.INVALID_STATEMENT,
                            TermBinder.shown(call)
                                    + " cannot stand here; an aggregate belongs in the select list, HAVING or ORDER BY, and not inside another");
        }
        Definition definition = ALL.byName.get(call.function());
        if (definition == null) {
            List<String> known = Stream.concat(ALL.byName.keySet().stream(), AggregateFunctions.names().stream())
                    .toList();
            throw call.at()
                    .error(
                            ErrorCode.UNKNOWN_NAME,
                            "there is no function " + Limits.brief(call.function())
                                    + (OTHER_STATISTICS.matcher(call.function()).find()
                                            ? "; the aggregates are "
                                                    + Aggregates.names(function -> !function.isDistinct())
                                            : Lookup.suggestion(call.function(), known)));
        }
        if (call.distinct() || !call.order().isEmpty()) {
            throw call.at()
                    .error(
                            ErrorCode.INVALID_STATEMENT,
                            arguments.name() + " is no aggregate, so it takes neither DISTINCT nor ORDER BY");
        }
        arguments.requireCount(definition.fewest(), definition.most());
        return definition.binding().apply(arguments);
    }

    /** A list as a sentence has it: {@code a, b or c}. */
    static String inWords(List<?> items, String conjunction) {
        int last = items.size() - 1;
        return (last == 0 ? "" : Joiner.on(", ").join(items.subList(0, last)) + " " + conjunction + " ")
                + items.get(last);
    }

    /** The arguments of one call, bound on demand. */
    record Arguments(Term.Call call, TermBinder binder) {
        String name() {
            return call.function().toUpperCase(Locale.ROOT);
        }

        int count() {
            return call.args().size();
        }

        Term term(int index) {
            return call.args().get(index);
        }

        Expr get(int index, DataType type) {
            return binder.bind(term(index), type, place(index));
        }

        Expr constant(int index, DataType type) {
            return binder.constant(term(index), type, place(index));
        }

        /** The argument as INT or FLOAT, whichever it is. */
        Expr number(int index) {
            return binder.numbers(List.of(binder.operand(term(index))), name()).get(0);
        }

        List<Operand> operands() {
            return binder.operands(call.args());
        }

        /** A call with the arguments in these types, of which the last may be left over. */
        Expr apply(Op op, DataType result, DataType... types) {
            List<Expr> args = new ArrayList<>();
            for (int index = 0; index < count(); index++) {
                args.add(get(index, types[index]));
            }
            return new Expr.Call(op, args, result);
        }

        void requireCount(int fewest, int most) {
            if (count() < fewest || count() > most) {
                String wanted =
                        most == MANY ? "at least " + fewest : fewest == most ? "" + fewest : fewest + " to " + most;
                throw call.at()
                        .error(
                                ErrorCode.INVALID_STATEMENT,
                                name() + " takes " + wanted
                                        + (wanted.matches("(at least )?1") ? " argument" : " arguments") + ", not "
                                        + count());
            }
        }

        private String place(int index) {
            return "argument " + (index + 1) + " of " + name();
        }
    }
}
