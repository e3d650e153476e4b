package dev.runfold.engine.differential;

import static dev.runfold.memory.DataType.BOOL;
import static dev.runfold.memory.DataType.FLOAT;
import static dev.runfold.memory.DataType.INT;
import static dev.runfold.memory.DataType.STRING;

import dev.runfold.memory.DataType;
import java.util.List;

/** Makes calls of the aggregates beyond counts, sums and FIRST, with DISTINCT and FILTER. */
final class Aggregations {
    private final Dice dice;
    private final Source source;
    private final Terms terms;

    /** The call's FILTER clause, which may be empty. */
    private final Term filter;

    private final String distinct;

    Aggregations(Dice dice, Source source, Terms terms) {
        this.dice = dice;
        this.source = source;
        this.terms = terms;
        filter = dice.percent(25)
                ? Term.call(BOOL, " FILTER (WHERE %s)", terms.condition(dice.between(0, 1)))
                : Term.call(BOOL, "");
        distinct = !source.isBydbql() && dice.percent(25) ? "DISTINCT " : "";
    }

    Output any() {
        return switch (dice.between(0, 20)) {
            case 0 -> {
                Term value = source.isBydbql() ? terms.of(INT, 1) : scalar();
                yield exact(value.type(), dice.oneOf("MIN", "MAX") + "(" + distinct + "%s)%s", value, filter);
            }
            case 1 ->
                exact(BOOL, dice.oneOf("BOOL_AND", "BOOL_OR") + "(" + distinct + "%s)%s", terms.condition(1), filter);
            case 2 ->
                Output.exact(Term.call(INT, "COUNT_IF(%s)%s", "COUNT_IF(%s)%s::BIGINT", terms.condition(1), filter));
            case 3 -> count();
            case 4 ->
                Output.exact(Term.call(
                        INT, "SUM(" + distinct + "%s)%s", "SUM(" + distinct + "%s)%s::BIGINT", small(INT), filter));
            case 5 ->
                rounded(
                        dice.oneOf("AVG", "STDDEV_POP", "VAR_POP", "VAR_SAMP") + "(" + distinct + "%s)%s",
                        small(dice.oneOf(INT, FLOAT)),
                        filter);
            case 6 ->
                rounded(
                        dice.oneOf("COVAR_POP", "COVAR_SAMP", "CORR", "REGR_SLOPE", "REGR_INTERCEPT") + "(" + distinct
                                + "%s, %s)%s",
                        small(dice.oneOf(INT, FLOAT)),
                        small(INT),
                        filter);
            case 7 -> picked();
            case 9, 10 -> {
                Term value = scalar();
                yield exact(
                        value.type(),
                        dice.oneOf(
                                "QUANTILE_DISC(" + distinct + "%s, " + fraction() + ")%s",
                                "PERCENTILE_DISC(" + fraction() + ") WITHIN GROUP (ORDER BY %s)%s"),
                        value,
                        filter);
            }
            case 11, 12 ->
                rounded(
                        dice.oneOf(
                                "MEDIAN(" + distinct + "%s)%s",
                                "QUANTILE_CONT(" + distinct + "%s, " + fraction() + ")%s",
                                "PERCENTILE_CONT(" + fraction() + ") WITHIN GROUP (ORDER BY %s DESC)%s"),
                        small(dice.oneOf(INT, FLOAT)),
                        filter);
            case 13 -> mode();
            case 14 ->
                rounded(
                        dice.oneOf("MAD", "SEM", "ENTROPY") + "(" + distinct + "%s)%s",
                        small(dice.oneOf(INT, FLOAT)),
                        filter);
            case 15 ->
                exact(
                        INT,
                        dice.oneOf("BIT_AND", "BIT_OR", "BIT_XOR") + "(" + distinct + "%s)%s",
                        terms.of(INT, 1),
                        filter);
            case 16 ->
                source.isBydbql()
                        ? mode()
                        : rounded(
                                "EPOCH(" + dice.oneOf("MIN", "MAX", "MEDIAN") + "(INTERVAL (%s) SECOND)%s)",
                                small(INT),
                                filter);
            case 8 ->
                exact(
                        STRING,
                        "STRING_AGG(" + distinct + "%s, '; ' ORDER BY %1$s" + dice.oneOf("", " DESC") + ")%2$s",
                        Term.call(STRING, "SUBSTRING(%s, 1, 3)", terms.of(STRING, 0)),
                        filter);
            case 17 ->
                exact(
                        DataType.INT_ARRAY,
                        "ARRAY_AGG(" + distinct + "%s ORDER BY %1$s)%2$s::BIGINT[]",
                        terms.of(INT, 1),
                        filter);
            case 18 ->
                exact(
                        DataType.INT_ARRAY,
                        dice.oneOf("MAP_KEYS", "MAP_VALUES") + "(HISTOGRAM(%s)%s)::BIGINT[]",
                        small(INT),
                        filter);
            default -> byRow();
        };
    }

