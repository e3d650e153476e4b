package dev.runfold.engine.durability;

import static org.assertj.core.api.Assertions.assertThat;

import dev.runfold.engine.TestDatabase;
import dev.runfold.engine.access.Session;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.expr.Values;
import dev.runfold.engine.storage.Router;
import dev.runfold.engine.storage.WriteRequest;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;

/** Random work on a database, what the database said of each step, and so what it must hold. */
final class History {
    private static final int SHARED_TIMES = 6;
    private static final int FIRST_COLUMNS = 5;

    private final Random random;
    /** A group's shards or a measure's columns, by name. No name is used twice. */
    private Map<String, Integer> schema = new TreeMap<>(Map.of("public", 4));

    private final List<Map<String, Integer>> schemasInDoubt = new ArrayList<>();
    private final Map<String, List<Share>> shares = new HashMap<>();
    private long counter = SHARED_TIMES;

    /** One shard's rows of a write: time, series, value, text. The first has a time that no other write has. */
    private record Share(List<List<Object>> rows, boolean certain) {}

    History(Random random) {
        this.random = random;
    }

    /** Takes one step, and raises the database's error, if any, once it is recorded. */
    void step(TestDatabase db) {
        List<String> measures = names(true);
        int dice = random.nextInt(100);
        if (measures.isEmpty() || dice < 14) {
            changeSchema(db, measures);
        } else if (dice < 80) {
            write(db, pick(measures));
        } else {
            db.rows(dice < 92 ? "FLUSH" : "COMPACT");
        }
    }

    /** After a restart, a change with an unknown outcome has either happened or not, for good. */
    void checkSchema(TestDatabase db) {
        Map<String, Integer> found = new TreeMap<>();
        db.engine.catalog().groups().forEach((name, group) -> found.put(name, group.shards()));
        db.engine
                .catalog()
                .measures()
                .forEach((name, measure) -> found.put(
                        name.group() + "." + name.name(), measure.columns().size()));
        schemasInDoubt.add(schema);
        assertThat(schemasInDoubt).contains(found);
        schemasInDoubt.clear();
        schema = found;
    }

    /** With {@code restarted}, what is seen of writes with an unknown outcome has to stay so. Returns the points. */
    int checkPoints(TestDatabase db, boolean restarted) {
        int points = 0;
        for (String measure : names(true)) {
            List<List<Object>> rows = db.rows("SELECT time, k, v, s FROM " + measure);
            Set<List<Object>> found = new HashSet<>(rows);
            Map<List<Object>, List<Object>> expected = new HashMap<>();
            for (Share share : shares.getOrDefault(measure, List.of())) {
                if (share.certain() || found.contains(share.rows().get(0))) {
                    share.rows().forEach(row -> expected.put(row.subList(0, 2), row));
                }
            }
            if (rows.size() != expected.size() || !found.containsAll(expected.values())) {
                assertThat(rows).as(measure).containsExactlyInAnyOrderElementsOf(expected.values());
            }
            if (restarted) {
                shares.put(measure, new ArrayList<>(List.of(new Share(rows, true))));
            }
            points += rows.size();
        }
        return points;
    }

    private void write(TestDatabase db, String name) {
        String group = name.substring(0, name.indexOf('.'));
        Measure measure =
                db.engine.catalog().measures().get(new MeasureName(group, name.substring(group.length() + 1)));
        long id = counter++;
        Map<Integer, List<List<Object>>> byShard = new TreeMap<>();
        random.longs(0, 4 + id / 4).distinct().limit(1 + random.nextInt(4)).forEach(series -> {
            List<List<Object>> rows = List.of(
                    List.of(id, series, id, "x".repeat(random.nextInt(40))),
                    List.of((long) random.nextInt(SHARED_TIMES), series, id, "w" + id));
            int shard = new Router(WriteRequest.replacing(measure, batch(measure, rows)), schema.get(group))
                    .shards()
                    .iterator()
                    .next();
            byShard.computeIfAbsent(shard, none -> new ArrayList<>()).addAll(rows);
        });
        Consumer<Boolean> record = certain -> byShard.values()
                .forEach(rows ->
                        shares.computeIfAbsent(name, none -> new ArrayList<>()).add(new Share(rows, certain)));
        try {
            db.engine.write(
                    measure,
                    batch(
                            measure,
                            byShard.values().stream().flatMap(List::stream).toList()),
                    Session.OWNER);
        } catch (RunfoldException e) {
            if (e.code() == ErrorCode.OUTCOME_UNKNOWN) {
                record.accept(false);
            } else {
                assertThat(e).hasMessageEndingWith("nothing was stored");
            }
            throw e;
        }
        record.accept(true);
        schemasInDoubt.clear();
    }

    private void changeSchema(TestDatabase db, List<String> measures) {
        Map<String, Integer> next = new TreeMap<>(schema);
        String group = pick(names(false));
        int dice = measures.isEmpty() ? random.nextInt(2) : random.nextInt(6);
        String sql;
        if (dice == 0 && names(false).size() < 3) {
            String name = "g" + counter++;
            next.put(name, 1 + random.nextInt(2));
            sql = "CREATE GROUP " + name + " WITH (shards = " + next.get(name) + ")";
        } else if (dice <= 2 && measures.size() < 3) {
            String name = group + ".m" + counter++;
            next.put(name, FIRST_COLUMNS);
            sql = "CREATE MEASURE " + name + " (k INT TAG, v INT, s STRING, ENTITY (k))";
        } else if (dice == 3 && !group.equals("public")) {
            next.keySet().removeIf(name -> name.equals(group) || name.startsWith(group + "."));
            sql = "DROP GROUP " + group + " CASCADE";
        } else if (dice == 4) {
            String name = pick(measures);
            next.remove(name);
            sql = "DROP MEASURE " + name;
        } else {
            String name = pick(measures);
            next.merge(name, 1, Integer::sum);
            sql = "ALTER MEASURE " + name + " ADD c" + counter++ + " INT";
        }
        try {
            db.rows(sql);
        } catch (RunfoldException e) {
            if (e.code() == ErrorCode.OUTCOME_UNKNOWN) {
                schemasInDoubt.add(next);
            }
            throw e;
        }
        schema = next;
        schemasInDoubt.clear();
    }

    private static Batch batch(Measure measure, List<List<Object>> rows) {
        Batch batch = Batch.empty(measure.types(), Account.unlimited());
        for (List<Object> row : rows) {
            Values.append(batch.column(Measure.TIME), row.get(0));
            Values.append(batch.column(Measure.VERSION), 0L);
            for (int column = 2; column < measure.columns().size(); column++) {
                Values.append(batch.column(column), column < FIRST_COLUMNS ? row.get(column - 1) : row.get(2));
            }
        }
        batch.setRows(rows.size());
        return batch;
    }

    private List<String> names(boolean ofMeasures) {
        return schema.keySet().stream()
                .filter(name -> name.contains(".") == ofMeasures)
                .toList();
    }

    private String pick(List<String> names) {
        return names.get(random.nextInt(names.size()));
    }
}
