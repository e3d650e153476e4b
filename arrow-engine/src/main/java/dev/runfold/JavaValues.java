package dev.runfold;

import com.google.protobuf.ByteString;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Times;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.DataType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZonedDateTime;
import java.time.temporal.TemporalAccessor;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Java objects as statement parameters and appended values. */
final class JavaValues {
    private JavaValues() {}

    /** A null array is what Java passes for a lone null argument. */
    static List<Expr.Literal> literals(@Nullable Object @Nullable [] values) {
        List<Expr.Literal> literals = new ArrayList<>();
        for (Object value : values == null ? new Object[1] : values) {
            int number = literals.size() + 1;
            literals.add(literal(value, () -> "parameter " + number));
        }
        return literals;
    }

    /** {@code place} names the value in an error. */
    static Expr.Literal literal(@Nullable Object value, Supplier<String> place) {
        try {
            return exactLiteral(value, place);
        } catch (ArithmeticException e) {
            throw new RunfoldException(ErrorCode.OUT_OF_RANGE, place.get() + " is out of range: " + value, e);
        }
    }

    private static Expr.Literal exactLiteral(@Nullable Object value, Supplier<String> place) {
        if (value == null || value instanceof String) {
            return new Expr.Literal(DataType.STRING, value);
        } else if (value instanceof Boolean) {
            return new Expr.Literal(DataType.BOOL, value);
        } else if (isInteger(value)) {
            return new Expr.Literal(DataType.INT, ((Number) value).longValue());
        } else if (value instanceof BigInteger integer) {
            return new Expr.Literal(DataType.INT, integer.longValueExact());
        } else if (value instanceof BigDecimal decimal && decimal.scale() <= 0) {
            return new Expr.Literal(DataType.INT, decimal.longValueExact());
        } else if (value instanceof Double || value instanceof Float || value instanceof BigDecimal) {
            return new Expr.Literal(DataType.FLOAT, ((Number) value).doubleValue());
        } else if (value instanceof byte[] bytes) {
            return new Expr.Literal(DataType.BINARY, ByteString.copyFrom(bytes));
        } else if (value instanceof Instant || value instanceof OffsetDateTime || value instanceof ZonedDateTime) {
            Instant time = Instant.from((TemporalAccessor) value);
            // A time that no TIMESTAMP can hold becomes text, which a comparison still accepts as a bound.
            return Times.beyond(time.toString()) != 0
                    ? new Expr.Literal(DataType.STRING, time.toString())
                    : new Expr.Literal(
                            DataType.TIMESTAMP,
                            Duration.between(Instant.EPOCH, time).toNanos());
        } else if (value instanceof Duration duration) {
            return new Expr.Literal(DataType.INTERVAL, duration.toNanos());
        } else if (value instanceof List<?> list && list.stream().allMatch(String.class::isInstance)) {
            return new Expr.Literal(DataType.STRING_ARRAY, List.copyOf(list));
        } else if (value instanceof List<?> list && list.stream().allMatch(JavaValues::isInteger)) {
            return new Expr.Literal(
                    DataType.INT_ARRAY,
                    list.stream().map(element -> ((Number) element).longValue()).toList());
        }
        throw new RunfoldException(
                ErrorCode.TYPE_MISMATCH,
                place.get() + " is a " + value.getClass().getName()
                        + "; pass a number, Boolean, String, byte array, Instant, Duration, or a List of strings or of integers");
    }

    private static boolean isInteger(@Nullable Object value) {
        return value instanceof Long || value instanceof Integer || value instanceof Short || value instanceof Byte;
    }
}
