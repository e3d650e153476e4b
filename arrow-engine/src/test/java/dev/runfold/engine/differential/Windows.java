package dev.runfold.engine.differential;

import static dev.runfold.engine.differential.Literals.join;
import static dev.runfold.engine.differential.Term.call;
import static dev.runfold.memory.DataType.BOOL;
import static dev.runfold.memory.DataType.FLOAT;
import static dev.runfold.memory.DataType.INT;
import static dev.runfold.memory.DataType.TIMESTAMP;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Makes a source that adds a window's answers to the rows of another, or fills its gaps. Wherever ties could decide an answer, the
 * order goes on through all columns, so that only equal rows tie.
 */
final class Windows {
    private static final long HOUR = 3_600_000_000_000L;

    private final Dice dice;
    private final Source source;
    private final Timeline timeline;
    private final List<Term> columns;
    private final List<Term> partition;

    private Windows(Dice dice, Source source, Timeline timeline) {
        this.dice = dice;
        this.source = source;
        this.timeline = timeline;
        Terms terms = new Terms(dice, source, timeline, false);
        // 0.0 and -0.0 tie, but are not equal rows.
        columns = terms.columns(column -> !column.type().isArray()
                && !(column.type() == FLOAT && column.wild())
                && column.sql().matches("[\\w.]+"));
        partition = dice.some(
                columns.stream().filter(column -> column.type() != TIMESTAMP).toList(), dice.oneOf(0, 0, 1, 1, 2));
    }

    static Source over(Dice dice, Source source, Timeline timeline) {
        Windows windows = new Windows(dice, source, timeline);
        if (windows.columns.isEmpty()) {
            return source;
        }
        return source.time() != null && dice.percent(40) ? windows.filled() : windows.windowed();
    }

    private Source windowed() {
        List<Term> outputs = new ArrayList<>(columns);
        Term order = order(dice.some(columns, columns.size()));
        if (dice.percent(10)) {
            Term keys = Term.list(dice.some(columns, dice.between(1, 2)));
            return result(
                    outputs,
                    call(BOOL, "SELECT DISTINCT ON (%s) %s FROM %s ORDER BY %s", keys, items(outputs), from(), order));
        }
        // With one total order, equal rows get their answers together.
        for (int calls = dice.between(1, 3); calls > 0; calls--) {
            outputs.add(dice.percent(55) ? byRows(order) : byPeers());
        }
        Term select = call(BOOL, "SELECT %s FROM %s", items(outputs), from());
        return result(
                outputs,
                dice.percent(75)
                        ? select
                        : call(
                                BOOL,
                                "%s QUALIFY %s <= " + dice.between(1, 4),
                                select,
                                over(call(INT, "ROW_NUMBER()"), order, text(""))));
    }

    private Term byRows(Term order) {
        Term value = dice.pick(columns);
        String nulls = dice.oneOf("", " IGNORE NULLS");
        Term frame = frame("ROWS", () -> text(String.valueOf(dice.oneOf(0, 1, 2, 5, 40, 1000))));
        return switch (dice.between(0, 6)) {
            case 0 -> over(call(INT, dice.oneOf("ROW_NUMBER()", "NTILE(3)", "NTILE(50)")), order, text(""));
            case 1 ->
                over(
                        call(
                                value.type(),
                                dice.oneOf("LAG", "LEAD") + "(%s" + dice.oneOf("", ", 2", ", 30", ", 1, %1$s") + nulls
                                        + ")",
                                value),
                        order,
                        text(""));
            case 2 ->
                over(
                        call(
                                value.type(),
                                dice.oneOf("FIRST_VALUE(%s", "LAST_VALUE(%s", "NTH_VALUE(%s, 2") + nulls + ")",
                                value),
                        order,
                        frame);
            default -> over(aggregate(), order, excluding(frame));
        };
    }

