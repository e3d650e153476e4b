package dev.runfold.engine.differential;

import static dev.runfold.engine.differential.Term.call;
import static dev.runfold.memory.DataType.BOOL;
import static dev.runfold.memory.DataType.FLOAT;
import static dev.runfold.memory.DataType.INT;
import static dev.runfold.memory.DataType.INTERVAL;
import static dev.runfold.memory.DataType.STRING;

import dev.runfold.memory.DataType;

/** Random calls of the functions of text, patterns, arrays, dates and intervals. As in {@link Terms}, none can fail. */
final class Functions {
    private static final String DUCK_TIME = "make_timestamp(micros(%1$s))";

    private final Dice dice;
    private final Source source;
    private final Terms terms;
    private final int depth;

    Functions(Dice dice, Source source, Terms terms, int depth) {
        this.dice = dice;
        this.source = source;
        this.terms = terms;
        this.depth = depth;
    }

    Term of(DataType type) {
        return switch (type.kind()) {
            case INT -> integer();
            case FLOAT -> real();
            case STRING -> text();
            default -> condition();
        };
    }

    private Term integer() {
        return switch (dice.between(0, source.time() == null ? 4 : 6)) {
            case 0 ->
                call(INT, "(%s " + dice.oneOf("// 3", "// -7", "& 21", "| 4", ">> 2") + ")", terms.of(INT, depth));
            case 1 ->
                call(
                        INT,
                        dice.oneOf("POSITION('a' IN %s)", "STRLEN(%s)", "LEN(STRING_SPLIT(%s, '/'))", "ASCII(%s)"),
                        terms.of(STRING, depth));
            case 2 -> call(INT, "TRY_CAST(REGEXP_EXTRACT(%s, '[0-9]{1,3}') AS BIGINT)", terms.of(STRING, depth));
            case 3 -> call(INT, dice.oneOf("GCD(%s, 12)", "[10, 20, 30][%s]", "TRUNC(%s, -1)"), terms.small(depth));
            case 4 -> call(INT, "EPOCH_MS(%s)", interval());
            case 5 ->
                ofTime(
                        INT,
                        "DATE_DIFF('" + dice.oneOf("hour", "day", "month", "year") + "', TIMESTAMP '2020-02-29', %s)");
            default -> ofTime(INT, dice.oneOf("ISODOW(%s)", "YEARWEEK(%s)", "DAYS_IN_MONTH(%s)"));
        };
    }

    private Term real() {
        return switch (dice.between(0, 2)) {
            case 0 -> call(FLOAT, "TRUNC(%s)", terms.of(FLOAT, depth));
            case 1 -> call(FLOAT, "EPOCH(%s)", interval());
            default ->
                call(FLOAT, "(%s / 8)::DECIMAL(9, 1)::DOUBLE", terms.small(depth))
                        .withWild(true);
        };
    }

    private Term text() {
        return switch (dice.between(0, source.time() == null ? 4 : 5)) {
            case 0 ->
                call(
                        STRING,
                        dice.oneOf(
                                "LEFT(%s, %s)", "RIGHT(%s, %s)", "(%s)[%s]", "(%s)[2:%s]", "STRING_SPLIT(%s, '/')[%s]"),
                        terms.of(STRING, depth),
                        terms.small(depth));
            case 1 ->
                call(
                        STRING,
                        dice.oneOf("LPAD(%s, 6, 'é-')", "MD5(%s)", "TRANSLATE(%s, 'aé/', 'ÀE')"),
                        terms.of(STRING, depth));
            case 2 ->
                call(
                        STRING,
                        dice.oneOf(
                                "REGEXP_EXTRACT(%s, " + pattern() + ")",
                                "REGEXP_REPLACE(%s, " + pattern() + ", '<\\0>', 'g')"),
                        terms.of(STRING, depth));
            case 3 ->
                call(
                        STRING,
                        dice.oneOf("CONCAT_WS('-', %s, %s)", "PRINTF('%%s:%%03d', %s, %s)"),
                        terms.of(STRING, depth),
                        terms.of(INT, depth));
            case 4 -> call(STRING, "%s::VARCHAR", call(INTERVAL, "(INTERVAL (%s) MINUTE)", terms.small(depth)));
            default ->
                ofTime(STRING, dice.oneOf("STRFTIME(%s, '%%Y-%%m-%%d %%H')", "DAYNAME(%s)", "STRFTIME(%s, '%%G/%%V')"));
        };
    }

    private Term condition() {
        return dice.percent(60)
                ? call(
                        BOOL,
                        "(%s " + dice.oneOf("~", "!~", "SIMILAR TO") + " " + pattern() + ")",
                        terms.of(STRING, depth))
                : call(BOOL, "(%s " + dice.oneOf("<", ">=") + " %s)", interval(), interval());
    }

    /** Whole seconds, which DuckDB holds exactly. */
    private Term interval() {
        String unit = dice.oneOf("SECOND", "MINUTE", "HOUR");
        return call(
                INTERVAL,
                dice.oneOf("(INTERVAL (%s) " + unit + ")", "(%s * INTERVAL 90 " + unit + " - INTERVAL 1 HOUR)"),
                terms.small(depth));
    }

    private Term ofTime(DataType type, String format) {
        return call(type, format, format.replace("%s", DUCK_TIME), source.time());
    }

    private String pattern() {
        return dice.oneOf("'a'", "'^k.'", "'[0-9]+$'", "'(west|east).*'", "'/[a-z]{2,3}'", "'.+[^a-z]'");
    }
}
