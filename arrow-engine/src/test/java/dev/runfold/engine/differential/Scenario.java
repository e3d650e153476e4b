package dev.runfold.engine.differential;

import com.google.common.collect.Iterables;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.List;

/** Makes the life of one database from a seed: its schema, writes, upkeep and queries. */
final class Scenario {
    static final int QUERIES = 50;

    private final Dice dice;
    /** Decides on copies and drops, so that the rest of a scenario does not depend on how often those come. */
    private final Dice rarely;

    private final Dice deletes;
    private final Dice growth;
    private final boolean longSeries;
    private final Timeline timeline;
    private final List<Table> tables = new ArrayList<>();
    private final List<Points> points = new ArrayList<>();
    private final List<Step> steps = new ArrayList<>();
    private final long memtableBytes;
    private final int seriesCount;

    private Scenario(long seed) {
        dice = new Dice(seed);
        rarely = new Dice(~seed);
        deletes = new Dice(seed << 32);
        growth = new Dice(seed << 16);
        longSeries = dice.percent(12);
        timeline = new Timeline(dice, longSeries);
        memtableBytes = dice.percent(75) ? 32 << 20 : longSeries ? 400_000 : dice.oneOf(2_000, 30_000);
        seriesCount = longSeries ? dice.between(1, 2) : dice.oneOf(1, 4, 10, 10, 30, 30, 30, 200);
    }

    static List<Step> of(long seed) {
        return new Scenario(seed).generate();
    }

    private List<Step> generate() {
        steps.add(new Step.Reopen(timeline.now, memtableBytes));
        Table.Kind kind =
                !longSeries && dice.percent(12) ? Table.Kind.INDEX : dice.oneOf(Table.Kind.KEYED, Table.Kind.APPEND);
        create(Table.random(dice, timeline, kind));
        if (!longSeries && tables.get(0).time != null && dice.percent(25)) {
            create(tables.get(0).sibling(dice, timeline));
        }
        for (int query = 0; query < QUERIES; query++) {
            while (dice.percent(query == 0 ? 60 : 22)) {
                change();
            }
            steps.add(Queries.random(dice, tables, timeline));
        }
        return steps;
    }

    private void create(Table table) {
        tables.add(table);
        points.add(new Points(dice, table, timeline, seriesCount));
        steps.add(new Step.Define(table.createGroup(), ""));
        steps.add(new Step.Define(table.createMeasure(), table.createWrites() + "; " + table.resolveWrites()));
        steps.add(Iterables.getLast(points).runs(longSeries ? timeline.slots : pointsPerRun()));
        if (dice.percent(60)) {
            steps.add(new Step.Maintain("FLUSH"));
        }
    }

    private int pointsPerRun() {
        return Math.min(timeline.slots, Math.max(4, 600 / seriesCount));
    }

    private void change() {
        int choice = dice.between(0, 99);
        if (choice < 18) {
            steps.add(dice.pick(points).runs(pointsPerRun()));
        } else if (choice < 42) {
            steps.add(dice.pick(points).corrections());
        } else if (choice < 80) {
            steps.add(new Step.Maintain(choice < 64 ? "FLUSH" : "COMPACT"));
        } else if (choice < 90) {
            timeline.now += dice.percent(50) ? dice.below(timeline.span() / 8) : 0;
            steps.add(new Step.Reopen(timeline.now, memtableBytes));
        } else {
            alter(tables.get(0));
        }
        // Siblings are read by the same keys.
        if (tables.size() == 1 && tables.get(0).kind == Table.Kind.KEYED && growth.percent(12)) {
            steps.add(SchemaChanges.growEntity(growth, tables.get(0), timeline.now));
            steps.add(points.get(0).runs(pointsPerRun()));
        }
        if (deletes.percent(20)) {
            steps.add(Queries.delete(deletes, tables.get(0), timeline));
            // Some of these writes meet the points that were just deleted.
            steps.add(
                    deletes.percent(50)
                            ? points.get(0).corrections()
                            : points.get(0).runs(pointsPerRun()));
        }
        if (!longSeries && rarely.percent(6)) {
            dropAndCreateAgain(rarely.between(0, tables.size() - 1));
        } else if (!longSeries && !timeline.extreme && rarely.percent(10)) {
            copyWithin(rarely.pick(tables));
        } else if (tables.size() == 1 && rarely.percent(2)) {
            replaceByCopy(tables.get(0));
        } else if (rarely.percent(4)) {
            Table table = rarely.pick(tables);
            steps.add(table.shortenTtl(rarely.between(0, table.stages.size() - 1), timeline));
        } else if (rarely.percent(15)) {
            steps.addAll(SchemaChanges.random(rarely, rarely.pick(tables), tables.size() == 1));
        }
    }

    private void copyWithin(Table table) {
        // A query's rows have no order, so there is no telling which of two rivals is the last.
        boolean mayCollide = table.kind == Table.Kind.APPEND || table.refusesRivals();
        long width = mayCollide && rarely.percent(40) ? 3 * timeline.cadence : 1;
        long shift = timeline.cadence * rarely.between(1, 5) - rarely.oneOf(1, 1, 0);
        steps.add(table.shiftedCopy(timeline.anyTime(rarely), width, shift, table.someOmitted(rarely), timeline.now));
    }

    /** Beside another TIMESTAMP column only the name time makes a time, and one alone would be taken for it. */
    private void replaceByCopy(Table table) {
        long others = table.columns.stream()
                .filter(column -> column.type() == DataType.TIMESTAMP)
                .count();
        String time =
                table.time == null || rarely.percent(25) ? null : others == 0 ? rarely.oneOf("time", "ts") : "time";
        if (time != null || others != 1) {
            Table copy = table.copy(time);
            steps.add(table.replaceWith(copy, timeline.now));
            tables.set(0, copy);
            points.set(0, new Points(dice, copy, timeline, seriesCount));
        }
    }

    /** None of the old points may show under the same name, not after a flush or a reopening either. */
    private void dropAndCreateAgain(int index) {
        Table table = tables.get(index);
        if (rarely.percent(50)) {
            steps.add(new Step.Define("DROP MEASURE " + table.group + ".m", ""));
        } else {
            steps.add(new Step.Define("DROP GROUP " + table.group + " CASCADE", ""));
            steps.add(new Step.Define(table.createGroup(), ""));
            table.defaultStages = List.of();
        }
        steps.add(new Step.Define(
                table.createMeasure(), "DELETE FROM writes_" + table.group + "; " + table.resolveWrites()));
        table.written.clear();
        steps.add(points.get(index).runs(pointsPerRun()));
    }

    private void alter(Table table) {
        if (table.stages.size() > 1 && dice.percent(60)) {
            table.defaultStages = dice.percent(50) ? List.of("hot") : dice.some(table.stages, dice.between(1, 2));
            steps.add(new Step.Define(
                    "ALTER GROUP g SET (default_stages = '" + String.join(",", table.defaultStages) + "')", ""));
            return;
        }
        if (table.kind == Table.Kind.KEYED && dice.percent(30)) {
            table.keepsLast = !table.keepsLast;
            steps.add(new Step.Define(
                    "ALTER MEASURE g.m SET (on_duplicate = '" + (table.keepsLast ? "last" : "error") + "')", ""));
            return;
        }
        Attribute column = table.addRandomColumn(dice);
        steps.add(new Step.Define(
                "ALTER MEASURE g.m ADD " + column.declaration(),
                "ALTER TABLE writes_g ADD " + column.duckName() + " " + Literals.duckType(column.type()) + "; "
                        + table.resolveWrites()));
    }
}
