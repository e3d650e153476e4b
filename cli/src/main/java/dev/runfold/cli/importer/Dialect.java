package dev.runfold.cli.importer;

import de.siegmar.fastcsv.reader.CsvParseException;
import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.CsvReader.CsvReaderBuilder;
import de.siegmar.fastcsv.reader.CsvRecord;
import de.siegmar.fastcsv.reader.FieldMismatchStrategy;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * How a text file is laid out, as its first lines show.
 *
 * @param padded whether spaces stand between separators and quotes
 * @param headerLine counted from 1
 */
record Dialect(char delimiter, boolean padded, long headerLine, List<String> header) {
    private static final String DELIMITERS = "\t;,|";
    private static final int SAMPLE_RECORDS = 200;

    private static final Pattern JSON_LINE =
            Pattern.compile("\\s*+(?:$|[\\]}]|\\[\\s*+(?:\\{|$)|\\{\\s*+(?:\"|$)|\"[^\"]*+\"\\s*+:)");

    static Dialect of(String file, String sample, ImportOptions options) {
        // Only if every line is: some JSON above a header is a title.
        if (options.skip == null
                && !sample.isBlank()
                && sample.lines()
                        .limit(SAMPLE_RECORDS)
                        .allMatch(line -> JSON_LINE.matcher(line).lookingAt())) {
            throw Refusal.of(file + " is JSON; convert it to CSV, Parquet or Arrow");
        }
        int skip = Objects.requireNonNullElse(options.skip, 0);
        String candidates = options.delimiter == null ? DELIMITERS : delimiterNamed(options.delimiter);
        Sample best = candidates
                .chars()
                .mapToObj(delimiter -> Sample.of(sample, (char) delimiter, skip))
                .max(Comparator.comparingLong(Sample::score))
                .orElseThrow();
        if (best.records().isEmpty()) {
            throw best.failure() != null
                    ? CsvSource.badQuote(file, best.failure())
                    : Refusal.of(file + " is empty; expected a header line and rows");
        }
        CsvRecord header = options.skip != null ? best.records().get(0) : header(file, best.records());
        return new Dialect(best.delimiter(), best.padded(), header.getStartingLineNumber(), header.getFields());
    }

    CsvReaderBuilder reader() {
        return reader(delimiter, padded);
    }

    private static CsvReaderBuilder reader(char delimiter, boolean padded) {
        return CsvReader.builder()
                .fieldSeparator(delimiter)
                .trimWhitespacesAroundQuotes(padded)
                .allowUnclosedQuote(false)
                .extraFieldStrategy(FieldMismatchStrategy.IGNORE)
                .missingFieldStrategy(FieldMismatchStrategy.IGNORE);
    }

    private static String delimiterNamed(String name) {
        String delimiter = name.equals("tab") || name.equals("\\t") ? "\t" : name;
        if (delimiter.length() != 1 || "\"\r\n".contains(delimiter)) {
            throw Refusal.of("--delimiter takes one character other than a quote, or 'tab'");
        }
        return delimiter;
    }

    /** The fullest line of names above the first row of data. Titles and export details have fewer cells. */
    private static CsvRecord header(String file, List<CsvRecord> records) {
        long typical = records.stream().mapToLong(Dialect::filled).sorted().toArray()[records.size() / 2];
        List<CsvRecord> above = records.stream()
                .takeWhile(record -> filled(record) < typical || !has(record, Dialect::isTime))
                .toList();
        CsvRecord header = above.stream()
                .filter(record -> !has(record, Dialect::isTime))
                .max(Comparator.comparing((CsvRecord record) -> filled(record) * 2 > typical)
                        .thenComparing(record -> !has(record, Dialect::isNumber))
                        .thenComparing(Dialect::filled))
                .orElse(null);
        // A row above the line that was picked is data, which must never be passed over as a title.
        boolean dataAbove = header != null
                && above.stream()
                        .limit(above.indexOf(header))
                        .anyMatch(record -> filled(record) >= typical && has(record, Dialect::isNumber));
        if (header == null || dataAbove) {
            throw Refusal.of(file + " line " + records.get(0).getStartingLineNumber()
                    + ": expected a header of column names, found data; add one, or say how many lines stand"
                    + " above it with --skip N");
        }
        return header;
    }

    private static long filled(CsvRecord record) {
        return record.getFields().stream().filter(cell -> !cell.isBlank()).count();
    }

    private static boolean has(CsvRecord record, Predicate<String> test) {
        return record.getFields().stream().map(String::strip).anyMatch(test);
    }

    private static boolean isTime(String cell) {
        NumberText number = NumberText.read(cell, DecimalMark.POINT);
        if (number.isNumber()) {
            double value = Double.parseDouble(number.plain());
            return EpochUnit.fitting(value, value) != null;
        }
        return TimeText.isIso(cell) || !TimeText.readings(cell, null).isEmpty();
    }

    private static boolean isNumber(String cell) {
        return NumberText.read(cell, DecimalMark.POINT).isNumber()
                || NumberText.read(cell, DecimalMark.COMMA).isNumber();
    }

    /** The first records that are not blank, as one delimiter splits them. */
    private record Sample(
            char delimiter,
            boolean padded,
            List<CsvRecord> records,
            @Nullable CsvParseException failure) {
        static Sample of(String text, char delimiter, int skip) {
            boolean padded = delimiter != ' ' && (text.contains(delimiter + " \"") || text.contains("\" " + delimiter));
            List<CsvRecord> records = new ArrayList<>();
            try {
                CsvReader<CsvRecord> reader = reader(delimiter, padded).ofCsvRecord(text);
                reader.skipLines((int) Math.min(skip, text.lines().count()));
                reader.stream()
                        .filter(record -> filled(record) > 0)
                        .limit(SAMPLE_RECORDS)
                        .forEachOrdered(records::add);
                return new Sample(delimiter, padded, records, null);
            } catch (CsvParseException e) {
                // The wrong delimiter, the sample's end or a bad line, which the real read reports.
                return new Sample(delimiter, padded, records, e);
            }
        }

        /** Rewards first that it sets a time apart, then the number of lines that agree on their width. */
        long score() {
            long agreeing = records.stream()
                    .filter(record -> record.getFieldCount() > 1)
                    .collect(Collectors.groupingBy(CsvRecord::getFieldCount, Collectors.counting()))
                    .values()
                    .stream()
                    .reduce(0L, Math::max);
            boolean times = records.stream().anyMatch(record -> has(record, Dialect::isTime));
            return (times ? 2L * SAMPLE_RECORDS : 0) + 2 * agreeing + (failure == null ? 1 : 0);
        }
    }
}
