package dev.runfold.engine.exec.exchange;

import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.RowStream;
import dev.runfold.memory.Batch;
import dev.runfold.memory.DataType;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs some streams on the workers, and takes a batch from each in turn. Only the query's own thread may, since it waits for them. */
public final class SideBySide implements RowStream {
    private final Deque<Pump> pumps = new ArrayDeque<>();

    /** The streams' memory is the context's, and is freed with it if they do not end. */
    public SideBySide(List<RowStream> streams, List<DataType> types, String consumer, QueryContext context) {
        context.onClose(() -> pumps.forEach(Pump::close));
        for (RowStream stream : streams) {
            pumps.add(new Pump(types, consumer, context, true, checkpoint -> copying(stream)).start());
        }
    }

    @Override
    public @Nullable Batch next() {
        return nextInTurn(pumps);
    }

    /** A frame from each pump in turn, which keeps them all working. One that ends is closed and removed. */
    static @Nullable Batch nextInTurn(Deque<Pump> pumps) {
        while (!pumps.isEmpty()) {
            Batch rows = pumps.element().next();
            Pump pump = pumps.remove();
            if (rows != null) {
                pumps.add(pump);
                return rows;
            }
            pump.close();
        }
        return null;
    }

    private static FrameProducer copying(RowStream stream) {
        return new FrameProducer() {
            @Override
            public boolean produce(Frame frame) {
                Batch rows = stream.next();
                if (rows != null) {
                    frame.rows().append(rows, 0, rows.rows());
                }
                return rows != null;
            }

            @Override
            public void close() {}
        };
    }
}
