package dev.runfold.engine.function.scalar;

import static dev.runfold.memory.DataType.INT;
import static dev.runfold.memory.DataType.STRING;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Kernel;
import dev.runfold.engine.expr.Node;
import dev.runfold.engine.expr.Utf8Text;
import dev.runfold.engine.function.Parameter;
import dev.runfold.engine.function.Signature;
import dev.runfold.memory.Account;
import dev.runfold.memory.DataType;
import java.util.List;

final class Length extends KernelFunction {
    Length() {
        super(Signature.of(
                "length len char_length character_length cardinality array_length",
                "The number of characters in text, of bytes in BINARY, or of elements in an array.",
                Parameter.of(
                        "x",
                        STRING,
                        DataType.BINARY,
                        DataType.STRING_ARRAY,
                        DataType.INT_ARRAY,
                        DataType.FLOAT_ARRAY,
                        DataType.TIMESTAMP_ARRAY)));
    }

    @Override
    DataType resultType(List<Expr> arguments) {
        return INT;
    }

    @Override
    public boolean neverFails(Expr.Call call) {
        return true;
    }

    @Override
    public Kernel kernel(Expr.Call call, Node[] args, Account account) {
        return Kernel.perRow(args, (row, out) -> length(args[0], row));
    }

    private static long length(Node value, int row) {
        return switch (value.type()) {
            case STRING -> Utf8Text.count(value.data(), value.from(row), value.to(row));
            case INT_ARRAY, FLOAT_ARRAY, TIMESTAMP_ARRAY -> value.length(row) / Long.BYTES;
            case STRING_ARRAY -> {
                int elements = 0;
                for (int at = value.from(row);
                        at < value.to(row);
                        at += Integer.BYTES + value.data().getInt(at)) {
                    elements++;
                }
                yield elements;
            }
            default -> value.length(row);
        };
    }
}
