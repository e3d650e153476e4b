package dev.runfold.engine.expr;

import dev.runfold.engine.catalog.Durations;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.LongArray;

/** The operators of numbers. Each has a loop of its own, so that the JIT compiler sees no call in it. */
public final class Arithmetic {
    private final Node left;
    private final Node right;

    private Arithmetic(Node left, Node right) {
        this.left = left;
        this.right = right;
    }

    static Kernel of(Op op, Node left, Node right) {
        Arithmetic loops = new Arithmetic(left, right);
        boolean floats = left.type() == DataType.FLOAT;
        return switch (op) {
            case ADD -> floats ? loops::addFloats : loops::addIntegers;
            case SUBTRACT -> floats ? loops::subtractFloats : loops::subtractIntegers;
            case MULTIPLY -> floats ? loops::multiplyFloats : loops::multiplyIntegers;
            case DIVIDE -> loops::divideFloats;
            case MODULO -> floats ? loops::remainderOfFloats : loops::remainderOfIntegers;
            default -> throw new IllegalArgumentException(op.name());
        };
    }

    static Kernel negation(Node x) {
        return Kernel.perRow(
                new Node[] {x},
                x.type() != DataType.FLOAT
                        ? (row, out) -> negate(x.word(row))
                        : (row, out) -> Double.doubleToRawLongBits(-x.real(row)));
    }

    public static long negate(long value) {
        if (value == Long.MIN_VALUE) {
            throw Failures.overflow("-(" + value + ")");
        }
        return -value;
    }

    private void addIntegers(int[] rows, int count, ColumnVector out) {
        LongArray words = out.words();
        for (int i = 0; i < count; i++) {
            int row = rows[i];
            long a = left.word(row);
            long b = right.word(row);
            long result = a + b;
            if (((a ^ result) & (b ^ result)) < 0) {
                throw overflow(a, " + ", b);
            }
            words.set(row, result);
        }
    }

    private void subtractIntegers(int[] rows, int count, ColumnVector out) {
        LongArray words = out.words();
        for (int i = 0; i < count; i++) {
            int row = rows[i];
            long a = left.word(row);
            long b = right.word(row);
            long result = a - b;
            if (((a ^ b) & (a ^ result)) < 0) {
                throw overflow(a, " - ", b);
            }
            words.set(row, result);
        }
    }

    private void multiplyIntegers(int[] rows, int count, ColumnVector out) {
        LongArray words = out.words();
        for (int i = 0; i < count; i++) {
            int row = rows[i];
            long a = left.word(row);
            long b = right.word(row);
            long result = a * b;
            if (Math.multiplyHigh(a, b) != result >> 63) {
                throw overflow(a, " * ", b);
            }
            words.set(row, result);
        }
    }

    private void remainderOfIntegers(int[] rows, int count, ColumnVector out) {
        LongArray words = out.words();
        for (int i = 0; i < count; i++) {
            int row = rows[i];
            if (right.word(row) == 0) {
                throw Failures.divisionByZero(left.word(row) + " % 0");
            }
            words.set(row, left.word(row) % right.word(row));
        }
    }

    private void addFloats(int[] rows, int count, ColumnVector out) {
        LongArray words = out.words();
        for (int i = 0; i < count; i++) {
            words.set(rows[i], Double.doubleToRawLongBits(left.real(rows[i]) + right.real(rows[i])));
        }
    }

    private void subtractFloats(int[] rows, int count, ColumnVector out) {
        LongArray words = out.words();
        for (int i = 0; i < count; i++) {
            words.set(rows[i], Double.doubleToRawLongBits(left.real(rows[i]) - right.real(rows[i])));
        }
    }

    private void multiplyFloats(int[] rows, int count, ColumnVector out) {
        LongArray words = out.words();
        for (int i = 0; i < count; i++) {
            words.set(rows[i], Double.doubleToRawLongBits(left.real(rows[i]) * right.real(rows[i])));
        }
    }

    private void divideFloats(int[] rows, int count, ColumnVector out) {
        LongArray words = out.words();
        for (int i = 0; i < count; i++) {
            words.set(rows[i], Double.doubleToRawLongBits(left.real(rows[i]) / right.real(rows[i])));
        }
    }

    private void remainderOfFloats(int[] rows, int count, ColumnVector out) {
        LongArray words = out.words();
        for (int i = 0; i < count; i++) {
            words.set(rows[i], Double.doubleToRawLongBits(left.real(rows[i]) % right.real(rows[i])));
        }
    }

    private RunfoldException overflow(long a, String operator, long b) {
        if (left.type() == DataType.INT) {
            return Failures.overflow(a + operator + b);
        }
        String sum = shown(left, a) + operator + shown(right, b);
        return left.type() == DataType.TIMESTAMP && right.type() != DataType.TIMESTAMP
                ? Times.outOfRange(sum)
                : Failures.tooLong(sum);
    }

    private static String shown(Node operand, long word) {
        return operand.type() == DataType.TIMESTAMP ? Times.format(word) : Durations.format(word);
    }
}
