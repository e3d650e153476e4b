package dev.runfold.cli.output;

import dev.runfold.cli.console.Console;
import dev.runfold.cli.console.Printable;
import dev.runfold.cli.db.Rows;
import java.io.IOException;
import java.util.List;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Field;

/** The ways to print a result. Each prints rows as they arrive. */
public enum Format {
    TABLE,
    CSV,
    JSON;

    /** Prints the result, and returns what to tell the user about it, such as "3 rows". */
    public String print(Rows rows, Console console) throws IOException {
        // Asking first keeps a statement that fails at once from printing a header.
        boolean more = rows.next();
        List<Field> fields = rows.batch().getSchema().getFields();
        if (fields.isEmpty()) {
            while (more) {
                more = rows.next();
            }
            return rows.rowsWritten() > 0 ? Printable.count(rows.rowsWritten(), "row") + " written" : "Done";
        }
        Printer printer = switch (this) {
            case TABLE -> new TablePrinter(console.out(), fields);
            case CSV -> new CsvPrinter(console.out(), fields, console.outIsTerminal());
            case JSON -> new JsonPrinter(console.out());
        };
        long count = 0;
        for (; more; more = rows.next()) {
            VectorSchemaRoot batch = rows.batch();
            for (int row = 0; row < batch.getRowCount(); row++) {
                printer.row(batch.getFieldVectors(), row);
            }
            count += batch.getRowCount();
            console.out().flush();
        }
        printer.end();
        console.out().flush();
        rows.trace().forEach(console::note);
        return Printable.count(count, "row");
    }
}
