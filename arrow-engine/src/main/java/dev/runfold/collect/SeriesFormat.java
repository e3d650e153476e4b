package dev.runfold.collect;

/**
 * How the bytes of a key name a series. A database remembers what it has parsed, by the format's identity and the
 * bytes, so a format should be a constant, and must depend on nothing but the key.
 */
@FunctionalInterface
public interface SeriesFormat {
    /** A {@link dev.runfold.error.RunfoldException} refuses the rows that have this key, and no others. */
    Series parse(byte[] key);
}
