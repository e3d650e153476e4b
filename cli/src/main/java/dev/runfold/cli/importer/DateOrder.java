package dev.runfold.cli.importer;

/** The order of the day, month and year in a date of three numbers. */
enum DateOrder {
    DMY,
    MDY,
    YMD
}
