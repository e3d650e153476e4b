package dev.runfold.engine.collect;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import com.google.common.collect.HashMultiset;
import com.google.common.collect.Iterables;
import dev.runfold.collect.Series;
import dev.runfold.collect.WriteResult;
import dev.runfold.engine.Engine;
import dev.runfold.engine.TestDatabase;
import dev.runfold.engine.access.Session;
import dev.runfold.engine.catalog.Column;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.MeasureName;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Sends random lines whose tags and fields keep growing in number, and knows the points that they must leave. */
public final class RandomSender {
    private static final int MEASURES = 3;
    private static final List<String> VALUES = List.of("%d.5", "%di", "\"t%d\"");

    private final Random random;
    private final String group;
    private final long[] times;

    /** By measure, then by tags and time: the fields. */
    private final Map<String, Map<Point, Map<String, Object>>> points = new TreeMap<>();

    private int requests;

    private record Point(Map<String, String> tags, long time) {}

    /** Its points have these times. */
    public RandomSender(Random random, String group, long... times) {
        this.random = random;
        this.group = group;
        this.times = times;
    }

    /** The batches of the next request, which from now on count as stored. */
    public List<List<String>> next() {
        requests++;
        List<List<String>> batches = Stream.generate(() -> Stream.generate(this::line)
                        .limit(random.nextInt(random.nextInt(8) == 0 ? 300 : 12))
                        .toList())
                .limit(1 + random.nextInt(3))
                .toList();
        for (String line : Iterables.concat(batches)) {
            List<String> parts = Splitter.on(' ').splitToList(line);
            Series series = Lines.series(parts.get(0));
            points.computeIfAbsent(series.measure(), name -> new HashMap<>())
                    .computeIfAbsent(new Point(series.tags(), Long.parseLong(parts.get(2))), point -> new HashMap<>())
                    .putAll(Lines.fields(parts.get(1)));
        }
        return batches;
    }

    public void send(Engine engine, List<List<String>> batches) {
        assertThat(Lines.write(engine, group, Session.OWNER, batches))
                .isEqualTo(new WriteResult(Iterables.size(Iterables.concat(batches)), List.of()));
    }

    /** Deletes or drops some points, or renames their measure or a tag and back, or flushes or compacts. */
    public void change(Engine engine) {
        if (points.isEmpty()) {
            return;
        }
        String name = Iterables.get(points.keySet(), random.nextInt(points.size()));
        String measure = group + "." + name;
        List<String> tags = tagsOf(engine, name);
        String tag = tags.isEmpty() ? "time" : tags.get(random.nextInt(tags.size()));
        int dice = random.nextInt(20);
        if (dice == 0) {
            rows(engine, "DROP MEASURE " + measure);
            points.remove(name);
        } else if (dice < 6) {
            String value = tags.isEmpty() || random.nextBoolean() ? null : "v" + random.nextInt(3);
            rows(
                    engine,
                    "DELETE FROM " + measure + " WHERE " + tag
                            + (value == null ? " IS NOT NULL" : " = '" + value + "'"));
            points.get(name)
                    .keySet()
                    .removeIf(point -> tags.isEmpty()
                            || (value == null
                                    ? point.tags().containsKey(tag)
                                    : value.equals(point.tags().get(tag))));
        } else if (dice < 8 && !tags.isEmpty()) {
            rows(engine, "ALTER MEASURE " + measure + " RENAME COLUMN " + tag + " TO aside");
            rows(engine, "ALTER MEASURE " + measure + " RENAME TO aside");
            rows(engine, "ALTER MEASURE " + group + ".aside RENAME COLUMN aside TO " + tag);
            rows(engine, "ALTER MEASURE " + group + ".aside RENAME TO " + name);
        } else {
            rows(engine, dice < 14 ? "FLUSH" : "COMPACT");
        }
    }

    /** Compares every point, and the answers that rest on the series index and on routing. Returns the points. */
    public int check(Engine engine) {
        points.forEach((name, expected) -> {
            String from = " FROM " + group + "." + name;
            List<String> tags = tagsOf(engine, name);
            List<String> fields = Column.fields(measure(engine, name).columns()).stream()
                    .map(Column::name)
                    .toList();
            List<List<Object>> rows = new ArrayList<>();
            expected.forEach((point, values) -> rows.add(Stream.of(
                            Stream.of(point.time()),
                            tags.stream().map(point.tags()::get),
                            fields.stream().map(values::get))
                    .<Object>flatMap(some -> some)
                    .toList()));
            String columns = String.join(", ", Iterables.concat(List.of("time"), tags, fields));
            assertThat(HashMultiset.create(rows(engine, "SELECT " + columns + from)))
                    .as(name)
                    .isEqualTo(HashMultiset.create(rows));
            for (String tag : tags) {
                long values = expected.keySet().stream()
                        .map(point -> point.tags().get(tag))
                        .filter(Objects::nonNull)
                        .distinct()
                        .count();
                long lacking = expected.keySet().stream()
                        .filter(point -> !point.tags().containsKey(tag))
                        .count();
                assertThat(rows(
                                engine,
                                "SELECT COUNT(DISTINCT " + tag + "), COUNT(*) FILTER (WHERE " + tag + " IS NULL)"
                                        + from))
                        .as(name + "." + tag)
                        .containsExactly(List.of(values, lacking));
            }
            String all = tags.stream().map(tag -> " AND " + tag + " = 'v0'").collect(Collectors.joining());
            long pinned = expected.keySet().stream()
                    .filter(point -> Collections.frequency(point.tags().values(), "v0") == tags.size())
                    .count();
            assertThat(rows(engine, "SELECT COUNT(*)" + from + " WHERE TRUE" + all))
                    .as(name)
                    .containsExactly(List.of(pinned));
        });
        return points.values().stream().mapToInt(Map::size).sum();
    }

    private String line() {
        int known = Math.min(5, random.nextInt(1 + requests / 3 + 1));
        boolean pinned = random.nextInt(10) == 0;
        List<String> tags = new ArrayList<>();
        List<String> fields = new ArrayList<>();
        for (int nth = 0; nth < known; nth++) {
            if (pinned || random.nextInt(3) > 0) {
                tags.add(",t" + nth + "=v" + (pinned ? 0 : random.nextInt(3)));
            }
        }
        for (int nth = 0; nth <= known; nth++) {
            if (random.nextBoolean()) {
                fields.add("f" + nth + "=" + VALUES.get(nth % VALUES.size()).formatted(random.nextInt(100)));
            }
        }
        Collections.shuffle(tags, random);
        return "m" + random.nextInt(MEASURES) + String.join("", tags) + " " + String.join(",", fields) + " "
                + times[random.nextInt(times.length)];
    }

    private Measure measure(Engine engine, String name) {
        return engine.catalog().measures().get(new MeasureName(group, name));
    }

    private List<String> tagsOf(Engine engine, String name) {
        Measure measure = measure(engine, name);
        return measure.entity().stream().map(measure::columnName).toList();
    }

    private static List<List<Object>> rows(Engine engine, String sql) {
        return TestDatabase.read(engine.run(sql, Session.OWNER, List.of()));
    }
}
