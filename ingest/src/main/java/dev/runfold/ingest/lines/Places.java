package dev.runfold.ingest.lines;

import java.util.ArrayList;
import java.util.List;

/** A file and a line in it, as one word. */
final class Places {
    private static final int LINE_BITS = 40;

    private final List<String> files = new ArrayList<>();

    void startFile(String file) {
        files.add(file);
    }

    List<String> files() {
        return files;
    }

    /** A line of the latest file. */
    long of(long line) {
        return ((files.size() - 1L) << LINE_BITS) | line;
    }

    String text(long place) {
        return files.get((int) (place >>> LINE_BITS)) + " line " + (place & ((1L << LINE_BITS) - 1));
    }
}
