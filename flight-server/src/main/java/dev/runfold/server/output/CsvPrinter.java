package dev.runfold.server.output;

import com.google.common.base.CharMatcher;
import dev.runfold.ingest.report.Printable;
import java.io.IOException;
import java.io.Writer;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.types.pojo.Field;

/** A header and rows. Null is an empty cell, and the empty string is {@code ""}. */
public final class CsvPrinter implements RowPrinter {
    /** Spreadsheets in some regions split at semicolons or tabs too. */
    private static final CharMatcher NEEDS_QUOTES = CharMatcher.anyOf(",;\t\"\r\n");

    private static final Pattern FORMULA = Pattern.compile("(?![-+]\\d+(?:\\.\\d+)?\\z)(?:\\s*+[-+=@]|[\\t\\r])");

    private final Writer out;
    private final boolean toTerminal;

    public CsvPrinter(Writer out, List<Field> fields, boolean toTerminal) throws IOException {
        this.out = out;
        this.toTerminal = toTerminal;
        for (int column = 0; column < fields.size(); column++) {
            out.write(column == 0 ? "" : ",");
            cell(asText(fields.get(column).getName()));
        }
        out.write('\n');
    }

    @Override
    public void row(List<FieldVector> columns, int row) throws IOException {
        for (int index = 0; index < columns.size(); index++) {
            FieldVector column = columns.get(index);
            out.write(index == 0 ? "" : ",");
            if (!column.isNull(row)) {
                String text = ValueText.of(column, row);
                cell(column instanceof VarCharVector ? asText(text) : text);
            }
        }
        out.write('\n');
    }

    @Override
    public void end() {}

    /** A leading apostrophe keeps a spreadsheet from running the text as a formula. */
    private String asText(String text) {
        String safe = FORMULA.matcher(text).lookingAt() ? "'" + text : text;
        return toTerminal ? Printable.line(safe) : safe;
    }

    private void cell(String text) throws IOException {
        boolean quoted =
                text.isEmpty() || text.startsWith(" ") || text.endsWith(" ") || NEEDS_QUOTES.matchesAnyOf(text);
        out.write(quoted ? '"' + text.replace("\"", "\"\"") + '"' : text);
    }
}
