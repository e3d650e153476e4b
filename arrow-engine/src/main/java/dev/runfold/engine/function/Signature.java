package dev.runfold.engine.function;

import com.google.common.base.Preconditions;
import com.google.common.base.Splitter;
import com.google.common.collect.Lists;
import dev.runfold.engine.expr.Expr;
import java.util.List;

/**
 * How a function is called, and what it does.
 *
 * @param names its spellings in lower case; plans and fragments use the first
 * @param description one sentence for the manual
 */
public record Signature(List<String> names, List<Parameter> parameters, String description) {
    /** {@code names} has a space between the spellings. */
    public static Signature of(String names, String description, Parameter... parameters) {
        return new Signature(Splitter.on(' ').splitToList(names), List.of(parameters), description);
    }

    public String name() {
        return names.get(0);
    }

    public int minArguments() {
        return (int) parameters.stream()
                .filter(parameter -> parameter.occurrence() != Parameter.Occurrence.OPTIONAL)
                .count();
    }

    /** {@link Integer#MAX_VALUE} if there is no limit. */
    public int maxArguments() {
        return parameters.stream().anyMatch(parameter -> parameter.occurrence() == Parameter.Occurrence.REPEATED)
                ? Integer.MAX_VALUE
                : parameters.size();
    }

    /** The parameter that takes the argument at this position. */
    public Parameter parameter(int index) {
        return parameters.get(Math.min(index, parameters.size() - 1));
    }

    /** Throws {@link IllegalArgumentException} unless analysis, which fills in fallbacks, could have made the arguments. */
    public void check(List<Expr> arguments) {
        int count = arguments.size();
        boolean fits = count >= minArguments()
                && count <= maxArguments()
                && (count >= parameters.size() || parameters.get(count).fallback() == null);
        for (int at = 0; fits && at < count; at++) {
            fits = parameter(at).accepts(arguments.get(at).type());
        }
        Preconditions.checkArgument(fits, "%s cannot take %s", name(), Lists.transform(arguments, Expr::type));
    }
}
