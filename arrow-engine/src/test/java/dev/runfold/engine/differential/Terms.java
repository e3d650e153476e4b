package dev.runfold.engine.differential;

import static dev.runfold.engine.differential.Term.call;
import static dev.runfold.engine.differential.Term.literal;
import static dev.runfold.memory.DataType.BOOL;
import static dev.runfold.memory.DataType.FLOAT;
import static dev.runfold.memory.DataType.INT;
import static dev.runfold.memory.DataType.STRING;
import static dev.runfold.memory.DataType.TIMESTAMP;

import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Random expressions over a source. None can fail on its rows, since which rows an error may come from is up to each engine. */
final class Terms {
    private final Dice dice;
    private final Source source;
    private final Timeline timeline;
    /** Only in WHERE is HAVING a test of arrays. */
    private final boolean inWhere;

    Terms(Dice dice, Source source, Timeline timeline, boolean inWhere) {
        this.inWhere = inWhere;
        this.dice = dice;
        this.source = source;
        this.timeline = timeline;
    }

    List<Term> columns(Predicate<Term> wanted) {
        return source.columns().stream().filter(wanted).toList();
    }

    Term any(int depth) {
        return of(dice.oneOf(INT, INT, FLOAT, STRING, STRING, BOOL), depth);
    }

    /** Always reads a column. */
    Term of(DataType type, int depth) {
        List<Term> columns = columns(column -> column.type() == type);
        if (depth <= 0) {
            return columns.isEmpty() ? standIn(type) : dice.pick(columns);
        }
        if (dice.percent(25)) {
            return branch(type, depth - 1);
        }
        if (dice.percent(Integer.getInteger("differential.nested", 8))) {
            return new Nested(dice, this, depth - 1).of(type);
        }
        if (dice.percent(Integer.getInteger("differential.functions", 25))) {
            return new Functions(dice, source, this, depth - 1).of(type);
        }
        return switch (type.kind()) {
            case INT -> integer(depth - 1);
            case FLOAT -> real(depth - 1);
            case STRING -> text(depth - 1);
            default -> condition(depth - 1);
        };
    }

    private Term standIn(DataType type) {
        return call(
                type,
                "CASE WHEN %s IS NULL THEN %s ELSE %s END",
                dice.pick(source.columns()),
                constant(type),
                constant(type));
    }

    private Term constant(DataType type) {
        return literal(type, Attribute.sample(dice, type, false));
    }

    private Term orConstant(DataType type, int depth) {
        return dice.percent(50) ? constant(type) : of(type, depth);
    }

    private Term branch(DataType type, int depth) {
        return switch (dice.between(0, 3)) {
            case 0 -> call(type, "CASE WHEN %s THEN %s END", condition(depth), orConstant(type, depth));
            case 1 ->
                call(
                        type,
                        "CASE WHEN %s THEN %s WHEN %s THEN %s ELSE %s END",
                        condition(depth),
                        of(type, depth),
                        condition(0),
                        constant(type),
                        orConstant(type, 0));
            case 2 -> call(type, "COALESCE(%s, %s)", of(type, depth), orConstant(type, depth));
            default ->
                call(
                        type,
                        (type == BOOL ? "COALESCE" : dice.oneOf("GREATEST", "LEAST", "NULLIF")) + "(%s, %s)",
                        of(type, depth),
                        orConstant(type, depth));
        };
    }

    Term small(int depth) {
        return call(INT, "(%s %% " + dice.oneOf(2, 7, 100) + ")", of(INT, depth))
                .withWild(false);
    }

    private Term integer(int depth) {
        return switch (dice.between(0, 7)) {
            case 0, 1 ->
                call(
                        INT,
                        "(%s " + dice.oneOf("+", "-", "*") + " %s)",
                        small(depth),
                        dice.percent(50) ? constant(INT) : small(depth));
            case 2 -> call(INT, dice.oneOf("ABS(%s)", "(-%s)", "(%s).ROUND(-1)"), small(depth));
            case 6 -> call(INT, "CAST(%s / 2 AS INT)", "CAST(%s / 2 AS BIGINT)", small(depth));
            case 3 -> call(INT, "LENGTH(%s)", of(STRING, depth));
            case 4 -> call(INT, "CAST(%s AS INT)", "CAST(%s AS BIGINT)", of(BOOL, depth));
            case 5 -> source.time() == null ? small(depth) : datePart();
            default -> small(depth);
        };
    }

    private Term datePart() {
        String part = dice.oneOf("year", "quarter", "month", "week", "day", "dow", "doy", "hour", "minute", "second");
        return call(
                INT,
                "EXTRACT(" + part + " FROM %s)",
                "date_part('" + part + "', make_timestamp(micros(%s)))",
                source.time());
    }

