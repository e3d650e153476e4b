package dev.runfold.cli.output;

import dev.runfold.cli.console.Console;
import dev.runfold.ingest.format.ArrowSource;
import dev.runfold.server.output.CsvPrinter;
import dev.runfold.server.output.JsonPrinter;
import dev.runfold.server.output.Printer;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;

/** The ways to print a result. Each prints rows as they arrive. */
public enum Format {
    TABLE,
    CSV,
    JSON,
    PARQUET,
    ARROW;

    /** Whether the output is a binary file, which holds one result. */
    public boolean isFile() {
        return this == PARQUET || this == ARROW;
    }

    String option() {
        return "--format " + name().toLowerCase(Locale.ROOT);
    }

    Printer printer(List<Field> fields, Console console) throws IOException {
        return switch (this) {
            case TABLE -> new TablePrinter(console.out(), fields);
            case CSV -> new CsvPrinter(console.out(), fields, console.outIsTerminal());
            case JSON -> new JsonPrinter(console.out());
            case PARQUET -> new ParquetPrinter(console.binaryOut(), fileSchema(fields));
            case ARROW -> new ArrowPrinter(console.binaryOut(), fileSchema(fields));
        };
    }

    private static Schema fileSchema(List<Field> fields) {
        return new Schema(fields, Map.of(ArrowSource.RESULT_KEY, "1"));
    }
}
