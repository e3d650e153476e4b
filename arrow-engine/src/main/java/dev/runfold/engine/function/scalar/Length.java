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
import dev.runfold.memory.ArrayValues;
import dev.runfold.memory.DataType;
import java.util.List;

final class Length extends KernelFunction {
    Length() {
        super(Signature.of(
                "length len char_length character_length cardinality array_length",
                "The number of characters in text, of bytes in BINARY, or of elements in an array or map.",
                Parameter.where("x", type -> type.isBytes() && !type.isStruct())));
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
        return Kernel.perRow(args, (row, out) -> of(args[0], row));
    }

    static long of(Node value, int row) {
        if (value.type().isNested()) {
            return ArrayValues.count(value.type(), value.data(), value.from(row), value.to(row));
        }
        return value.type() == STRING
                ? Utf8Text.count(value.data(), value.from(row), value.to(row))
                : value.length(row);
    }
}
