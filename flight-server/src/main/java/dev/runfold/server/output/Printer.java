package dev.runfold.server.output;

import java.io.IOException;
import org.apache.arrow.vector.VectorSchemaRoot;

/** Prints one result. */
public interface Printer {
    void print(VectorSchemaRoot batch) throws IOException;

    /** Not called after a failure, so that a result that was cut short does not look whole. */
    void end() throws IOException;
}
