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
public final class LocalExchange implements RowStream {
    private final Deque<FrameDriver> drivers = new ArrayDeque<>();

    /** The streams' memory is the context's, and is freed with it if they do not end. */
    public LocalExchange(List<RowStream> streams, List<DataType> types, String consumer, QueryContext context) {
        context.onClose(() -> drivers.forEach(FrameDriver::close));
        for (RowStream stream : streams) {
            drivers.add(new FrameDriver(types, consumer, context, true, checkpoint -> copying(stream)).start());
        }
    }

    @Override
    public @Nullable Batch next() {
        return nextInTurn(drivers);
    }

    /** A frame from each driver in turn, which keeps them all working. One that ends is closed and removed. */
    static @Nullable Batch nextInTurn(Deque<FrameDriver> drivers) {
        while (!drivers.isEmpty()) {
            Batch rows = drivers.element().next();
            FrameDriver driver = drivers.remove();
            if (rows != null) {
                drivers.add(driver);
                return rows;
            }
            driver.close();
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
