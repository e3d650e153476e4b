package dev.runfold.cli.importer;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.runfold.cli.console.Printable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The cells of some lines, end to end as UTF-8: filled by the reading thread, then parsed by another. */
final class TextBlock {
    private static final int MAX_BYTES = 1 << 21;

    private final Chunk.Origin origin;
    private final ImportOptions options;
    private final int width;
    private final long[] lines;
    /** Cell n is the bytes from {@code bounds[n]} to {@code bounds[n + 1]}. */
    private final int[] bounds;

    private byte[] bytes;
    private int length;
    private int rows;
    private int cellsInRow;
    private boolean overfull;
    private boolean blank = true;
    private boolean undecodable;

    TextBlock(Chunk.Origin origin, ImportOptions options, int expectedBytes) {
        this.origin = origin;
        this.options = options;
        width = origin.names().size();
        lines = new long[Math.max(1, Chunk.MAX_CELLS / width)];
        bounds = new int[lines.length * width + 1];
        bytes = new byte[expectedBytes + expectedBytes / 16];
    }

    boolean isEmpty() {
        return rows == 0;
    }

    boolean isFull() {
        return rows == lines.length || length >= MAX_BYTES;
    }

    int bytes() {
        return Math.min(length, MAX_BYTES);
    }

    void addCell(char[] source, int offset, int count, boolean quoted) {
        int from = offset;
        int to = offset + count;
        if (!quoted) {
            while (from < to && source[from] == ' ') {
                from++;
            }
            while (from < to && source[to - 1] == ' ') {
                to--;
            }
        }
        if (cellsInRow++ >= width) {
            overfull |= from < to;
            return;
        }
        for (int at = from; blank && at < to; at++) {
            blank = Character.isWhitespace(source[at]);
        }
        if (!tryAddAscii(source, from, to)) {
            addUtf8(new String(source, from, to - from));
        }
        bounds[rows * width + cellsInRow] = length;
    }

    /** Ends the row that began on {@code line}. One with nothing in it is no row. */
    void endRow(long line) {
        if (overfull || (cellsInRow < width && !blank)) {
            throw Refusal.of(origin.place(line) + ": found " + Printable.count(cellsInRow, "cell") + " where the"
                    + " header has " + width + ", in " + Printable.quote(lastRow()) + "; correct or remove the line"
                    + (overfull ? ", and put quotes around a cell that holds the separator" : ""));
        }
        if (undecodable) {
            throw CsvSource.badEncoding(origin.place(line), options);
        }
        if (blank) {
            length = bounds[rows * width];
        } else {
            lines[rows++] = line;
        }
        cellsInRow = 0;
        blank = true;
    }

    Chunk parse() {
        List<Cells> columns = new ArrayList<>();
        for (int column = 0; column < width; column++) {
            columns.add(parse(column));
        }
        return new Chunk(origin, Arrays.copyOf(lines, rows), columns);
    }

    private Cells parse(int column) {
        CellsBuilder cells = new CellsBuilder(rows, options.nullWords);
        for (int row = 0, cell = column; row < rows; row++, cell += width) {
            cells.setWritten(row, bytes, bounds[cell], bounds[cell + 1]);
        }
        return cells.build(null);
    }

    private boolean tryAddAscii(char[] source, int from, int to) {
        reserve(to - from);
        int all = 0;
        for (int at = from, shift = length - from; at < to; at++) {
            all |= source[at];
            bytes[shift + at] = (byte) source[at];
        }
        length += all < 0x80 ? to - from : 0;
        return all < 0x80;
    }

    private void addUtf8(String cell) {
        undecodable |= CsvSource.isUndecodable(cell);
        byte[] utf8 = cell.getBytes(UTF_8);
        reserve(utf8.length);
        System.arraycopy(utf8, 0, bytes, length, utf8.length);
        length += utf8.length;
    }

    private void reserve(int count) {
        if (count > bytes.length - length) {
            bytes = Arrays.copyOf(bytes, Math.max(length + count, length + length / 2));
        }
    }

    private String lastRow() {
        List<String> cells = new ArrayList<>();
        for (int cell = rows * width; cell < rows * width + Math.min(cellsInRow, width); cell++) {
            cells.add(new String(bytes, bounds[cell], bounds[cell + 1] - bounds[cell], UTF_8));
        }
        return String.join(", ", cells);
    }
}
