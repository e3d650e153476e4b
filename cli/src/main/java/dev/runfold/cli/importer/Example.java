package dev.runfold.cli.importer;

/** A cell to show in a message. */
record Example(String place, String text) {
    static Example of(Chunk chunk, int column, int row) {
        return new Example(chunk.place(row), chunk.columns().get(column).text(row));
    }
}
