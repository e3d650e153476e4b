package dev.runfold.engine.differential;

import static dev.runfold.engine.differential.Term.call;
import static dev.runfold.memory.DataType.BOOL;
import static dev.runfold.memory.DataType.FLOAT;
import static dev.runfold.memory.DataType.INT;

import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Makes a source with grouping sets, a pivot, a lateral subquery, a quantifier, a recursion or a shorthand of the select list. Each
 * reads {@code s}, whose columns {@code a} and {@code b} are two of another source's, and whose {@code n} is a small INT or null.
 */
final class Clauses {
    private final Dice dice;
    private final DataType a;
    private final DataType b;
    private final List<DataType> types = new ArrayList<>();

    private Clauses(Dice dice, DataType a, DataType b) {
        this.dice = dice;
        this.a = a;
        this.b = b;
    }

    static Source over(Dice dice, Source source, Timeline timeline) {
        Terms terms = new Terms(dice, source, timeline, false);
        // 0.0 and -0.0 tie, but are not equal rows.
        List<Term> columns =
                terms.columns(column -> !column.type().isArray() && !(column.type() == FLOAT && column.wild()));
        if (columns.isEmpty()) {
            return source;
        }
        Term first = dice.pick(columns);
        Term second = dice.pick(columns);
        Term rows = call(
                BOOL,
                "SELECT %s AS a, %s AS b, (%s %% 5)::BIGINT AS n FROM %s",
                first,
                second,
                terms.of(INT, 0),
                new Term(source.sql(), source.duck(), BOOL, false, null, List.of()));
        Clauses clauses = new Clauses(dice, first.type(), second.type());
        String query = clauses.query();
        List<Term> named = IntStream.range(0, clauses.types.size())
                .mapToObj(column -> call(clauses.types.get(column), "c" + source.depth() + "_" + column)
                        .withWild(clauses.types.get(column).isNumeric()))
                .toList();
        Term whole = call(
                BOOL,
                "(WITH s AS (%s) FROM (%s) AS t (%s))",
                rows,
                call(BOOL, query.replace("%", "%%")),
                Term.list(named));
        return new Source(whole.sql(), whole.duck(), named, null, false, null, 1, 1, source.depth() + 1);
    }

    private String query() {
        return switch (dice.between(0, 10)) {
            case 0, 1, 2 ->
                giving(
                        "SELECT A, b, GROUPING(a, B)::BIGINT, COUNT(), MIN(n), COUNT(DISTINCT b) FROM S GROUP BY "
                                + dice.oneOf(
                                        "ROLLUP (a, b)",
                                        "CUBE (1, 2)",
                                        "a, ROLLUP (b)",
                                        "GROUPING SETS ((a, b), b, (), b)")
                                + dice.oneOf("", " HAVING GROUPING(b) = 1 OR COUNT(*) > 1"),
                        a,
                        b,
                        INT,
                        INT,
                        INT,
                        INT);
            case 3 ->
                giving(
                        "PIVOT s ON n IN (0, 1, NULL) USING MAX(b), COUNT(*)" + dice.oneOf("", " GROUP BY a"),
                        a,
                        b,
                        INT,
                        b,
                        INT,
                        b,
                        INT);
            case 4 ->
                giving(
                        "FROM (SELECT a, n, NULLIF(n, 1) AS k FROM s) UNPIVOT " + dice.oneOf("", "INCLUDE NULLS ")
                                + "(v FOR w IN (n, k))",
                        a,
                        DataType.STRING,
                        INT);
            case 5, 6 -> giving(lateral(), a, b, INT);
            case 7 ->
                dice.percent(50)
                        ? giving(
                                "SELECT a, CASE WHEN (t IN (SELECT 'k' || NULLIF(n, 1) FROM s)) IS NULL THEN '?' ELSE t END, t "
                                        + dice.oneOf("=", "!=", "<", "<=", ">", ">=")
                                        + dice.oneOf(" ANY", " ALL") + " (SELECT 'k' || NULLIF(n, 2) FROM s i"
                                        + dice.oneOf("", " WHERE n > 2", " WHERE i.a = texts.a")
                                        + ") FROM (SELECT a, 'k' || n AS t FROM s) texts",
                                a,
                                DataType.STRING,
                                BOOL)
                        : giving(
                                "SELECT a, NULLIF(n, CASE WHEN (n IN (SELECT NULLIF(n, 1) FROM s)) IS NULL THEN 1 END), n "
                                        + dice.oneOf("=", "!=", "<", "<=", ">", ">=")
                                        + dice.oneOf(" ANY", " ALL")
                                        + " (SELECT n FROM s i" + dice.oneOf("", " WHERE n > 1", " WHERE i.a = s.a")
                                        + ") FROM s",
                                a,
                                INT,
                                BOOL);
            case 8 ->
                giving(
                        "WITH RECURSIVE r (k, depth) AS (SELECT DISTINCT n, 0::BIGINT FROM s "
                                + dice.oneOf("UNION", "UNION ALL")
                                + " SELECT d.n, depth + 1 FROM r JOIN (SELECT DISTINCT n FROM s) d ON d.n < k) FROM r",
                        INT,
                        INT);
            case 9 ->
                giving(
                        "SELECT a, n FROM s UNION" + dice.oneOf("", " ALL") + " BY NAME SELECT b, N FROM s WHERE n > 0",
                        a,
                        INT,
                        b);
            default ->
                giving(
                        "FROM s SELECT * EXCLUDE (b) REPLACE (n + 1 AS n), n * 2 AS twice, Twice + 1, WHERE twice != 2 ORDER BY ALL"
                                + dice.oneOf("", " DESC") + " FETCH FIRST 20 ROWS ONLY",
                        a,
                        INT,
                        INT,
                        INT);
        };
    }

    private String lateral() {
        String rows = "FROM s WHERE s.a " + dice.oneOf("=", "=", ">", "IS NOT DISTINCT FROM") + " o.a";
        return "FROM (SELECT DISTINCT a FROM s ORDER BY a NULLS FIRST LIMIT 5) o " + dice.oneOf("", "LEFT ")
                + "JOIN LATERAL ("
                + dice.oneOf(
                        "SELECT b, n " + rows + " ORDER BY b DESC, n LIMIT 3" + dice.oneOf("", " OFFSET 1"),
                        "SELECT MAX(b), COUNT(n) " + rows,
                        "SELECT b, RANK() OVER (ORDER BY n) " + rows)
                + ") l ON true";
    }

    private String giving(String query, DataType... columns) {
        types.addAll(List.of(columns));
        return query;
    }
}
