package dev.runfold.engine.durability;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Lists;
import dev.runfold.engine.Load;
import dev.runfold.engine.ResultReader;
import dev.runfold.engine.TestDatabase;
import dev.runfold.engine.access.Session;
import dev.runfold.engine.catalog.Column;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.catalog.OnDuplicate;
import dev.runfold.engine.storage.codec.StableHash;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.Account;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.arrow.vector.VectorSchemaRoot;

/** Random work on a database, what the database said of each step, and so what it must hold. */
final class History {
    private static final int SHARED_TIMES = 6;
    private static final int FIRST_COLUMNS = 5;

    /** What a measure's number in the schema gains each time that its column s is dropped or renamed. */
    private static final int TEXT_LEAVES = 1000;

    private static final List<String> NAMES = List.of("time", "k", "v", "s");
    private static final List<DataType> TYPES =
            List.of(DataType.TIMESTAMP, DataType.INT, DataType.INT, DataType.STRING);

    private final Random random;
    /** A group's shards or a measure's columns and {@link #TEXT_LEAVES}, by name. Only a load uses a name twice. Those with "append" are in that mode. */
    private Map<String, Integer> schema = new TreeMap<>(Map.of("public", 4));

    private final List<Map<String, Integer>> schemasInDoubt = new ArrayList<>();
    private final Map<String, List<Share>> shares = new HashMap<>();
    private long counter = SHARED_TIMES;

    /**
     * Rows that are stored together or not at all: one shard's of a write, or all of a load. Each has a time, a series,
     * a value and, unless it leaves that out, a text. The first has a time that no other write has.
     * A delete has a share in each shard too, of the rows that it removes.
     */
    private record Share(List<List<Object>> rows, boolean certain, Effect effect) {
        /** Whether it has happened, going by the times and series that are there. */
        boolean shows(Set<List<Object>> found) {
            return certain || found.contains(rows.get(0).subList(0, 2)) != (effect == Effect.DELETES);
        }
    }

    private enum Effect {
        ADDS,
        REPLACES,
        DELETES
    }

    History(Random random) {
        this.random = random;
    }

