package dev.runfold.engine.function.scalar;

import static dev.runfold.memory.DataType.FLOAT;
import static dev.runfold.memory.DataType.INT;
import static dev.runfold.memory.DataType.STRING;
import static dev.runfold.memory.DataType.TIMESTAMP;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.function.Parameter;
import dev.runfold.engine.function.Signature;
import java.util.List;
import java.util.SplittableRandom;

/** The functions whose answers come from the session or the statement, and not from their arguments' values. */
public final class SessionFunctions {
    /** From 0 up to 1, by a row's number and two seeds. */
    public static final KernelFunction UNIFORM = new SimpleFunction(
            Signature.of(
                    "uniform",
                    "A number that looks random.",
                    Parameter.of("row", INT),
                    Parameter.of("now", TIMESTAMP),
                    Parameter.of("seed", INT)),
            FLOAT,
            args -> (row, out) -> MathFunctions.bits(new SplittableRandom(
                            mix(mix(args[1].word(row)) + args[2].word(row)) + args[0].word(row))
                    .nextDouble()));

    static final List<ScalarFunction> ALL = List.of(
            new Shorthand(
                    Signature.of(
                            "current_database database current_schema",
                            "The group of the measures that are named without one."),
                    arguments -> new Expr.Literal(STRING, arguments.defaultGroup())),
            new Shorthand(
                    Signature.of("typeof", "The name of the value's type, as DuckDB spells it.", Parameter.any("x")),
                    arguments -> new Expr.Literal(STRING, arguments.typeName(0))),
            new Shorthand(
                    Signature.of(
                            "random",
                            "For each row, a FLOAT from 0 up to 1. It is seeded by the clock, so it is no secret."),
                    Arguments::random));

    private SessionFunctions() {}

    private static long mix(long seed) {
        return new SplittableRandom(seed).nextLong();
    }
}
