package dev.runfold.cli.importer;

import dev.runfold.engine.catalog.OnDuplicate;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** What the user says about the files. Whatever is left out is worked out from their whole content. */
final class ImportOptions {

    @Option(
            names = "--time",
            paramLabel = "COL",
            description = "The time column, or DATE,CLOCK for two. Default: the one column of times.")
    @Nullable
    String time;

    @Option(names = "--no-time", description = "Make a plain table, even if a column looks like a time.")
    boolean noTime;

    @Option(names = "--exclude", split = ",", paramLabel = "COL", description = "Columns to leave out.")
    List<String> exclude = List.of();

    @Option(
            names = "--type",
            split = ",",
            paramLabel = "COL=TYPE",
            description = "A column's type in a new measure, such as zip=string. May be repeated.")
    List<String> types = List.of();

    @Option(
            names = "--append",
            description = "Make an append-mode measure, which keeps rows with one series and time side by side.")
    boolean append;

    @Option(
            names = "--entity",
            split = ",",
            paramLabel = "COL",
            description = "The columns that tell series apart; makes a keyed measure, unless with --append."
                    + " Default: chosen among the text columns.")
    List<String> entity = List.of();

    @Option(
            names = "--shard-by",
            split = ",",
            paramLabel = "COL",
            description = "The sharding key: name the tag that you will count distinct values of."
                    + " Default: the entity tag with the most values.")
    List<String> shardBy = List.of();

    @Option(
            names = "--tags",
            split = ",",
            paramLabel = "COL",
            description = "Columns to keep as tags outside the entity, numbers too.")
    List<String> tags = List.of();

    @Option(
            names = "--on-duplicate",
            paramLabel = "error|last",
            description = "For a row with the series and time of another row or a stored point, but other values:"
                    + " stop (the default), or keep the last. Makes a keyed measure.")
    @Nullable
    OnDuplicate onDuplicate;

    @Option(names = "--zone", description = "The zone of times that have none, such as Europe/Berlin. Default: UTC.")
    ZoneId zone = ZoneOffset.UTC;

    @Option(names = "--date-order", paramLabel = "dmy|mdy|ymd", description = "How to read dates like 01/02/2024.")
    @Nullable
    DateOrder dateOrder;

    @Option(names = "--time-unit", paramLabel = "s|ms|us|ns", description = "The unit of times that count from 1970.")
    @Nullable
    EpochUnit timeUnit;

    @Option(
            names = "--time-format",
            paramLabel = "PATTERN",
            description = "A java.time pattern for other spellings, such as 'dd/MMM/uuuu:HH:mm:ss Z'.")
    @Nullable
    String timeFormat;

    @Option(names = "--decimal", paramLabel = "point|comma", description = "The decimal mark of numbers.")
    @Nullable
    DecimalMark decimal;

    @Option(names = "--null", paramLabel = "TEXT", description = "Text that means null in any column. May be repeated.")
    List<String> nullWords = List.of();

    @Option(names = "--delimiter", paramLabel = "CHAR", description = "The separator of cells; 'tab' for a tab.")
    @Nullable
    String delimiter;

    @Option(names = "--skip", paramLabel = "N", description = "The number of lines above the header.")
    @Nullable
    Integer skip;

    @Option(names = "--encoding", description = "The encoding of text files, such as windows-1252. Default: UTF-8.")
    Charset encoding = StandardCharsets.UTF_8;

    /** Refuses what no input could satisfy. */
    void check() {
        if (skip != null && skip < 0) {
            throw Refusal.of("--skip cannot be negative");
        }
        if (append && onDuplicate != null) {
            throw Refusal.of("--append keeps every row, so it cannot go with --on-duplicate");
        }
        if (noTime && (time != null || asksForKeyed())) {
            throw Refusal.of(
                    "--no-time makes a plain table, so it cannot go with --time, --on-duplicate, or --entity without --append");
        }
    }

    boolean asksForKeyed() {
        return onDuplicate != null || (!entity.isEmpty() && !append);
    }

    OnDuplicate duplicateRule() {
        return onDuplicate == null ? OnDuplicate.ERROR : onDuplicate;
    }

    /** Whether an option shows that the user expects a time column. */
    boolean describesTime() {
        return !noTime && (timeFormat != null || timeUnit != null || dateOrder != null || !zone.equals(ZoneOffset.UTC));
    }
}