    /** Takes one step, and raises the database's error, if any, once it is recorded. */
    void step(TestDatabase db) {
        List<String> measures = names(true);
        int dice = random.nextInt(100);
        if (measures.isEmpty() || dice < 14) {
            changeSchema(db, measures);
        } else if (dice < 28) {
            load(db, pick(measures));
        } else if (dice < 72) {
            write(db, pick(measures));
        } else if (dice < 82) {
            delete(db, pick(measures));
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
                        name.group() + "." + name.name(), measure.columns().size() + TEXT_LEAVES * leftTexts(measure)));
        schemasInDoubt.add(schema);
        assertThat(schemasInDoubt).contains(found);
        schemasInDoubt.clear();
        schema = found;
    }

    /** With {@code restarted}, what is seen of writes with an unknown outcome has to stay so. Returns the points. */
    int checkPoints(TestDatabase db, boolean restarted) {
        int points = 0;
        for (String measure : names(true)) {
            int text = textPosition(db.engine.catalog().measures().get(nameOf(measure)));
            List<List<Object>> rows = db.rows("SELECT time, k, v, " + (text < 0 ? "NULL" : "s") + " FROM " + measure);
            Set<List<Object>> found =
                    rows.stream().map(row -> row.subList(0, 2)).collect(Collectors.toSet());
            Map<Object, List<Object>> expected = points(measure, found);
            // A text starts with the position that it was written to, and is gone once s is another column.
            expected.values()
                    .forEach(row -> row.set(3, String.valueOf(row.get(3)).startsWith(text + ":") ? row.get(3) : null));
            if (!HashMultiset.create(rows).equals(HashMultiset.create(expected.values()))) {
                assertThat(rows).as(measure).containsExactlyInAnyOrderElementsOf(expected.values());
            }
            if (restarted) {
                shares.put(measure, new ArrayList<>(List.of(new Share(rows, true, Effect.ADDS))));
            }
            points += rows.size();
        }
        return points;
    }

    private Map<Object, List<Object>> points(String measure, Set<List<Object>> found) {
        Map<Object, List<Object>> points = new HashMap<>();
        shares.getOrDefault(measure, List.of()).stream()
                .filter(share -> share.shows(found))
                .forEach(share -> apply(share, measure.contains("append"), points));
        return points;
    }

    private static void apply(Share share, boolean appends, Map<Object, List<Object>> points) {
        if (share.effect() == Effect.DELETES) {
            points.values().removeIf(row -> share.rows().contains(row.subList(0, 3)));
            return;
        } else if (share.effect() == Effect.REPLACES) {
            points.clear();
        }
        for (List<Object> row : share.rows()) {
            Object key = appends ? new Object() : row.subList(0, 2);
            List<Object> whole = new ArrayList<>(row);
            if (row.size() < NAMES.size()) {
                whole.add(points.containsKey(key) ? points.get(key).get(3) : null);
            }
            points.put(key, whole);
        }
    }

    private void write(TestDatabase db, String name) {
        Measure measure = db.engine.catalog().measures().get(nameOf(name));
        List<List<Object>> rows = newRows(measure, random.nextInt(4) == 0 ? 3 : 4);
        Collection<List<List<Object>>> byShard = byShard(name, rows);
        record(
                () -> withBatch(db, rows, root -> db.engine.append(measure.name(), root, null, Session.OWNER, 1)),
                certain -> byShard.forEach(own -> add(name, new Share(own, certain, Effect.ADDS))));
    }

    /** Deletes series, whose ids later ones then take, or times, or values, or all. */
    private void delete(TestDatabase db, String name) {
        // A write whose outcome is unknown is told by a row, which has to stay.
        if (!shares.getOrDefault(name, List.of()).stream().allMatch(Share::certain)) {
            return;
        }
        // Few measures would otherwise have rows to delete, and rows to leave beside them.
        write(db, name);
        write(db, name);
        int column = random.nextInt(3);
        long divisor = random.nextInt(10) == 0 ? 1 : 2;
        long remainder = random.nextLong(divisor);
        long before = counter - 1;
        List<List<Object>> rows = points(name, Set.of()).values().stream()
                .map(row -> List.copyOf(row.subList(0, 3)))
                .filter(row -> (column == 0 && divisor > 1)
                        ? (Long) row.get(0) < before
                        : (Long) row.get(column) % divisor == remainder)
                .sorted(Comparator.comparing(row -> -(Long) row.get(0)))
                .toList();
        Collection<List<List<Object>>> byShard = byShard(name, rows);
        if (byShard.stream().anyMatch(own -> (Long) own.get(0).get(0) < SHARED_TIMES)) {
            return;
        }
        String sql = divisor == 1
                ? "TRUNCATE " + name
                : "DELETE FROM " + name + " WHERE "
                        + (column == 0
                                ? "time < '" + Instant.EPOCH.plusNanos(before) + "'"
                                : NAMES.get(column) + " % " + divisor + " = " + remainder);
        try (ResultReader result = db.engine.run(sql, Session.OWNER, List.of())) {
            assertThat(result.rowsWritten()).as(sql).isEqualTo(rows.size());
            add(name, new Share(rows, true, Effect.DELETES));
        } catch (RunfoldException e) {
            if (e.code() == ErrorCode.OUTCOME_UNKNOWN) {
                byShard.forEach(own -> add(name, new Share(own, false, Effect.DELETES)));
            } else {
                assertThat(e).hasMessageEndingWith("nothing was deleted");
            }
            throw e;
        }
    }

    private Collection<List<List<Object>>> byShard(String name, List<List<Object>> rows) {
        int shards = schema.get(nameOf(name).group());
        return rows.stream()
                .collect(Collectors.groupingBy(row -> {
                    try (Account account = Account.unlimited()) {
                        ColumnVector key = new ColumnVector(DataType.INT, account);
                        key.append((Long) row.get(1));
                        return StableHash.shard(new ColumnVector[] {key}, 1, 0, shards);
                    }
                }))
                .values();
    }

    /** Loads a few batches into the measure, into one that replaces it, or into a new one. Some loads are given up. */
    private void load(TestDatabase db, String existing) {
        Measure like = db.engine.catalog().measures().get(nameOf(existing));
        boolean creates = random.nextInt(3) == 0;
        String name = creates && names(true).size() < 4 && random.nextBoolean() ? existing + "_" + counter++ : existing;
        Measure definition = new Measure(
                0,
                nameOf(name),
                List.of(
                        Column.TIME,
                        like.columns().get(Measure.VERSION),
                        Column.tag("k", DataType.INT),
                        Column.field("v", DataType.INT),
                        Column.field("s", DataType.STRING)),
                like.entity(),
                List.of(),
                0,
                like.kind());
        Load.Options options = new Load.Options(creates ? definition : null, name.equals(existing), OnDuplicate.LAST);
        int columns = 3 + random.nextInt(2);
        List<List<List<Object>>> batches = Stream.generate(() -> newRows(creates ? definition : like, columns))
                .limit(1 + random.nextInt(3))
                .toList();
        boolean commits = random.nextInt(8) > 0;
        Map<String, Integer> next = new TreeMap<>(schema);
        next.put(name, creates ? FIRST_COLUMNS : schema.get(name));
        Load load = db.engine.load(nameOf(name), options, Session.OWNER);
        try (load) {
            for (List<List<Object>> batch : batches) {
                record(
                        () -> withBatch(db, batch, root -> load.add(root, null)),
                        certain -> assertThat(certain).isTrue());
                if (random.nextInt(4) == 0) {
                    db.rows("COMPACT");
                }
            }
            if (commits) {
                record(load::commit, certain -> {
                    add(
                            name,
                            new Share(
                                    batches.stream().flatMap(List::stream).toList(),
                                    certain,
                                    creates ? Effect.REPLACES : Effect.ADDS));
                    if (certain) {
                        schema = next;
                    } else {
                        schemasInDoubt.add(next);
                    }
                });
            }
        }
    }

    /** Runs a write, and tells {@code stored} whether it is certain, unless it has certainly failed. */
    private void record(Runnable write, Consumer<Boolean> stored) {
        try {
            write.run();
        } catch (RunfoldException e) {
            if (e.code() == ErrorCode.OUTCOME_UNKNOWN) {
                stored.accept(false);
            } else {
                assertThat(e).hasMessageEndingWith("nothing was stored");
            }
            throw e;
        }
        stored.accept(true);
        schemasInDoubt.clear();
    }

    private void add(String measure, Share share) {
        shares.computeIfAbsent(measure, none -> new ArrayList<>()).add(share);
    }

    private static int textPosition(Measure measure) {
        return Lists.transform(measure.columns(), Column::name).indexOf("s");
    }

    private static int leftTexts(Measure measure) {
        return Collections.frequency(measure.types(), DataType.STRING) - (textPosition(measure) < 0 ? 0 : 1);
    }

    /** For each of a few series, a row at a time of its own and one at a time that many writes have. */
    private List<List<Object>> newRows(Measure measure, int columns) {
        int text = textPosition(measure);
        long id = counter++;
        return random.longs(0, 4 + id / 4)
                .distinct()
                .limit(1 + random.nextInt(4))
                .boxed()
                .flatMap(series -> Stream.of(
                        List.<Object>of(id, series, id, text + ":" + "x".repeat(random.nextInt(40))),
                        List.<Object>of((long) random.nextInt(SHARED_TIMES), series, id, text + ":w" + id)))
                .map(row -> row.subList(0, text < 0 ? 3 : columns))
                .toList();
    }

    private static void withBatch(TestDatabase db, List<List<Object>> rows, Consumer<VectorSchemaRoot> use) {
        int columns = rows.get(0).size();
        db.withBatch(NAMES.subList(0, columns), TYPES.subList(0, columns), rows, use);
    }

    private static MeasureName nameOf(String name) {
        return new MeasureName(name.substring(0, name.indexOf('.')), name.substring(name.indexOf('.') + 1));
    }

    private void changeSchema(TestDatabase db, List<String> measures) {
        Map<String, Integer> next = new TreeMap<>(schema);
        String group = pick(names(false));
        int dice = measures.isEmpty() ? random.nextInt(2) : random.nextInt(10);
        String sql;
        if (dice == 0 && names(false).size() < 3) {
            String name = "g" + counter++;
            next.put(name, 1 + random.nextInt(2));
            sql = "CREATE GROUP " + name + " WITH (shards = " + next.get(name) + ")";
        } else if (dice <= 2 && measures.size() < 3) {
            boolean appends = random.nextInt(3) == 0;
            String name = group + (appends ? ".append" : ".m") + counter++;
            next.put(name, FIRST_COLUMNS);
            sql = "CREATE MEASURE " + name + " (k INT TAG, v INT, s STRING, ENTITY (k)) WITH (append_mode = " + appends
                    + ")";
        } else if (dice == 3 && !group.equals("public")) {
            next.keySet().removeIf(name -> name.equals(group) || name.startsWith(group + "."));
            sql = "DROP GROUP " + group + " CASCADE";
        } else if (dice == 4) {
            String name = pick(measures);
            next.remove(name);
            sql = "DROP MEASURE " + name;
        } else if (dice == 6) {
            String name = pick(measures);
            String renamed = name + "_" + counter++;
            next.put(renamed, next.remove(name));
            shares.put(renamed, shares.computeIfAbsent(name, none -> new ArrayList<>()));
            sql = "ALTER MEASURE " + name + " RENAME TO " + renamed;
        } else if (dice > 6) {
            String name = pick(measures);
            boolean hasText = textPosition(db.engine.catalog().measures().get(nameOf(name))) >= 0;
            next.merge(name, hasText ? TEXT_LEAVES : 1, Integer::sum);
            sql = "ALTER MEASURE " + name
                    + (!hasText ? " ADD s STRING" : dice == 7 ? " RENAME s TO s" + counter++ : " DROP s");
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

    private List<String> names(boolean ofMeasures) {
        return schema.keySet().stream()
                .filter(name -> name.contains(".") == ofMeasures)
                .toList();
    }

    private String pick(List<String> names) {
        return names.get(random.nextInt(names.size()));
    }
}
