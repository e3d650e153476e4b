package dev.runfold.ingest.collector;

import dev.runfold.collect.PointBatch;
import dev.runfold.collect.WriteResult;
import java.util.List;

/** Where a {@link Decoder}'s points go. */
@FunctionalInterface
public interface PointSink {
    /** Stores batches that are closed once it returns. */
    WriteResult write(List<PointBatch> batches);
}
