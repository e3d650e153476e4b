package dev.runfold.engine.sql;

import com.google.common.base.Joiner;
import com.google.common.collect.Sets;
import dev.runfold.engine.catalog.Lookup;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.function.aggregate.AggregateFunctions;
import dev.runfold.engine.function.scalar.ScalarFunction;
import dev.runfold.engine.function.scalar.ScalarFunctions;
import dev.runfold.engine.sql.ast.Position;
import dev.runfold.engine.sql.ast.Term;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.util.List;
import java.util.regex.Pattern;

/** Checks calls of scalar functions against the registry. */
final class Functions {
    /** The nearest name would give another number: a mean is no median. */
    private static final Pattern OTHER_STATISTICS =
            Pattern.compile("^(median|mode$|std|var|approx|uniq)|percentile|quantile");

    private Functions() {}

    /** The parser calls this, so that no other complaint about a statement hides an unknown function. */
    static void requireKnown(String name, Position at) {
        if (ScalarFunctions.find(name) == null && !AggregateFunctions.names().contains(name)) {
            throw unknown(name, at);
        }
    }

    static Expr bind(Term.Call call, TermBinder binder) {
        if (Aggregates.isCall(call)) {
            throw call.at()
                    .error(
                            ErrorCode.INVALID_STATEMENT,
                            TermBinder.shown(call)
                                    + " cannot stand here; an aggregate belongs in the select list, HAVING or ORDER BY, and not inside another");
        }
        ScalarFunction function = ScalarFunctions.find(call.function());
        if (function == null) {
            throw unknown(call.function(), call.at());
        }
        CallArguments arguments = new CallArguments(TimeFunctions.explicitBucket(call, binder.scope()), binder);
        if (call.distinct() || !call.order().isEmpty()) {
            throw call.at()
                    .error(
                            ErrorCode.INVALID_STATEMENT,
                            arguments.name() + " is no aggregate, so it takes neither DISTINCT nor ORDER BY");
        }
        arguments.requireCount(function.signature());
        return function.bind(arguments);
    }

    /** A list as a sentence has it: {@code a, b or c}. */
    static String inWords(List<?> items, String conjunction) {
        int last = items.size() - 1;
        return (last == 0 ? "" : Joiner.on(", ").join(items.subList(0, last)) + " " + conjunction + " ")
                + items.get(last);
    }

    private static RunfoldException unknown(String name, Position at) {
        return at.error(
                ErrorCode.UNKNOWN_NAME,
                "there is no function " + Limits.brief(name)
                        + (OTHER_STATISTICS.matcher(name).find()
                                ? "; the aggregates are " + Aggregates.names(function -> !function.isDistinct())
                                : Lookup.suggestion(
                                        name, Sets.union(ScalarFunctions.names(), AggregateFunctions.names()))));
    }
}
