package dev.runfold.cli.db;

import java.util.List;
import org.apache.arrow.vector.VectorSchemaRoot;

/** A statement's result, a batch at a time. */
public interface Rows extends AutoCloseable {
    /** Loads the next batch; false at the end. */
    boolean next();

    /** The current batch. It has no columns if the statement returns no rows. */
    VectorSchemaRoot batch();

    /** What the statement wrote, once {@link #next} has returned false. */
    long rowsWritten();

    /** The profile of a query that asked for one, once {@link #next} has returned false. */
    List<String> trace();

    /** Makes {@link #next} fail. Any thread may call it. */
    void cancel();

    @Override
    void close();
}
