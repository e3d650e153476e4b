package dev.runfold.engine.function.scalar;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Node;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A text argument that has to be compiled, such as a format or a zone. It is compiled again only when it changes. */
final class CompiledArgument<T> {
    private final Node argument;
    private final Function<String, T> compiler;
    private String text = "";
    private @Nullable T compiled;

    CompiledArgument(Node argument, Function<String, T> compiler) {
        this.argument = argument;
        this.compiler = compiler;
    }

    /** Compiles an argument that is written out, so that its error has a position. */
    static void tryLiteral(Arguments arguments, int index, Expr argument, Function<String, ?> compiler) {
        if (argument instanceof Expr.Literal literal && literal.value() instanceof String written) {
            arguments.check(index, () -> Objects.requireNonNull(compiler.apply(written)));
        }
    }

    T get(int row) {
        if (compiled == null || !(argument.isConstant() || text.equals(argument.text(row)))) {
            String next = argument.text(row);
            compiled = compiler.apply(next);
            text = next;
        }
        return compiled;
    }
}
