package dev.runfold.collect;

import dev.runfold.error.ErrorCode;
import java.util.List;

/**
 * What became of a collector's rows.
 *
 * @param stored how many rows are durable: all that were not refused
 * @param refused in order of batch and row
 */
public record WriteResult(long stored, List<Refusal> refused) {
    /** A row that was not stored, and would be refused again. Batches and rows count from 0. */
    public record Refusal(int batch, int row, ErrorCode code, String cause) {}
}
