package dev.runfold.engine.function.scalar;

import static dev.runfold.memory.DataType.BOOL;
import static dev.runfold.memory.DataType.FLOAT;
import static dev.runfold.memory.DataType.INT;

import dev.runfold.engine.expr.Arithmetic;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Kernel;
import dev.runfold.engine.expr.Node;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.function.Parameter;
import dev.runfold.engine.function.Signature;
import dev.runfold.memory.Account;
import dev.runfold.memory.DataType;
import java.util.List;
import java.util.function.Function;

/** The short functions of numbers. They use StrictMath, since Math may give other bits once a loop has been compiled. */
final class MathFunctions {
    private static final Parameter X = Parameter.of("x", FLOAT);

    static final List<ScalarFunction> ALL = List.of(
            new SameType(
                    "abs",
                    "The absolute value.",
                    x -> (row, out) -> x.word(row) < 0 ? Arithmetic.negate(x.word(row)) : x.word(row),
                    x -> (row, out) -> bits(Math.abs(x.real(row)))),
            new SameType(
                    "floor",
                    "The nearest whole number that is not greater.",
                    x -> (row, out) -> x.word(row),
                    x -> (row, out) -> bits(Math.floor(x.real(row)))),
            new SameType(
                    "ceil ceiling",
                    "The nearest whole number that is not less.",
                    x -> (row, out) -> x.word(row),
                    x -> (row, out) -> bits(Math.ceil(x.real(row)))),
            new SameType(
                    "sign",
                    "-1, 0 or 1.",
                    x -> (row, out) -> Long.signum(x.word(row)),
                    x -> (row, out) -> bits((int) Math.signum(x.real(row)))),
            ofFloat("sqrt", "The square root.", x -> (row, out) -> bits(Math.sqrt(x.real(row)))),
            ofFloat("exp", "e to the power of `x`.", x -> (row, out) -> bits(StrictMath.exp(x.real(row)))),
            ofFloat("ln", "The natural logarithm.", x -> (row, out) -> bits(StrictMath.log(x.real(row)))),
            ofFloat("log10 log", "The logarithm to base 10.", x -> (row, out) -> bits(StrictMath.log10(x.real(row)))),
            new SimpleFunction(
                    Signature.of("power pow", "`x` to the power of `y`.", X, Parameter.of("y", FLOAT)),
                    FLOAT,
                    args -> (row, out) -> bits(power(args[0].real(row), args[1].real(row)))),
            new Shorthand(
                    Signature.of("mod", "The same as `x % y`.", Parameter.number("x"), Parameter.number("y")),
                    MathFunctions::modulo),
            new Shorthand(
                    Signature.of("isnan", "Whether the value is NaN.", X),
                    arguments -> Shorthand.call(Op.EQ, BOOL, arguments.get(0, X), new Expr.Literal(FLOAT, Double.NaN))),
            new Shorthand(
                    Signature.of("pi", "The ratio of a circle's circumference to its diameter."),
                    arguments -> new Expr.Literal(FLOAT, Math.PI)));

    private MathFunctions() {}

    private static ScalarFunction ofFloat(String names, String description, Function<Node, Kernel.RowFunction> body) {
        return new SimpleFunction(Signature.of(names, description, X), FLOAT, args -> body.apply(args[0]));
    }

    private static Expr modulo(Arguments arguments) {
        List<Expr> numbers = arguments.numbers();
        return new Expr.Call(Op.MODULO, numbers, numbers.get(0).type());
    }

    /** Java gives NaN in these cases, where IEEE 754 and other databases give 1. */
    private static double power(double base, double exponent) {
        return base == 1 || (base == -1 && Double.isInfinite(exponent)) ? 1 : StrictMath.pow(base, exponent);
    }

    private static long bits(double value) {
        return Double.doubleToRawLongBits(value);
    }

    /** A function of one number that gives a number of the same type. */
    private static final class SameType extends KernelFunction {
        private final Function<Node, Kernel.RowFunction> ofInteger;
        private final Function<Node, Kernel.RowFunction> ofFloat;

        SameType(
                String names,
                String description,
                Function<Node, Kernel.RowFunction> ofInteger,
                Function<Node, Kernel.RowFunction> ofFloat) {
            super(Signature.of(names, description, Parameter.number("x")));
            this.ofInteger = ofInteger;
            this.ofFloat = ofFloat;
        }

        @Override
        DataType resultType(List<Expr> arguments) {
            return arguments.get(0).type();
        }

        @Override
        public Kernel kernel(Expr.Call call, Node[] args, Account account) {
            return Kernel.perRow(args, (call.type() == INT ? ofInteger : ofFloat).apply(args[0]));
        }
    }
}
