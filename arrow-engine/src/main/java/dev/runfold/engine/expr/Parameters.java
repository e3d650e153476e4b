package dev.runfold.engine.expr;

import com.google.protobuf.ByteString;
import dev.runfold.engine.catalog.Durations;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.DataType;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Converts a statement's parameters to their declared types, where nothing is lost by it. */
final class Parameters {
    private Parameters() {}

    static Expr.Literal convert(Expr.Parameter parameter, List<Expr.Literal> given) {
        String name = "parameter " + (parameter.index() + 1);
        if (parameter.index() >= given.size()) {
            throw Failures.invalidArgument(name + " has no value; " + given.size() + " were given");
        }
        Expr.Literal literal = given.get(parameter.index());
        Object value = literal.value();
        if (value == null || literal.type() == parameter.type()) {
            return new Expr.Literal(parameter.type(), value);
        }
        String expected = name + " must be " + parameter.type();
        Object converted;
        try {
            converted = withoutLoss(value, literal.type(), parameter.type());
        } catch (RunfoldException e) {
            throw new RunfoldException(ErrorCode.TYPE_MISMATCH, expected + ": " + e.getMessage(), e);
        }
        if (converted == null) {
            throw new RunfoldException(
                    ErrorCode.TYPE_MISMATCH,
                    expected + ", but is the " + literal.type() + " " + ExprText.of(literal, List.of()));
        }
        return new Expr.Literal(parameter.type(), converted);
    }

    private static @Nullable Object withoutLoss(Object value, DataType from, DataType to) {
        if (from == DataType.INT && to == DataType.FLOAT) {
            return Values.fitsFloat((Long) value) ? ((Long) value).doubleValue() : null;
        }
        if (from == DataType.FLOAT && to == DataType.INT) {
            return Values.fitsInt((Double) value) ? ((Double) value).longValue() : null;
        }
        if (from == DataType.STRING && to == DataType.TIMESTAMP) {
            return Times.parse((String) value);
        }
        if (from == DataType.INTERVAL && to == DataType.STRING) {
            return Durations.format((Long) value);
        }
        if (from == DataType.TIMESTAMP && to == DataType.STRING) {
            return Times.format((Long) value);
        }
        if (from == DataType.STRING && to == DataType.BINARY) {
            return ByteString.copyFromUtf8((String) value);
        }
        return to.isArray() && value instanceof List<?> elements && elements.isEmpty() ? value : null;
    }
}