    private Term real(int depth) {
        return switch (dice.between(0, 5)) {
            case 0 -> call(FLOAT, "(%s " + dice.oneOf("+", "-") + " %s)", of(FLOAT, depth), orConstant(FLOAT, depth));
            case 1 -> call(FLOAT, "(%s * %s)", of(FLOAT, depth), small(depth));
            case 2 ->
                call(FLOAT, "(%s / %s)", of(dice.oneOf(INT, FLOAT), depth), small(depth))
                        .withWild(true);
            case 3 ->
                call(
                        FLOAT,
                        dice.oneOf("ABS(%s)", "FLOOR(%s)", "CEIL(%s)", "ROUND(%s)", "(%s %% 2.5)"),
                        of(FLOAT, depth));
            case 4 ->
                call(FLOAT, dice.oneOf("SQRT(%s)", "ROUND(%s / 3, 2)", "POWER(%s, 2)"), small(depth))
                        .withWild(true);
            default -> call(FLOAT, "CAST(%s AS FLOAT)", "CAST(%s AS DOUBLE)", of(INT, depth));
        };
    }

    private Term text(int depth) {
        Term text = of(STRING, depth);
        return switch (dice.between(0, 5)) {
            case 0 -> call(STRING, dice.oneOf("LOWER", "UPPER", "TRIM", "LTRIM", "RTRIM") + "(%s)", text);
            case 1 -> call(STRING, "(%s || %s)", text, orConstant(STRING, depth));
            case 2 -> call(STRING, "SUBSTRING(%s, " + dice.between(0, 3) + ", " + dice.between(0, 4) + ")", text);
            case 3 -> call(STRING, "REPLACE(%s, " + dice.oneOf("'a'", "'/'", "'é'") + ", %s)", text, constant(STRING));
            case 4 ->
                call(
                        STRING,
                        "SPLIT_PART(%s, " + dice.oneOf("'/'", "'-'", "'a'") + ", " + dice.oneOf(1, 2, 3, -1) + ")",
                        text);
            default -> call(STRING, "CAST(%s AS STRING)", of(dice.oneOf(INT, BOOL), depth));
        };
    }

    /** Never an AND at the top, so that a caller knows which of a WHERE clause's terms are top-level. */
    Term condition(int depth) {
        if (depth <= 0 || dice.percent(30)) {
            return test(dice.pick(source.columns()));
        }
        return switch (dice.between(0, 4)) {
            case 0 -> call(BOOL, "(%s OR %s)", condition(depth - 1), condition(depth - 1));
            case 1 ->
                call(
                        BOOL,
                        dice.oneOf("(NOT (%s AND %s))", "(NOT (%s OR %s))"),
                        condition(depth - 1),
                        condition(depth - 1));
            case 2 -> call(BOOL, "(%s AND %s OR %s)", condition(depth - 1), condition(0), condition(0));
            case 3 -> {
                DataType type = dice.oneOf(INT, FLOAT, STRING);
                yield call(BOOL, "(%s " + dice.oneOf("<", "<=", ">", ">=") + " %s)", of(type, depth - 1), of(type, 0));
            }
            default -> test(any(depth - 1));
        };
    }

    Term valueFor(Term subject) {
        if (subject.equals(source.time())) {
            return literal(TIMESTAMP, timeline.anyTime(dice));
        }
        if (subject.column() != null && dice.percent(70)) {
            return literal(subject.type(), source.table().valueOf(subject.column(), dice));
        }
        return subject.samples().isEmpty() || dice.percent(10)
                ? constant(subject.type())
                : literal(subject.type(), dice.pick(subject.samples()));
    }

    /** Never {@code tag = value} as it stands, which would pin the tag without the caller knowing. */
    private Term test(Term subject) {
        if (dice.percent(12)) {
            return call(BOOL, dice.oneOf("(%s IS NULL)", "(%s IS NOT NULL)", "(%s NOTNULL)"), subject);
        }
        if (subject.type().isArray()) {
            return arrayTest(subject);
        }
        if (subject.type() == STRING && dice.percent(30)) {
            return textTest(subject);
        }
        if (subject.type() == INT && !subject.wild() && dice.percent(10)) {
            return call(BOOL, "(%s " + dice.oneOf("<", ">=") + " %s)", subject, constant(FLOAT));
        }
        return switch (dice.between(0, 6)) {
            case 0 -> call(BOOL, "(%s IN (%s))", subject, values(subject, dice.percent(10)));
            case 1 ->
                call(
                        BOOL,
                        "(%s " + dice.oneOf("", "NOT ") + "BETWEEN %s AND %s)",
                        subject,
                        valueFor(subject),
                        valueFor(subject));
            case 2 -> negative(subject, "(%s != %s)", valueFor(subject));
            case 3 -> negative(subject, "(%s NOT IN (%s))", values(subject, !source.isBydbql() && dice.percent(5)));
            case 4 -> call(BOOL, "(%s = %s OR %1$s = %s)", subject, valueFor(subject), valueFor(subject));
            default -> call(BOOL, "(%s " + dice.oneOf("<", "<=", ">", ">=") + " %s)", subject, valueFor(subject));
        };
    }

