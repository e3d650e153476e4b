package dev.runfold.engine.exec.operator;

import dev.runfold.engine.exec.Profile.Counter;
import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.fragment.PartialInput;
import dev.runfold.engine.expr.RowOrder;
import dev.runfold.engine.expr.SortKey;
import dev.runfold.memory.Batch;
import dev.runfold.memory.DataType;
import java.util.List;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/** Merges shards' raw rows: k-way if they are sorted, else a frame from each in turn, which keeps them all working. */
final class RowMergeOperator implements Operator {
    private final List<PartialInput> inputs;
    private final boolean sorted;
    private final RowOrder order;
    private final QueryContext context;
    private final PriorityQueue<Head> heads = new PriorityQueue<>(this::compare);
    private final Batch out;
    private boolean started;
    private int turn;

    private record Head(PartialInput input, int number) {}

    RowMergeOperator(List<PartialInput> inputs, List<DataType> types, List<SortKey> keys, QueryContext context) {
        this.inputs = inputs;
        this.context = context;
        sorted = !keys.isEmpty() && inputs.size() > 1;
        order = new RowOrder(keys);
        out = Batch.empty(types, context.budget().account("the merge"));
    }

    @Override
    public @Nullable Batch next() {
        Batch batch = sorted ? nextInOrder() : nextInTurn();
        context.profile().add(Counter.PARTIAL_ROWS, batch == null ? 0 : batch.rows());
        return batch;
    }

    private @Nullable Batch nextInTurn() {
        for (int tried = 0; tried < inputs.size(); tried++) {
            PartialInput input = inputs.get(turn);
            turn = (turn + 1) % inputs.size();
            if (input.hasRow()) {
                input.consumeTo(input.frame().rows());
                return input.frame();
            }
        }
        return null;
    }

    private @Nullable Batch nextInOrder() {
        for (int number = 0; !started && number < inputs.size(); number++) {
            offer(new Head(inputs.get(number), number));
        }
        started = true;
        out.clear();
        while (!heads.isEmpty() && out.rows() < Batch.MAX_ROWS / 2 && out.heapBytes() < Batch.FULL_BYTES) {
            Head head = heads.remove();
            PartialInput input = head.input();
            Batch frame = input.frame();
            int from = input.row();
            int end = Math.min(frame.rows(), from + Batch.MAX_ROWS - out.rows());
            do {
                input.consumeTo(input.row() + 1);
            } while (input.row() < end && (heads.isEmpty() || compare(head, heads.element()) < 0));
            out.append(frame, from, input.row());
            offer(head);
        }
        return out.rows() == 0 ? null : out;
    }

    private void offer(Head head) {
        if (head.input().hasRow()) {
            heads.add(head);
        }
    }

    private int compare(Head a, Head b) {
        int result = order.compare(
                a.input().frame().columns(),
                a.input().row(),
                b.input().frame().columns(),
                b.input().row());
        return result != 0 ? result : Integer.compare(a.number(), b.number());
    }
}