    private Term byPeers() {
        Term key = dice.pick(columns);
        Term order = order(List.of(key));
        if (dice.percent(25)) {
            return over(
                    dice.oneOf(
                            call(INT, "RANK()"),
                            call(INT, "DENSE_RANK()"),
                            call(FLOAT, "PERCENT_RANK()").withWild(true),
                            call(FLOAT, "CUME_DIST()").withWild(true)),
                    order,
                    text(""));
        } else if (dice.percent(25)) {
            return over(
                    aggregate(),
                    order,
                    excluding(frame("GROUPS", () -> text(String.valueOf(dice.oneOf(0, 1, 2, 30))))));
        } else if (key.equals(source.time()) && source.table() != null) {
            // DuckDB would fail where a bound overflows.
            Term wide =
                    new Term(order.sql(), order.duck().replaceFirst("t", "t::HUGEINT"), BOOL, false, null, List.of());
            return over(aggregate(), wide, frame("RANGE", () -> {
                int hours = dice.oneOf(0, 1, 5, 100);
                return text("INTERVAL '" + hours + "h'", String.valueOf(hours * HOUR));
            }));
        }
        return over(
                aggregate(),
                order,
                key.type().isNumeric() && !key.wild() && dice.percent(80)
                        ? excluding(frame("RANGE", () -> text(String.valueOf(dice.oneOf(0, 1, 3, 20)))))
                        : text(dice.oneOf(
                                "", " RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING", " RANGE CURRENT ROW")));
    }

    private Term aggregate() {
        Term value = dice.pick(columns);
        Term other = dice.pick(columns);
        String withFilter = dice.percent(20) ? " FILTER (WHERE %2$s IS NOT NULL)" : "";
        if (value.type().isNumeric() && !value.wild() && dice.percent(60)) {
            if (dice.percent(25)) {
                return call(FLOAT, "MEDIAN(%s)" + withFilter, value, other).withWild(false);
            }
            String sum = dice.oneOf("SUM(%s)", "SUM(%s)", "SUM(DISTINCT %s)") + withFilter;
            return call(value.type(), sum, value, other).withWild(false);
        }
        return dice.percent(50)
                ? call(value.type(), dice.oneOf("MIN(%s)", "MAX(%s)") + withFilter, value, other)
                        .withWild(value.wild())
                : call(INT, dice.oneOf("COUNT(*)", "COUNT(%s)", "COUNT(DISTINCT %s)") + withFilter, value, other)
                        .withWild(false);
    }

    private Term frame(String unit, Supplier<Term> distance) {
        int start = dice.oneOf(0, 0, 1, 1, 1, 2, 3);
        List<String> edges =
                List.of("UNBOUNDED PRECEDING", "%s PRECEDING", "CURRENT ROW", "%s FOLLOWING", "UNBOUNDED FOLLOWING");
        return call(
                BOOL,
                " " + unit + " BETWEEN %s AND %s",
                call(BOOL, edges.get(start), distance.get()),
                call(BOOL, edges.get(dice.between(Math.max(1, start), 4)), distance.get()));
    }

    private Term excluding(Term frame) {
        return dice.percent(70) ? frame : call(BOOL, "%s EXCLUDE " + dice.oneOf("CURRENT ROW", "GROUP", "TIES"), frame);
    }

    private Term over(Term function, Term order, Term frame) {
        String window = "%s OVER (" + (partition.isEmpty() ? "" : "PARTITION BY %4$s ") + "ORDER BY %2$s%3$s)";
        return call(
                        function.type(),
                        window,
                        function.type() == INT ? window + "::BIGINT" : window,
                        function,
                        order,
                        frame,
                        Term.list(partition))
                .withWild(function.wild());
    }

    private Term order(List<Term> keys) {
        return Term.list(keys.stream()
                .map(key -> call(BOOL, "%s" + dice.oneOf("", " DESC") + dice.oneOf(" NULLS LAST", " NULLS FIRST"), key))
                .toList());
    }

