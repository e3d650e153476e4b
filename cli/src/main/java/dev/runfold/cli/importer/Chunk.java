package dev.runfold.cli.importer;

import java.util.List;

/**
 * Consecutive rows of one file.
 *
 * @param lines where each row starts, counted as the origin says
 */
record Chunk(Origin origin, long[] lines, List<Cells> columns) {
    /** Small enough that several fit a small heap at once, whatever the number of columns. */
    static final int MAX_CELLS = 1 << 18;

    /**
     * The file that rows come from.
     *
     * @param unit "line" or "row"
     * @param semicolons whether they separate its cells, as they do where numbers have decimal commas
     */
    record Origin(String file, String unit, List<String> names, boolean semicolons) {
        String place(long line) {
            return file + " " + unit + " " + line;
        }
    }

    int rows() {
        return lines.length;
    }

    String place(int row) {
        return origin.place(lines[row]);
    }

    /** The same rows with their columns in the order of {@code names}. */
    Chunk ordered(List<String> names) {
        return new Chunk(
                origin,
                lines,
                names.stream()
                        .map(name -> columns.get(origin.names().indexOf(name)))
                        .toList());
    }
}
