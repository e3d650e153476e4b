package dev.runfold.engine.exec.operator;

import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.DataType;
import java.util.List;
import org.jspecify.annotations.Nullable;

final class LimitOperator implements Operator {
    private final Operator input;
    private final Batch out;
    private long toSkip;
    private long wanted;

    LimitOperator(Operator input, List<DataType> types, long offset, long limit, Account account) {
        this.input = input;
        out = Batch.empty(types, account);
        toSkip = offset;
        wanted = limit;
    }

    @Override
    public @Nullable Batch next() {
        for (Batch batch; wanted > 0 && (batch = input.next()) != null; ) {
            int from = (int) Math.min(toSkip, batch.rows());
            int count = (int) Math.min(wanted, batch.rows() - from);
            toSkip -= from;
            wanted -= count;
            if (count == batch.rows()) {
                return batch;
            }
            if (count > 0) {
                out.clear();
                out.append(batch, from, from + count);
                return out;
            }
        }
        return null;
    }
}