    private Output count() {
        return distinct.isEmpty()
                ? exact(INT, "COUNT(*)%s", filter)
                : dice.percent(50)
                        ? exact(INT, "COUNT(DISTINCT (%s, %s))%s", scalar(), scalar(), filter)
                        : exact(INT, "COUNT(DISTINCT %s)%s", scalar(), filter);
    }

    /** The value is the row's last key, so rows that tie agree on it. */
    private Output byRow() {
        Term value = terms.of(dice.oneOf(INT, STRING), 1);
        String extreme = dice.oneOf("MIN", "MAX");
        String format = source.isBydbql() || dice.percent(50)
                ? "ARG_" + extreme + "(%1$s, (%2$s, %1$s))%3$s"
                : "(" + extreme + "({'k': %2$s, 'v': %1$s})%3$s).v";
        return exact(value.type(), format, value, terms.of(dice.oneOf(INT, STRING), 0), filter);
    }

    /** Any of the rows that tie may be taken. */
    private Output picked() {
        String function = dice.oneOf("ARG_MIN", "ARG_MAX", "MIN_BY", "MAX_BY", "FIRST", "LAST", "ANY_VALUE");
        boolean any = function.equals("ANY_VALUE");
        Term by = any ? Term.literal(INT, 0L) : terms.of(INT, 1);
        String key = "(" + by.duck() + ")";
        return Output.ofEarliest(
                function + "(%s" + (any ? "" : ", " + by.sql().replace("%", "%%")) + ")",
                List.of(function.contains("MAX") || function.equals("LAST") ? "~" + key : key),
                " FILTER (%1$s IS NOT NULL AND " + key.replace("%", "%%") + " IS NOT NULL)",
                scalar());
    }

    /** Of values that tie, DuckDB takes the one that it meets first. */
    private Output mode() {
        Term value = dice.percent(50) ? terms.of(INT, 1) : terms.of(STRING, 1);
        if (distinct.isEmpty() && dice.percent(40)) {
            return exact(value.type(), "MODE(%s ORDER BY %1$s" + dice.oneOf("", " DESC") + ")%2$s", value, filter);
        }
        return Output.exact(Term.call(value.type(), "MODE(%s)%s", "mode(%s ORDER BY %1$s)%2$s", value, filter));
    }

    private String fraction() {
        return dice.oneOf("0.0", "0.07", "0.25", "0.5", "0.9", "0.99", "1.0");
    }

    private Term scalar() {
        List<Term> columns = terms.columns(Term::isCountable);
        return columns.isEmpty() || dice.percent(20) ? terms.of(dice.oneOf(INT, FLOAT, STRING), 1) : dice.pick(columns);
    }

    /** A number whose sums and squares lose next to nothing in DuckDB. */
    private Term small(DataType type) {
        Term integer =
                Term.call(INT, "(%s %% 101)", terms.of(INT, dice.between(0, 1))).withWild(false);
        return type == INT ? integer : Term.call(FLOAT, "(%s / 4)", integer);
    }

    private static Output exact(DataType type, String format, Term... args) {
        return Output.exact(Term.call(type, format, args));
    }

    private static Output rounded(String format, Term... args) {
        Term term = Term.call(FLOAT, format, args);
        String slack = "slack(1000 + 1000 * ABS(" + term.duck() + "))";
        return new Output(
                new Term(term.sql(), term.duck() + " - " + slack, FLOAT, true, null, List.of()),
                term.duck() + " + " + slack,
                null);
    }
}
