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
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import java.util.List;

final class Substring extends KernelFunction {
    Substring() {
        super(Signature.of(
                "substring substr",
                "The characters from a start, counted from 1, or from -1 at the end. A negative length takes those before it.",
                Parameter.of("text", STRING),
                Parameter.of("start", INT),
                Parameter.of("length", INT).optional()));
    }

    @Override
    DataType resultType(List<Expr> arguments) {
        return STRING;
    }

    @Override
    public Kernel kernel(Expr.Call call, Node[] args, Account account) {
        return Kernel.perRow(
                args,
                (row, out) -> substring(
                        args[0], args[1].word(row), args.length > 2 ? args[2].word(row) : Long.MAX_VALUE, row, out));
    }

    /** A negative start counts from the end. Positions before the text use up the length. */
    private static long substring(Node text, long start, long length, int row, ColumnVector out) {
        long first = start < 0 ? start + Utf8Text.count(text.data(), text.from(row), text.to(row)) : start - 1;
        if (length < 0) {
            long end = Math.max(0, Math.min(first, Utf8Text.count(text.data(), text.from(row), text.to(row))));
            return ArrayFunctions.sliceOfText(text, Math.max(0, end + length) + 1, end, row, out);
        }
        int from = Utf8Text.skip(text.data(), text.from(row), text.to(row), first);
        int to = Utf8Text.skip(text.data(), from, text.to(row), length + Math.min(first, 0));
        return out.ownDictionary().add(text.data(), from, to - from);
    }
}
