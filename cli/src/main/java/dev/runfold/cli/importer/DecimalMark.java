package dev.runfold.cli.importer;

/** What stands before a number's fraction. The other mark may then separate thousands. */
enum DecimalMark {
    POINT,
    COMMA
}
