package dev.runfold.engine.catalog;

import java.util.Locale;

/** What becomes of rival rows within one write: rows with one series, time and version, but different values. */
public enum OnDuplicate {
    /** The write is refused. */
    ERROR,
    /** The last row is kept. */
    LAST;

    /** The value of the {@code on_duplicate} setting. */
    public String text() {
        return name().toLowerCase(Locale.ROOT);
    }
}