    /** DuckDB gets the definition: every group with every bucket, joined to the groups that have data. */
    private Source filled() {
        long width = dice.oneOf(1, 6, 24) * HOUR;
        long from =
                Math.floorDiv(timeline.anyTime(dice), 4 * HOUR) * 4 * HOUR + dice.oneOf(0L, 1L, HOUR / 2) - 20 * width;
        long to = from + dice.between(1, 60) * width;
        Term value = dice.pick(columns);
        Term where = call(
                BOOL,
                "%s >= %s AND %1$s < %3$s",
                source.time(),
                Term.literal(TIMESTAMP, from),
                Term.literal(TIMESTAMP, to));
        Term bucket = new Term(
                "TIME_BUCKET_GAPFILL('" + width + "ns', " + source.time().sql() + ")",
                "b",
                TIMESTAMP,
                false,
                null,
                List.of());
        List<Term> outputs = new ArrayList<>(List.of(bucket));
        // This key splits any rows into groups that have their gaps in different places.
        List<Term> partition = Stream.concat(
                        this.partition.stream(),
                        Stream.of(call(
                                INT, "(EPOCH_NS(%s) // 1000000000 %% 7)", "(%s // 1000000000 %% 7)", source.time())))
                .toList();
        StringBuilder keys = new StringBuilder();
        StringBuilder same = new StringBuilder();
        StringBuilder named = new StringBuilder();
        for (int key = 0; key < partition.size(); key++) {
            outputs.add(call(partition.get(key).type(), "%s", "k.k" + key, partition.get(key)));
            keys.append(", k.k").append(key);
            same.append(" AND k.k%1$d IS NOT DISTINCT FROM g.k%1$d".formatted(key));
            named.append(", ").append(partition.get(key).duck()).append(" AS k").append(key);
        }
        String groupBy = join(outputs, Term::sql);
        outputs.add(call(
                INT,
                "COALESCE(COUNT(*), -LOCF(COUNT(*)))",
                "coalesce(n, -last_value(n IGNORE NULLS) OVER (PARTITION BY 1" + keys + " ORDER BY b))"));
        outputs.add(call(
                value.type(),
                "LOCF(MAX(%s))",
                "last_value(x IGNORE NULLS) OVER (PARTITION BY 1" + keys + " ORDER BY b)",
                value));
        String duck = """
            WITH g AS (SELECT t - ((t %% %1$d) + %1$d) %% %1$d AS start%2$s, COUNT(*) AS n, MAX(%3$s) AS x FROM %4$s WHERE %5$s GROUP BY ALL)
            SELECT %6$s FROM (SELECT DISTINCT 1 AS one%7$s FROM g k) k CROSS JOIN range(%8$d, %9$d, %1$d) r(b)
            LEFT JOIN g ON b = start%10$s""".formatted(
                        width,
                        named,
                        value.duck(),
                        source.duck(),
                        where.duck(),
                        items(outputs).duck(),
                        keys,
                        from - Math.floorMod(from, width),
                        to,
                        same);
        return result(
                outputs,
                text(
                        "SELECT " + items(outputs).sql() + " FROM " + source.sql() + " WHERE " + where.sql()
                                + " GROUP BY " + groupBy,
                        duck));
    }

    private Term from() {
        return text(source.sql(), source.duck());
    }

    private Term column(List<Term> outputs, int output) {
        Term term = outputs.get(output);
        return term.equals(source.time()) ? Source.TIME : term.named("w" + source.depth() + "_" + output);
    }

    private Term items(List<Term> outputs) {
        return Term.list(IntStream.range(0, outputs.size())
                .mapToObj(output -> call(BOOL, "%s AS %s", outputs.get(output), column(outputs, output)))
                .toList());
    }

    private Source result(List<Term> outputs, Term query) {
        List<Term> named = IntStream.range(0, outputs.size())
                .mapToObj(output -> column(outputs, output))
                .toList();
        return new Source(
                "(" + query.sql() + ")",
                "(" + query.duck() + ")",
                named,
                named.contains(Source.TIME) ? Source.TIME : null,
                false,
                null,
                1,
                1,
                source.depth() + 1);
    }

    private static Term text(String both) {
        return text(both, both);
    }

    private static Term text(String sql, String duck) {
        return new Term(sql, duck, BOOL, false, null, List.of());
    }
}
