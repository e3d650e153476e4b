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

    /** Throws {@link IllegalArgumentException} unless these are arguments that analysis could have made. */
    public void check(List<Expr> arguments) {
        boolean fits = arguments.size() == parameters.size();
        for (int at = 0; fits && at < arguments.size(); at++) {
            fits = parameters.get(at).accepts(arguments.get(at).type());
        }
        Preconditions.checkArgument(fits, "%s cannot take %s", name(), Lists.transform(arguments, Expr::type));
    }

    public String name() {
        return names.get(0);
    }
}
