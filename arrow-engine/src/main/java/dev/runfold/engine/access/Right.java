package dev.runfold.engine.access;

/** What a caller may do with a group. */
public enum Right {
    /** Query its measures. */
    READ,
    /** Write points. */
    WRITE,
    /** Create, alter, drop, flush and compact the group and its measures. */
    ADMIN
}
