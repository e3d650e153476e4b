package dev.runfold.engine.expr;

import static org.assertj.core.api.Assertions.assertThat;

import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class DistinctCodesTest {
    @Test
    void aFunctionOfOneTextRunsOnceForEachCode() {
        List<String> seen = new ArrayList<>();
        StrictFunction length = new StrictFunction() {
            @Override
            public String name() {
                return "length";
            }

            @Override
            public boolean neverFails(Expr.Call call) {
                return true;
            }

            @Override
            public Kernel kernel(Expr.Call call, Node[] args, Account account) {
                return Kernel.perRow(args, (row, out) -> {
                    seen.add(args[0].text(row));
                    return args[0].length(row);
                });
            }
        };
        try (Account account = Account.unlimited()) {
            ColumnVector texts = new ColumnVector(DataType.STRING, account);
            List.of("a", "bb", "ccc").forEach(text -> Values.append(texts, text));
            for (int row = 3; row < 300; row++) {
                texts.append(texts.word(row % 3));
            }
            ColumnVector lengths = Evaluator.of(
                            Exprs.call(DataType.INT, length, new Expr.ColumnRef(0, DataType.STRING)), account)
                    .evaluate(new Batch(new ColumnVector[] {texts}, 300));
            assertThat(IntStream.range(0, 300)).allMatch(row -> lengths.word(row) == row % 3 + 1);
        }
        assertThat(seen).containsExactly("a", "bb", "ccc");
    }
}
