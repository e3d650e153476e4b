package dev.runfold.it.writes;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Throwables;
import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.collect.Multisets;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.error.RunfoldException;
import dev.runfold.it.writes.Model.Kind;
import dev.runfold.it.writes.Rows.Column;
import dev.runfold.it.writes.Target.IngestMode;
import dev.runfold.memory.DataType;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.ExecutionException;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.arrow.flight.FlightRuntimeException;

/** One seed's writes to one measure, each in a random way. After each, the measure holds what its {@link Model} does. */
final class RandomWrites {
    enum Way {
        EXECUTE,
        FLIGHT_SQL_EXECUTE,
        APPEND,
        INSERT_SELECT,
        CREATE_TABLE_AS,
        DO_PUT,
        INGEST_CREATE,
        INGEST_APPEND,
        INGEST_CREATE_APPEND,
        INGEST_REPLACE,
        JDBC_BATCH,
        BANYANDB,
        IMPORT
    }

    /** The groups that the caller creates, whose names say how many shards they have. */
    static final List<String> GROUPS = List.of("shards1", "shards3");

    private static final Set<Way> ONLY_CREATE = Set.of(Way.CREATE_TABLE_AS, Way.INGEST_CREATE);
    private static final Set<Way> NEVER_CREATE = Set.of(
            Way.EXECUTE, Way.FLIGHT_SQL_EXECUTE, Way.INSERT_SELECT, Way.INGEST_APPEND, Way.JDBC_BATCH, Way.BANYANDB);
    private static final int STEPS = 8;
    private static final Instant START = Instant.parse("2026-01-01T23:59:58Z");
    private static final Column ZONE = new Column("zone", DataType.STRING);
    private static final Column COUNT = new Column("n", DataType.INT);
    private static final Column LOAD = new Column("busy", DataType.FLOAT);
    /** ALTER MEASURE adds it. */
    private static final Column LATE = new Column("late", DataType.INT);

    private static final Column ORDER = new Column("place", DataType.INT);

    private final Target target;
    private final Random random;
    private final MeasureName name;
    /** Seeds take turns, so that a few of them reach every way. */
    private final Way firstWay;

    private final Model model = new Model();
    private final List<String> history = new ArrayList<>();
    private final Multiset<String> outcomes;

    /** Counts in {@code outcomes} each way's writes that were accepted and refused. */
    RandomWrites(Target target, long seed, Multiset<String> outcomes) {
        this.target = target;
        this.outcomes = outcomes;
        // Random's first values are alike for neighbouring seeds.
        random = new Random(new SplittableRandom(seed).nextLong());
        firstWay = Way.values()[Math.floorMod(seed, Way.values().length)];
        name = new MeasureName(pick(GROUPS), "m" + seed);
        history.add("-Dwrites.seed=" + seed + " -Dwrites.scenarios=1");
    }

    void run() throws Exception {
        Kind kind = pick(List.of(
                Kind.MISSING,
                Kind.MISSING,
                Kind.KEYED,
                Kind.KEYED,
                Kind.KEYED,
                Kind.KEYED_LAST,
                Kind.INDEX,
                Kind.APPEND));
        define(ONLY_CREATE.contains(firstWay) ? Kind.MISSING : kind);
        for (int step = 0; step < STEPS; step++) {
            Way way = step == 0 ? firstWay : way(step);
            boolean importDesigns = way == Way.IMPORT && model.kind() == Kind.MISSING;
            write(way, rows(way));
            if (importDesigns) {
                // The importer picks the kind and entity, which the model does not know.
                break;
            }
            maintain();
        }
        target.execute("DROP MEASURE IF EXISTS " + name);
    }

    /** Mostly a way that can succeed. A measure is replaced only late, or most would soon be in append mode. */
    private Way way(int step) {
        List<Way> ways = new ArrayList<>(List.of(Way.values()));
        if (random.nextInt(4) > 0) {
            ways.removeAll(model.kind() == Kind.MISSING ? NEVER_CREATE : ONLY_CREATE);
        }
        if (step < STEPS / 2 && model.kind() != Kind.MISSING) {
            ways.remove(Way.INGEST_REPLACE);
        }
        return pick(ways);
    }

    private void define(Kind kind) {
        String fields = kind == Kind.INDEX ? "n INT TAG" : "n INT, busy FLOAT";
        String settings = switch (kind) {
            case KEYED, MISSING -> "";
            case KEYED_LAST -> " WITH (on_duplicate = 'last')";
            case INDEX -> " WITH (index_mode = true)";
            case APPEND -> " WITH (append_mode = true)";
        };
        String shardBy = kind == Kind.APPEND && random.nextBoolean() ? ", SHARD BY (zone)" : "";
        List<Column> columns = new ArrayList<>(List.of(Model.TIME, Model.HOST, ZONE, COUNT));
        if (kind != Kind.INDEX) {
            columns.add(LOAD);
        }
        if (kind != Kind.MISSING) {
            execute("CREATE MEASURE " + name + " (host STRING TAG, zone STRING TAG, " + fields + ", ENTITY (host)"
                    + shardBy + ")" + settings);
            model.define(kind, columns);
        }
        if (kind != Kind.MISSING && kind != Kind.APPEND) {
            model.addColumn(Model.VERSION);
        }
    }

