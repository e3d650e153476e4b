package dev.runfold.engine.function.scalar;

import static dev.runfold.memory.DataType.FLOAT;

import dev.runfold.engine.function.Parameter;
import dev.runfold.engine.function.Signature;
import java.util.List;
import java.util.function.DoubleUnaryOperator;

/** The functions of angles, which are in radians. */
final class Trigonometry {
    static final List<ScalarFunction> ALL = List.of(
            of("sin", "The sine of an angle in radians.", StrictMath::sin),
            of("cos", "The cosine.", StrictMath::cos),
            of("tan", "The tangent.", StrictMath::tan),
            of("cot", "The cotangent.", x -> 1 / StrictMath.tan(x)),
            of("asin", "The angle with this sine.", StrictMath::asin),
            of("acos", "The angle with this cosine.", StrictMath::acos),
            of("atan", "The angle with this tangent.", StrictMath::atan),
            new SimpleFunction(
                    Signature.of(
                            "atan2",
                            "The angle of the point (x, y), from -π to π.",
                            Parameter.of("y", FLOAT),
                            Parameter.of("x", FLOAT)),
                    FLOAT,
                    args -> (row, out) -> MathFunctions.bits(StrictMath.atan2(args[0].real(row), args[1].real(row)))),
            of("sinh", "The hyperbolic sine.", StrictMath::sinh),
            of("cosh", "The hyperbolic cosine.", StrictMath::cosh),
            of("tanh", "The hyperbolic tangent.", StrictMath::tanh),
            of("degrees", "Radians as degrees.", x -> x * (180 / Math.PI)),
            of("radians", "Degrees as radians.", x -> x * (Math.PI / 180)));

    private Trigonometry() {}

    private static ScalarFunction of(String name, String description, DoubleUnaryOperator function) {
        return MathFunctions.ofFloat(
                name, description, x -> (row, out) -> MathFunctions.bits(function.applyAsDouble(x.real(row))));
    }
}