    /** In a WHERE of BydbQL, these match a null tag. Nothing says what they do there with other nulls. */
    private Term negative(Term subject, String format, Term other) {
        if (!source.isBydbql() || !inWhere) {
            return call(BOOL, format, subject, other);
        }
        return subject.isTag()
                ? call(BOOL, format, "(" + format + " OR %1$s IS NULL)", subject, other)
                : call(BOOL, "(%s IS NOT NULL)", subject);
    }

    private Term values(Term subject, boolean withNull) {
        List<Term> items = new ArrayList<>(Stream.generate(() -> valueFor(subject))
                .limit(dice.oneOf(2, 3, 12))
                .toList());
        if (withNull) {
            items.add(literal(subject.type(), null));
        }
        return Term.list(items);
    }

    private Term textTest(Term subject) {
        if (subject.isTag() && subject.column().options().contains("ANALYZER") && source.groups() == 1) {
            return match(subject);
        }
        if (dice.percent(30)) {
            return call(
                    BOOL,
                    dice.oneOf("STARTS_WITH", "ENDS_WITH", "CONTAINS") + "(%s, "
                            + dice.oneOf("'a'", "'k'", "''", "'west'") + ")",
                    subject);
        }
        Term pattern = literal(STRING, dice.oneOf("%", "_", "a%", "%a%", "k_%", "%e_t", "/api/%/%s%", "__", "%A"));
        return call(BOOL, "(%s " + dice.oneOf("LIKE", "NOT LIKE", "ILIKE") + " %s)", subject, pattern);
    }

    private Term match(Term subject) {
        String options = subject.column().options();
        String tokens = options.contains("url")
                ? "regexp_extract_all(%s, '[\\pL\\p{Nd}]+')"
                : options.contains("simple") ? "regexp_extract_all(lower(%s), '\\pL+')" : "[%s]";
        boolean all = dice.percent(40);
        String duck = "CASE WHEN %1$s IS NOT NULL THEN len(" + tokens.formatted("%2$s") + ") > 0 AND list_has_"
                + (all ? "all(" : "any(") + tokens.formatted("%1$s") + ", " + tokens.formatted("%2$s") + ") END";
        return call(BOOL, all ? "(%s MATCH(%s, '', 'AND'))" : "(%s MATCH(%s))", duck, subject, valueFor(subject));
    }

    private Term arrayTest(Term subject) {
        DataType type = Literals.elementOf(subject.type());
        List<?> sample = subject.samples().isEmpty() ? List.of() : (List<?>) dice.pick(subject.samples());
        List<Term> wanted = sample.isEmpty()
                ? List.of(constant(type))
                : dice.some(sample, dice.between(1, 2)).stream()
                        .map(element -> literal(type, element))
                        .toList();
        return source.isBydbql() && inWhere
                ? call(BOOL, "(%s HAVING (%s))", "list_has_all(%s, [%s])", subject, Term.list(wanted))
                : call(BOOL, "(LENGTH(%s) > " + dice.between(0, 1) + ")", subject);
    }

    /** One of the spellings of a bucket. */
    Term bucket() {
        long width = Math.max(
                1,
                dice.oneOf(
                        timeline.cadence,
                        7 * timeline.cadence,
                        timeline.span() / 3,
                        timeline.span() / 40 + 1,
                        100 * timeline.span() / 33));
        String fixed = "floor_to(%s, " + width + ", 0)::BIGINT";
        int choice = dice.between(source.table() == null ? 5 : 0, 9);
        if (choice == 0 && source.table().interval != 0 && source.groups() == 1) {
            return call(
                    TIMESTAMP,
                    "TIME_BUCKET()",
                    "floor_to(%s, " + source.table().interval + ", 0)::BIGINT",
                    source.time());
        }
        if (choice < 5) {
            return call(TIMESTAMP, "TIME_BUCKET('" + width + "ns')", fixed, source.time());
        }
        if (choice == 5) {
            return call(TIMESTAMP, "TIME_BUCKET(INTERVAL '" + width + "ns', %s)", fixed, source.time());
        }
        if (choice == 6) {
            return call(
                    TIMESTAMP,
                    "DATE_BIN(INTERVAL '" + width + "ns', %s, TIMESTAMP %s)",
                    "floor_to(%s, " + width + ", %s)::BIGINT",
                    source.time(),
                    valueFor(source.time()));
        }
        if (choice == 7 || timeline.extreme) {
            String unit = dice.oneOf("minute", "hour", "day", "week", "month", "year");
            return call(
                    TIMESTAMP,
                    "DATE_TRUNC('" + unit + "', %s)",
                    "epoch_us(date_trunc('" + unit + "', make_timestamp(micros(%s)))) * 1000",
                    source.time());
        }
        String unit = dice.oneOf("day", "day", "week", "month", "quarter", "year");
        String zone = dice.oneOf("'Europe/Berlin'", "'America/New_York'", "'Asia/Kolkata'");
        return call(
                TIMESTAMP,
                "DATE_TRUNC('" + unit + "', %s, " + zone + ")",
                "epoch_us(timezone(" + zone + ", date_trunc('" + unit + "', timezone(" + zone
                        + ", make_timestamptz(micros(%s)))))) * 1000",
                source.time());
    }
}