    private void maintain() throws IOException {
        int dice = random.nextInt(10);
        if (dice < 2) {
            execute((dice == 0 ? "FLUSH " : "COMPACT ") + name.group());
            check();
        } else if (dice == 2 && model.kind() != Kind.MISSING && !model.columns().contains(LATE)) {
            execute("ALTER MEASURE " + name + " ADD late INT" + (model.kind() == Kind.INDEX ? " TAG" : ""));
            model.addColumn(LATE);
        }
    }

    private void write(Way way, Rows rows) throws Exception {
        List<Rows> batches = split(rows);
        history.add(way + " of " + batches.stream().map(Rows::size).toList() + " rows (" + rows.names() + ") "
                + rows.slice(0, Math.min(rows.size(), 12)).sql());
        Kind kind = model.kind();
        boolean expected = predict(way, rows, batches);
        String refusal = null;
        try {
            long reported = send(way, rows, batches);
            assertThat(reported).as(story("the count")).isEqualTo(rows.size());
        } catch (RunfoldException | FlightRuntimeException | ExecutionException | SQLException | Target.Refused e) {
            refusal = Throwables.getStackTraceAsString(e);
            history.add("refused: " + Throwables.getRootCause(e).getMessage());
            assertThat(refusal).as(story("the refusal")).doesNotContain("a fault in Runfold", "outcome is unknown");
        }
        assertThat(refusal == null).as(story("whether it was accepted")).isEqualTo(expected);
        outcomes.add(way + (expected ? " accepted" : " refused"));
        outcomes.add("to " + kind + (expected ? " accepted" : " refused"));
        check();
    }

    /** Applies the write to the model. An upload keeps the batches before one that is refused. */
    private boolean predict(Way way, Rows rows, List<Rows> batches) {
        return switch (way) {
            case EXECUTE, FLIGHT_SQL_EXECUTE, INSERT_SELECT, JDBC_BATCH -> model.write(rows);
            case APPEND -> model.createOrAppend(rows);
            case CREATE_TABLE_AS, INGEST_CREATE -> model.create(rows);
            case DO_PUT, INGEST_CREATE_APPEND -> batches.stream().allMatch(model::createOrAppend);
            case INGEST_APPEND -> batches.stream().allMatch(model::append);
            case INGEST_REPLACE -> model.replace(rows);
            case BANYANDB -> model.writePoints(rows);
            case IMPORT -> model.create(rows) || model.load(rows);
        };
    }

    private long send(Way way, Rows rows, List<Rows> batches) throws Exception {
        String insert = "INSERT INTO " + name + " (" + rows.names() + ") ";
        return switch (way) {
            case EXECUTE -> target.execute(insert + "VALUES " + rows.sql());
            case FLIGHT_SQL_EXECUTE ->
                target.flightSql.execute(insert + "VALUES " + rows.sql()).getRecords();
            case APPEND -> target.append(name, rows);
            case INSERT_SELECT -> fromQuery(insert, rows);
            case CREATE_TABLE_AS -> fromQuery("CREATE TABLE " + name + " AS ", rows);
            case DO_PUT -> target.put(name, batches);
            case INGEST_CREATE -> target.ingest(name, IngestMode.CREATE, batches);
            case INGEST_APPEND -> target.ingest(name, IngestMode.APPEND, batches);
            case INGEST_CREATE_APPEND -> target.ingest(name, IngestMode.CREATE_APPEND, batches);
            case INGEST_REPLACE -> target.ingest(name, IngestMode.REPLACE, batches);
            case JDBC_BATCH -> target.insertBatch(name, rows);
            case BANYANDB ->
                target.writePoints(name, rows, model.kind() == Kind.INDEX ? Set.of() : Set.of(COUNT, LOAD, LATE));
            case IMPORT -> {
                // In CSV a row of nulls is a blank line, which the importer passes over.
                boolean csv =
                        rows.values().stream().allMatch(row -> row.stream().anyMatch(Objects::nonNull))
                                && random.nextBoolean();
                target.importText(name, csv ? rows.csv() : rows.jsonLines());
                yield rows.size();
            }
        };
    }

