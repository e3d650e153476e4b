package dev.runfold.engine.plan.logical;

import dev.runfold.engine.expr.Callee;
import dev.runfold.engine.expr.Expr;
import dev.runfold.memory.DataType;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * Repeats each row of its input for each value that the generator gives it, with that value as one more column.
 *
 * @param keepsEmpty whether a row with no value stays, with a null
 */
public record Unnest(Plan input, Generator generator, List<Expr> args, boolean keepsEmpty) implements Plan {
    public enum Generator implements Callee.Planned {
        /** (array): its elements. */
        UNNEST,
        /** (T start, T stop, step, INT months), where T is INT or TIMESTAMP: from start up to and with stop. */
        GENERATE_SERIES,
        /** The same without stop. */
        RANGE;

        public DataType type(List<Expr> args) {
            DataType first = args.get(0).type();
            return this != UNNEST ? first : first.element();
        }
    }

    @Override
    public List<DataType> types() {
        return Stream.concat(input.types().stream(), Stream.of(generator.type(args)))
                .toList();
    }

    @Override
    public Plan map(UnaryOperator<Plan> inputs, UnaryOperator<Expr> expressions) {
        return new Unnest(
                inputs.apply(input), generator, args.stream().map(expressions).toList(), keepsEmpty);
    }
}
