package dev.runfold.cli.output;

import java.io.IOException;
import java.util.List;
import org.apache.arrow.vector.FieldVector;

/** Prints one result. */
interface Printer {
    void row(List<FieldVector> columns, int row) throws IOException;

    /** Not called after a failure, so that a result that was cut short does not look whole. */
    void end() throws IOException;
}
