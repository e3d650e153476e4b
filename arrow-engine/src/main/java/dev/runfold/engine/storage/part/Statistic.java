package dev.runfold.engine.storage.part;

/** What a block's header says of one column. */
public enum Statistic {
    /** 0 if the block's rows are all null, or all have one value. */
    CHUNK,
    NULLS,
    /** The least word that is not null, or 0: for floats in sortable form, and for byte types a dictionary code. */
    MIN,
    MAX,
    /** The word of the last point; for a byte type, a dictionary code. */
    LAST,
    /** The bits of a float column's plain sum, or the low half of an integer column's 128-bit sum. */
    SUM,
    SUM_HIGH
}
