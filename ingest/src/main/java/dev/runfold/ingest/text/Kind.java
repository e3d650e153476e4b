package dev.runfold.ingest.text;

/** What a cell that is not empty looks like. */
public enum Kind {
    /** Such as NA: null, except among text. */
    NULL_WORD,
    BOOL,
    TIME,
    /** A month or a quarter: the time if no other column is, and otherwise text. */
    PERIOD,
    /** A time of day with no date. */
    CLOCK,
    /** A whole number that INT and FLOAT both hold exactly. */
    INT,
    /** A whole number that INT holds and FLOAT would round. */
    WIDE_INT,
    /** Digits that no number type would give back: with leading zeros, or too many. */
    DIGITS,
    FLOAT,
    /** A number with a unit that it cannot do without, such as 5 MB or 50¢. */
    ADORNED,
    TEXT
}
