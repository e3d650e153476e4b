package dev.runfold.server.output;

import java.io.IOException;
import java.io.Writer;
import java.util.List;
import org.apache.arrow.vector.FieldVector;

/** One array, with an object on each line. NaN and the infinities, which JSON lacks, are strings. */
public final class JsonPrinter implements RowPrinter {
    private final Writer out;
    private List<String> keys = List.of();

    public JsonPrinter(Writer out) {
        this.out = out;
    }

    @Override
    public void row(List<FieldVector> columns, int row) throws IOException {
        if (keys.isEmpty()) {
            keys = columns.stream()
                    .map(column -> ValueText.jsonString(column.getName()) + ":")
                    .toList();
            out.write("[{");
        } else {
            out.write(",\n{");
        }
        for (int column = 0; column < columns.size(); column++) {
            out.write(column == 0 ? "" : ",");
            out.write(keys.get(column));
            out.write(ValueText.json(columns.get(column), row));
        }
        out.write('}');
    }

    @Override
    public void end() throws IOException {
        out.write(keys.isEmpty() ? "[]\n" : "]\n");
    }
}