    /** Runs a statement that ends in a query of the rows, in their order. */
    private long fromQuery(String start, Rows rows) {
        List<Column> columns = new ArrayList<>();
        for (Column column : rows.columns()) {
            columns.add(new Column("c" + columns.size(), column.type()));
        }
        String items = IntStream.range(0, columns.size())
                .mapToObj(at -> "c" + at + " AS " + rows.columns().get(at).name())
                .collect(joining(", "));
        columns.add(ORDER);
        List<List<Object>> values = IntStream.range(0, rows.size())
                .mapToObj(row -> Stream.concat(rows.values().get(row).stream(), Stream.of((long) row))
                        .toList())
                .toList();
        MeasureName source = new MeasureName(name.group(), "source");
        target.append(source, new Rows(columns, values));
        try {
            return target.execute(start + "SELECT " + items + " FROM " + source + " ORDER BY place");
        } finally {
            target.execute("DROP MEASURE " + source);
        }
    }

    private void check() throws IOException {
        assertThat(target.engine.catalog().measures().containsKey(name))
                .as(story("whether the measure exists"))
                .isEqualTo(model.kind() != Kind.MISSING);
        if (model.kind() == Kind.MISSING) {
            return;
        }
        Multiset<List<Object>> expected = HashMultiset.create();
        model.rows()
                .forEach(row -> expected.add(row.stream()
                        .map(value -> value instanceof Instant time ? (Object) Rows.nanos(time) : value)
                        .toList()));
        String columns = new Rows(model.columns(), List.of()).names();
        Multiset<List<Object>> stored = HashMultiset.create(target.query("SELECT " + columns + " FROM " + name));
        assertThat(Map.of(
                        "lost",
                        Multisets.difference(expected, stored),
                        "extra",
                        Multisets.difference(stored, expected)))
                .as(story("the rows (" + columns + ")"))
                .allSatisfy((what, rows) -> assertThat(rows).as(what).isEmpty());
        assertThat(target.query("SELECT COUNT(*) FROM " + name))
                .as(story("COUNT(*)"))
                .containsExactly(List.of((long) expected.size()));
    }

    /** Few keys and few values, so that rows meet each other and stored points, as equals and as rivals. */
    private Rows rows(Way way) {
        List<Column> columns = columns(way);
        boolean large = random.nextInt(25) == 0;
        int count = 1 + random.nextInt(large ? 6000 : 7);
        int seconds = large ? 20 * count : 3;
        boolean keyFixesValues = large || random.nextBoolean();
        int salt = random.nextInt(3);
        List<List<Object>> values = new ArrayList<>();
        for (int row = 0; row < count; row++) {
            int second = random.nextInt(seconds);
            int host = columns.contains(Model.HOST) ? random.nextInt(4) : 0;
            Random source = keyFixesValues
                    ? new Random(new SplittableRandom(Objects.hash(second, host, salt)).nextLong())
                    : random;
            values.add(columns.stream()
                    .map(column -> value(column, second, host, source))
                    .toList());
        }
        if (large && random.nextBoolean()) {
            // A likely rival of the first row, batches away from it.
            List<Object> rival = new ArrayList<>(values.get(0));
            if (columns.contains(COUNT)) {
                rival.set(columns.indexOf(COUNT), 99L);
            }
            values.add(rival);
        }
        return new Rows(columns, values);
    }

    private List<Column> columns(Way way) {
        boolean designs = model.kind() == Kind.MISSING || way == Way.INGEST_REPLACE;
        List<Column> columns =
                new ArrayList<>(designs ? List.of(Model.TIME, Model.HOST, ZONE, COUNT, LOAD) : model.columns());
        columns.removeIf(column -> random.nextInt(100) < omitPercent(column, designs));
        if (columns.isEmpty()) {
            columns.add(designs ? COUNT : model.columns().get(0));
        }
        Collections.shuffle(columns, random);
        return columns;
    }

    private int omitPercent(Column column, boolean designs) {
        if (column.equals(Model.TIME)) {
            return designs ? 20 : 2;
        } else if (column.equals(Model.HOST)) {
            return 5;
        }
        return column.equals(Model.VERSION) ? 80 : 30;
    }

    private static Object value(Column column, int second, int host, Random source) {
        if (column.equals(Model.TIME)) {
            return START.plusSeconds(second);
        } else if (column.equals(Model.HOST)) {
            return host == 0 ? null : "host" + host;
        }
        int choice = source.nextInt(3);
        if (column.equals(Model.VERSION)) {
            return (long) choice;
        } else if (choice == 0) {
            return null;
        }
        return switch (column.type().kind()) {
            case STRING -> "zone" + choice;
            case FLOAT -> choice + 0.5;
            default -> (long) choice + 1;
        };
    }

    private List<Rows> split(Rows rows) {
        List<Rows> batches = new ArrayList<>();
        for (int from = 0, to; from < rows.size(); from = to) {
            to = Math.min(rows.size(), from + 1 + random.nextInt(rows.size()));
            batches.add(rows.slice(from, to));
        }
        return batches;
    }

    private void execute(String sql) {
        history.add(sql);
        target.execute(sql);
    }

    private Supplier<String> story(String subject) {
        return () -> subject + " after\n" + String.join("\n", history) + "\n";
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
