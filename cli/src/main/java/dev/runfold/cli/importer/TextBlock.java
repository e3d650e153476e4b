package dev.runfold.cli.importer;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.runfold.cli.console.Printable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The cells of some lines, end to end in one array: filled by the reading thread, then parsed by another. */
final class TextBlock {
    private static final int MAX_CHARS = 1 << 21;
    private static final int SHORT_TEXT = 256;

    private final Chunk.Origin origin;
    private final ImportOptions options;
    private final int width;
    private final long[] lines;
    /** Cell n is the characters from {@code bounds[n]} to {@code bounds[n + 1]}. */
    private final int[] bounds;

    private char[] chars;
    private int length;
    private int rows;
    private int cellsInRow;
    private boolean overfull;

    TextBlock(Chunk.Origin origin, ImportOptions options, int expectedChars) {
        this.origin = origin;
        this.options = options;
        width = origin.names().size();
        lines = new long[Math.max(1, Chunk.MAX_CELLS / width)];
        bounds = new int[lines.length * width + 1];
        chars = new char[expectedChars + expectedChars / 16];
    }

    boolean isEmpty() {
        return rows == 0;
    }

    boolean isFull() {
        return rows == lines.length || length >= MAX_CHARS;
    }

    int chars() {
        return Math.min(length, MAX_CHARS);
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
        if (to - from > chars.length - length) {
            chars = Arrays.copyOf(chars, Math.max(length + to - from, length + length / 2));
        }
        System.arraycopy(source, from, chars, length, to - from);
        length += to - from;
        bounds[rows * width + cellsInRow] = length;
    }

    /** Ends the row that began on {@code line}. One with nothing in it is no row. */
    void endRow(long line) {
        int start = bounds[rows * width];
        if (overfull || (cellsInRow < width && !isBlank(start))) {
            throw Refusal.of(origin.place(line) + ": found " + Printable.count(cellsInRow, "cell") + " where the"
                    + " header has " + width + ", in " + Printable.quote(lastRow()) + "; correct or remove the line"
                    + (overfull ? ", and put quotes around a cell that holds the separator" : ""));
        }
        if (isBlank(start)) {
            length = start;
        } else {
            lines[rows++] = line;
        }
        cellsInRow = 0;
    }

    Chunk parse() {
        List<Cells> columns = new ArrayList<>();
        for (int column = 0; column < width; column++) {
            columns.add(parse(column));
        }
        return new Chunk(origin, Arrays.copyOf(lines, rows), columns);
    }

    private Cells parse(int column) {
        CellsBuilder cells = new CellsBuilder(rows);
        char[][] nullWords = options.nullWords.stream().map(String::toCharArray).toArray(char[][]::new);
        byte[] ascii = new byte[SHORT_TEXT];
        for (int row = 0; row < rows; row++) {
            int from = bounds[row * width + column];
            int to = bounds[row * width + column + 1];
            if (from == to || isAny(nullWords, from, to) || cells.trySetDecimal(row, chars, from, to)) {
                continue;
            }
            int above = (row - 1) * width + column;
            if (row > 0 && Arrays.equals(chars, from, to, chars, bounds[above], bounds[above + 1])) {
                cells.repeatAbove(row);
            } else if (narrow(from, to, ascii)) {
                cells.setText(row, ascii, 0, to - from);
            } else {
                byte[] utf8 = encode(from, to, row);
                cells.setText(row, utf8, 0, utf8.length);
            }
        }
        return cells.build(null);
    }

    private boolean narrow(int from, int to, byte[] ascii) {
        if (to - from > ascii.length) {
            return false;
        }
        int all = 0;
        for (int at = from; at < to; at++) {
            all |= chars[at];
            ascii[at - from] = (byte) chars[at];
        }
        return all < 0x80;
    }

    private byte[] encode(int from, int to, int row) {
        for (int at = from; at < to; at++) {
            if (chars[at] == CsvSource.UNDECODABLE && (at == from || !Character.isHighSurrogate(chars[at - 1]))) {
                throw CsvSource.badEncoding(origin.place(lines[row]), options);
            }
        }
        return new String(chars, from, to - from).getBytes(UTF_8);
    }

    private boolean isAny(char[][] words, int from, int to) {
        for (char[] word : words) {
            if (Arrays.equals(word, 0, word.length, chars, from, to)) {
                return true;
            }
        }
        return false;
    }

    private boolean isBlank(int start) {
        for (int at = start; at < length; at++) {
            if (!Character.isWhitespace(chars[at])) {
                return false;
            }
        }
        return true;
    }

    private String lastRow() {
        List<String> cells = new ArrayList<>();
        for (int cell = rows * width; cell < rows * width + Math.min(cellsInRow, width); cell++) {
            cells.add(new String(chars, bounds[cell], bounds[cell + 1] - bounds[cell]));
        }
        return String.join(", ", cells);
    }
}
