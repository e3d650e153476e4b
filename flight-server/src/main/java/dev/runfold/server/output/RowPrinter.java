package dev.runfold.server.output;

import java.io.IOException;
import java.util.List;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;

/** Prints one result, a row at a time. */
public interface RowPrinter extends Printer {
    void row(List<FieldVector> columns, int row) throws IOException;

    @Override
    default void print(VectorSchemaRoot batch) throws IOException {
        List<FieldVector> columns = batch.getFieldVectors();
        for (int row = 0; row < batch.getRowCount(); row++) {
            row(columns, row);
        }
    }
}
