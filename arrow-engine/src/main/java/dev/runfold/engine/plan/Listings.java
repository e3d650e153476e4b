package dev.runfold.engine.plan;

import static java.util.stream.Collectors.joining;

import dev.runfold.engine.access.Session;
import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.catalog.Durations;
import dev.runfold.engine.catalog.Group;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.Stage;
import dev.runfold.engine.expr.Expr;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The rows of the listings that the catalog alone decides, by name, for the groups that the caller sees. */
public final class Listings {

    private Listings() {}

    public static List<List<Expr>> rows(SystemTable table, Catalog catalog, Session session) {
        Stream<Group> groups = catalog.groups().values().stream()
                .filter(group -> session.sees(group.name()))
                .sorted(Comparator.comparing(Group::name));
        Stream<Measure> measures = catalog.measures().values().stream()
                .filter(measure -> session.sees(measure.name().group()))
                .sorted(Comparator.comparing((Measure measure) -> measure.name().group())
                        .thenComparing(measure -> measure.name().name()));
        Stream<List<Expr>> rows = switch (table) {
            case GROUPS -> groups.flatMap(group -> group.stages().stream().map(stage -> stageRow(group, stage)));
            case MEASURES -> measures.map(Listings::measureRow);
            case SCHEMATA -> groups.map(group -> row(table, Catalog.NAME, group.name()));
            case TABLES ->
                measures.map(measure -> row(
                        table,
                        Catalog.NAME,
                        measure.name().group(),
                        measure.name().name(),
                        "BASE TABLE"));
            case COLUMNS -> measures.flatMap(Listings::columnRows);
            case NODES, SHARDS -> throw new IllegalArgumentException(table + " is not listed from the catalog");
        };
        return rows.toList();
    }

    private static List<Expr> stageRow(Group group, Stage stage) {
        return row(
                SystemTable.GROUPS,
                group.name(),
                stage.name(),
                (long) group.shards(),
                (long) stage.replicas(),
                Durations.format(group.segmentNanos()),
                stage.ttlNanos() == Stage.FOREVER ? null : Durations.format(stage.ttlNanos()),
                stage.nodes().isEmpty() ? null : stage.nodes(),
                group.defaultStages().isEmpty() || group.defaultStages().contains(stage.name()));
    }

    private static List<Expr> measureRow(Measure measure) {
        return row(
                SystemTable.MEASURES,
                measure.name().group(),
                measure.name().name(),
                names(measure, measure.entity()),
                names(measure, measure.shardingKey()),
                measure.intervalNanos() == 0 ? null : Durations.format(measure.intervalNanos()),
                measure.kind().keepsOnlyLatest(),
                measure.kind().label(),
                measure.hasTime() ? measure.columnName(Measure.TIME) : null);
    }

    private static Stream<List<Expr>> columnRows(Measure measure) {
        List<Integer> visible = measure.visibleColumns();
        return visible.stream()
                .map(column -> row(
                        SystemTable.COLUMNS,
                        Catalog.NAME,
                        measure.name().group(),
                        measure.name().name(),
                        measure.columnName(column),
                        visible.indexOf(column) + 1L,
                        null,
                        column == Measure.TIME ? "NO" : "YES",
                        measure.columns().get(column).type().toString()));
    }

    private static @Nullable String names(Measure measure, List<Integer> tags) {
        return tags.isEmpty() ? null : tags.stream().map(measure::columnName).collect(joining(", "));
    }

    /** A row of a listing, from its values. */
    public static List<Expr> row(SystemTable table, @Nullable Object... values) {
        return IntStream.range(0, values.length)
                .<Expr>mapToObj(column -> new Expr.Literal(table.types().get(column), values[column]))
                .toList();
    }
}
