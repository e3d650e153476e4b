package dev.runfold.engine.differential;

import com.google.common.collect.Iterables;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** Makes the writes to one table. */
final class Points {
    /** How a column's values go on within a run of points. Each favours another encoding or shortcut. */
    private enum Shape {
        OF_SERIES,
        RUNS,
        SAMPLES,
        FRESH,
        COUNTER
    }

    private final Dice dice;
    private final Table table;
    private final Timeline timeline;
    private final List<Map<Attribute, Object>> series = new ArrayList<>();
    private final Map<Attribute, Shape> shapes = new HashMap<>();
    private final List<Map.Entry<Integer, Long>> history = new ArrayList<>();
    private final int versionPercent;

    Points(Dice dice, Table table, Timeline timeline, int seriesCount) {
        this.dice = dice;
        this.table = table;
        this.timeline = timeline;
        this.versionPercent = table.kind == Table.Kind.APPEND ? 0 : dice.oneOf(0, 20, 100);
        Stream.generate(() -> new HashMap<Attribute, Object>())
                .limit(seriesCount)
                .forEach(series::add);
    }

    /** A run of points for most series, somewhere in the timeline, so often late and often over earlier ones. */
    Step.Write runs(int mostPoints) {
        List<List<Object>> rows = new ArrayList<>();
        for (int index = 0; index < series.size(); index++) {
            if (index == 0 || dice.percent(70)) {
                addRun(index, mostPoints > 1_000 && index == 0 ? mostPoints : dice.between(1, mostPoints), rows);
            }
        }
        return write(dice.percent(25) ? dice.some(rows, rows.size()) : rows);
    }

    /** A few points, most of which replace earlier ones. */
    Step.Write corrections() {
        List<List<Object>> rows = new ArrayList<>();
        for (int count = dice.between(1, 12); count > 0; count--) {
            Map.Entry<Integer, Long> point = !history.isEmpty() && dice.percent(70)
                    ? dice.pick(history)
                    : Map.entry(dice.between(0, series.size() - 1), strayTime());
            for (int copies = dice.oneOf(1, 1, 2); copies > 0; copies--) {
                addPoint(point.getKey(), point.getValue(), null, rows);
            }
        }
        return write(rows);
    }

    private void addRun(int index, int points, List<List<Object>> rows) {
        int first = dice.between(0, Math.max(0, timeline.slots - points));
        int gapPercent = dice.oneOf(0, 0, 2, 40);
        int strayPercent = dice.oneOf(0, 0, 2, 100);
        int rowsPerTime = table.kind == Table.Kind.APPEND ? dice.oneOf(1, 2, 3, points / 2 + 1, points) : 1;
        List<Object> previous = null;
        for (int slot = first; slot < first + points; slot++) {
            if (!dice.percent(gapPercent)) {
                addPoint(
                        index,
                        timeline.slot(slot - (slot - first) % rowsPerTime)
                                + (dice.percent(strayPercent) ? dice.below(timeline.cadence) : 0),
                        previous,
                        rows);
                previous = Iterables.getLast(rows, null);
            }
        }
    }

    private long strayTime() {
        return timeline.extreme && dice.percent(50)
                ? dice.oneOf(
                        Long.MAX_VALUE,
                        Long.MAX_VALUE - 1,
                        Long.MIN_VALUE,
                        dice.anyLong(),
                        dice.anyLong(),
                        dice.anyLong())
                : timeline.anyTime(dice);
    }

    private void addPoint(int index, long time, List<Object> previous, List<List<Object>> rows) {
        if (time < table.oldestLive(timeline.now)) {
            return;
        }
        List<Object> row = new ArrayList<>();
        row.add(time);
        row.add(dice.percent(versionPercent) ? dice.oneOf(0L, 1L, 1L, 2L, 3L, Long.MAX_VALUE) : null);
        for (Attribute column : table.columns) {
            row.add(value(column, series.get(index), previous == null ? null : previous.get(row.size())));
        }
        rows.add(row);
        table.written.add(row);
        history.add(Map.entry(index, time));
        timeline.written.add(time);
    }

    private Object value(Attribute column, Map<Attribute, Object> ofSeries, Object previous) {
        Shape shape = shapes.computeIfAbsent(column, this::shapeOf);
        if (shape == Shape.OF_SERIES) {
            if (!ofSeries.containsKey(column)) {
                ofSeries.put(column, column.value(dice));
            }
            return ofSeries.get(column);
        }
        if (previous == null || shape == Shape.SAMPLES) {
            return column.value(dice);
        }
        if (shape == Shape.RUNS) {
            return dice.percent(97) ? previous : column.value(dice);
        }
        if (dice.percent(column.nullPercent())) {
            return null;
        }
        return shape == Shape.COUNTER && previous instanceof Long count
                ? count + dice.between(0, 3)
                : Attribute.sample(dice, column.type(), column.wild());
    }

    private Shape shapeOf(Attribute column) {
        if (table.seriesTags().contains(column)) {
            return Shape.OF_SERIES;
        }
        return column.isTag() ? dice.oneOf(Shape.OF_SERIES, Shape.RUNS, Shape.SAMPLES) : dice.oneOf(Shape.values());
    }

    private Step.Write write(List<List<Object>> all) {
        // The first write is whole, so that queries have values to find.
        boolean first = table.written.size() == all.size();
        List<Attribute> omitted = first ? List.of() : table.someOmitted(dice);
        omitted.forEach(column -> all.forEach(row -> row.set(position(column), null)));
        List<List<Object>> rows =
                table.refusesRivals() && (first || dice.percent(all.size() < 40 ? 60 : 90)) ? withoutRivals(all) : all;
        for (int equal = rows.isEmpty() ? 0 : dice.oneOf(0, 0, 1, 3); equal > 0; equal--) {
            rows.add(new ArrayList<>(dice.pick(rows)));
        }
        Step.Write.Route route =
                rows.size() < 40 && dice.percent(40) ? Step.Write.Route.INSERT : Step.Write.Route.APPEND;
        if (!rows.isEmpty()
                && rows.size() < 40
                && table.oldestLive(timeline.now) != Long.MIN_VALUE
                && dice.percent(10)) {
            dice.pick(rows).set(0, table.oldestLive(timeline.now) - 1);
            route = Step.Write.Route.REFUSED;
        }
        List<Step.Write.Given> given = new ArrayList<>();
        if (table.time != null) {
            given.add(new Step.Write.Given(table.time, DataType.TIMESTAMP, 0));
        }
        if (versionPercent > 0) {
            given.add(new Step.Write.Given("_version", DataType.INT, 1));
        }
        table.columns.stream()
                .filter(column -> !omitted.contains(column))
                .forEach(column -> given.add(new Step.Write.Given(column.path(), column.type(), position(column))));
        return new Step.Write(given, rows, route, table.rules(omitted));
    }

    /** The first row of each series, time and version. */
    private List<List<Object>> withoutRivals(List<List<Object>> rows) {
        Map<List<Object>, List<Object>> first = new LinkedHashMap<>();
        for (List<Object> row : rows) {
            List<Object> point = new ArrayList<>(List.of(row.get(0), Objects.requireNonNullElse(row.get(1), 0L)));
            table.seriesTags().forEach(tag -> point.add(row.get(position(tag))));
            first.putIfAbsent(point, row);
        }
        return new ArrayList<>(first.values());
    }

    private int position(Attribute column) {
        return 2 + table.columns.indexOf(column);
    }
}
