package dev.runfold.engine.differential;

import dev.runfold.memory.DataType;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What a query reads: a measure, or a subquery.
 *
 * @param sql what follows FROM
 * @param time null if there is no time column
 * @param table the first group's table; null for a subquery
 * @param stages how many stages it resolves to
 * @param depth how many subqueries lie between it and the measure
 */
record Source(
        String sql,
        String duck,
        List<Term> columns,
        Term time,
        boolean isBydbql,
        Table table,
        int groups,
        int stages,
        int depth) {
    static final Term TIME = timeCalled("time");

    private static Term timeCalled(String name) {
        return new Term(name, "t", DataType.TIMESTAMP, false, null, List.of());
    }

    static Source measure(Dice dice, List<Table> tables, long now, boolean bydbql) {
        Table table = tables.get(0);
        List<Table> read = bydbql && dice.percent(60) ? tables : List.of(table);
        List<String> named =
                read.size() == 1 && dice.percent(table.stages.size() > 1 && table.kind != Table.Kind.INDEX ? 35 : 5)
                        ? dice.some(table.stages, dice.oneOf(1, 1, 2))
                        : List.of();
        String sql = (bydbql ? "MEASURE m IN " + Literals.join(read, each -> each.group) : "g.m")
                + (named.isEmpty() ? "" : " ON (" + String.join(", ", named) + ") STAGES");
        String duck = read.stream()
                .map(each -> each.visible(table.columns, named, now))
                .collect(Collectors.joining(" UNION ALL ", "(", ")"));
        Term time = table.time == null ? null : timeCalled(table.time);
        List<Term> columns = Stream.concat(
                        Stream.ofNullable(time), table.columns.stream().map(Term::of))
                .toList();
        return new Source(
                sql,
                duck,
                columns,
                time,
                bydbql,
                table,
                read.size(),
                table.stagesRead(named).size(),
                0);
    }

    /** The three conditions on an exact distinct count. {@code covered} has the keys and the pinned tags. */
    boolean countsDistinct(Term target, List<Term> covered) {
        return table == null
                || (groups == 1
                        && stages == 1
                        && table.routingTags().stream()
                                .map(Term::of)
                                .allMatch(tag -> tag.equals(target) || covered.contains(tag)));
    }
}
