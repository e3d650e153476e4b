package dev.runfold.engine.function.scalar;

import static dev.runfold.memory.DataType.INT;
import static dev.runfold.memory.DataType.STRING;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Failures;
import dev.runfold.engine.expr.Kernel;
import dev.runfold.engine.expr.Node;
import dev.runfold.engine.expr.Utf8Text;
import dev.runfold.engine.function.Parameter;
import dev.runfold.engine.function.Signature;
import dev.runfold.memory.Account;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import java.util.List;

final class SplitPart extends KernelFunction {
    SplitPart() {
        super(Signature.of(
                "split_part",
                "One of the parts between separators, counted from 1, or from -1 at the end.",
                Parameter.of("text", STRING),
                Parameter.of("separator", STRING),
                Parameter.of("part", INT)));
    }

    @Override
    DataType resultType(List<Expr> arguments) {
        return STRING;
    }

    @Override
    public Kernel kernel(Expr.Call call, Node[] args, Account account) {
        return Kernel.perRow(args, (row, out) -> splitPart(args[0], args[1], args[2].word(row), row, out));
    }

    /** A negative part counts from the end. One that is not there is empty. */
    private static long splitPart(Node text, Node separator, long part, int row, ColumnVector out) {
        if (part == 0) {
            throw Failures.invalid("SPLIT_PART counts parts from 1, or from -1 at the end, and has no part 0");
        }
        if (separator.length(row) == 0) {
            return ArrayFunctions.sliceOfText(text, part, part, row, out);
        }
        int separators = Utf8Text.occurrences(text, separator, row);
        long before = part > 0 ? part - 1 : separators + 1 + part;
        if (before < 0 || before > separators) {
            return 0;
        }
        int from = text.from(row);
        for (long i = 0; i < before; i++) {
            from = Utf8Text.indexOf(text, from, separator, row) + separator.length(row);
        }
        int to = before == separators ? text.to(row) : Utf8Text.indexOf(text, from, separator, row);
        return out.ownDictionary().add(text.data(), from, to - from);
    }
}
