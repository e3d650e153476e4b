package dev.runfold.engine.differential;

import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Random renames, dropped columns and tags that join the entity. They change the table as they change the database. */
final class SchemaChanges {
    private SchemaChanges() {}

    /** Keys are renamed only in a table that is {@code alone}, since siblings are read by the same keys. */
    static List<Step> random(Dice dice, Table table, boolean alone) {
        Attribute column = dice.pick(table.columns);
        boolean isKey = table.keyTags().contains(column);
        if (!isKey && dice.percent(60)) {
            return dropAndAddAgain(dice, table, column);
        }
        // The invalid queries count on label, and a shared name on its namesake.
        boolean keepsName = List.of("label", "shared").contains(column.name()) || (isKey && !alone);
        return keepsName || dice.percent(25) ? renameAndBack(table.group) : rename(table, column);
    }

    /** For a keyed table. Later writes have the tag, or leave it null and so meet the series from before. */
    static Step growEntity(Dice dice, Table table, long now) {
        Attribute any = Attribute.random(dice, "default", "later" + table.columns.size(), DataType.STRING);
        Attribute tag =
                new Attribute(any.family(), any.name(), any.type(), " TAG", false, dice.oneOf(30, 60), any.samples());
        table.columns.add(tag);
        table.entity.add(tag);
        List<Object> row = new ArrayList<>(Collections.nCopies(2 + table.columns.size(), null));
        row.set(0, now);
        row.set(row.size() - 1, "first");
        return new Step.Grow(
                "m," + tag.name() + "=first  " + now,
                "ALTER TABLE writes_" + table.group + " ADD " + tag.duckName() + " VARCHAR; " + table.resolveWrites(),
                new Step.Write(List.of(), List.of(row), Step.Write.Route.APPEND, table.rules(List.of())));
    }

    private static List<Step> dropAndAddAgain(Dice dice, Table table, Attribute column) {
        int position = 2 + table.columns.indexOf(column);
        table.columns.remove(column);
        table.columns.add(column);
        table.written.replaceAll(row -> IntStream.range(0, row.size())
                .filter(at -> at != position)
                .mapToObj(row::get)
                .toList());
        return List.of(
                alter(table, "DROP " + column.path(), "DROP " + column.duckName()),
                new Step.Maintain(dice.oneOf("SHOW TABLES", "FLUSH", "COMPACT")),
                alter(
                        table,
                        "ADD " + column.declaration(),
                        "ADD " + column.duckName() + " " + Literals.duckType(column.type())));
    }

    private static List<Step> rename(Table table, Attribute column) {
        Attribute renamed = new Attribute(
                column.family(),
                column.name() + "_" + table.group,
                column.type(),
                column.options(),
                column.wild(),
                column.nullPercent(),
                column.samples());
        for (List<Attribute> columns : List.of(table.columns, table.entity, table.shardingKey)) {
            Collections.replaceAll(columns, column, renamed);
        }
        return List.of(alter(
                table,
                "RENAME " + column.path() + " TO " + renamed.name(),
                "RENAME " + column.duckName() + " TO " + renamed.duckName()));
    }

    /** Another measure has the name meanwhile, and takes no point along when it is dropped. */
    private static List<Step> renameAndBack(String group) {
        return Stream.of(
                        "ALTER MEASURE %s.m RENAME TO aside",
                        "CREATE MEASURE %s.m (v INT)",
                        "DROP MEASURE %s.m",
                        "COMPACT %s",
                        "ALTER MEASURE %s.aside RENAME TO m")
                .<Step>map(sql -> new Step.Define(sql.formatted(group), ""))
                .toList();
    }

    private static Step alter(Table table, String own, String duck) {
        return new Step.Define(
                "ALTER MEASURE " + table.group + ".m " + own,
                "ALTER TABLE writes_" + table.group + " " + duck + "; " + table.resolveWrites());
    }
}
