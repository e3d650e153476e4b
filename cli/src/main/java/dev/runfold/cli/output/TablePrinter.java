package dev.runfold.cli.output;

import dev.runfold.ingest.report.Printable;
import dev.runfold.server.output.RowPrinter;
import dev.runfold.server.output.ValueText;
import java.io.IOException;
import java.io.Writer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.jline.utils.WCWidth;

/** Aligned columns. Rows are held back a page at a time to find the widths, and a value is never cut. */
final class TablePrinter implements RowPrinter {
    private static final int PAGE_ROWS = 1000;
    private static final int PAGE_CHARS = 1 << 20;
    /** A longer value sticks out, instead of widening every row. */
    private static final int MAX_WIDTH = 100;

    private final Writer out;
    private final List<Field> fields;
    private final int[] widths;
    private final List<String[]> page = new ArrayList<>();
    private int pageChars;
    private boolean started;

    TablePrinter(Writer out, List<Field> fields) {
        this.out = out;
        this.fields = fields;
        widths = new int[fields.size()];
        hold(fields.stream().map(field -> Printable.line(field.getName())).toArray(String[]::new));
    }

    @Override
    public void row(List<FieldVector> columns, int row) throws IOException {
        String[] cells = new String[columns.size()];
        for (int index = 0; index < cells.length; index++) {
            FieldVector column = columns.get(index);
            cells[index] = column.isNull(row) ? "NULL" : Printable.line(ValueText.of(column, row));
        }
        hold(cells);
        if (page.size() >= PAGE_ROWS || pageChars >= PAGE_CHARS) {
            printPage();
        }
    }

    @Override
    public void end() throws IOException {
        printPage();
    }

    private void hold(String[] cells) {
        page.add(cells);
        for (int column = 0; column < cells.length; column++) {
            widths[column] = Math.max(widths[column], Math.min(MAX_WIDTH, width(cells[column])));
            pageChars += cells[column].length();
        }
    }

    private void printPage() throws IOException {
        for (String[] cells : page) {
            printLine(cells);
            if (!started) {
                started = true;
                out.write(Arrays.stream(widths).mapToObj("-"::repeat).collect(Collectors.joining("-+-", "", "\n")));
            }
        }
        page.clear();
        pageChars = 0;
    }

    private void printLine(String[] cells) throws IOException {
        for (int column = 0; column < cells.length; column++) {
            String padding = " ".repeat(Math.max(0, widths[column] - width(cells[column])));
            ArrowType type = fields.get(column).getType();
            out.write(column == 0 ? "" : " | ");
            if (type instanceof ArrowType.Int || type instanceof ArrowType.FloatingPoint) {
                out.write(padding + cells[column]);
            } else {
                out.write(column == cells.length - 1 ? cells[column] : cells[column] + padding);
            }
        }
        out.write('\n');
    }

    private static int width(String text) {
        int width = 0;
        for (int at = 0; at < text.length(); at += Character.charCount(text.codePointAt(at))) {
            width += text.charAt(at) < 0x80 ? 1 : Math.max(0, WCWidth.wcwidth(text.codePointAt(at)));
        }
        return width;
    }
}
