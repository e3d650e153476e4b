package dev.runfold.engine.differential;

import static dev.runfold.engine.differential.Literals.join;
import static dev.runfold.memory.DataType.BINARY;
import static dev.runfold.memory.DataType.BOOL;
import static dev.runfold.memory.DataType.FLOAT;
import static dev.runfold.memory.DataType.INT;
import static dev.runfold.memory.DataType.INT_ARRAY;
import static dev.runfold.memory.DataType.STRING;
import static dev.runfold.memory.DataType.STRING_ARRAY;
import static dev.runfold.memory.DataType.TIMESTAMP;

import com.google.common.collect.Iterables;
import dev.runfold.engine.expr.Expr;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A random group with its measure {@code m}, and the data model's rules for it in DuckDB's SQL. */
final class Table {
    private static final List<String> STAGE_NAMES = List.of("hot", "warm", "cold");

    enum Kind {
        KEYED,
        APPEND,
        INDEX
    }

    final String group;
    final List<Attribute> columns = new ArrayList<>();
    final List<Attribute> entity = new ArrayList<>();
    final List<Attribute> shardingKey = new ArrayList<>();
    final Kind kind;
    /** The name of the time, or null for a plain table. */
    final String time;

    final long interval;
    final List<String> stages;
    /** The rows written so far, as in {@link Step.Write}. */
    final List<List<Object>> written = new ArrayList<>();

    List<String> defaultStages = List.of();
    /** Whether a keyed measure has {@code on_duplicate = 'last'}. */
    boolean keepsLast;

    /** How many columns are declared before the time; with -1 it is CREATE MEASURE that makes the measure. */
    private final int timePlace;

    private final int shards;
    private final long segment;
    /** One for each stage, except that a last stage which keeps data for ever has none. */
    private final List<Long> ttls = new ArrayList<>();

    private Table(String group, Kind kind, String time, Dice dice, Timeline timeline) {
        this.group = group;
        this.kind = kind;
        this.time = time;
        keepsLast = dice.percent(50);
        timePlace = "time".equals(time) && dice.percent(80) ? -1 : dice.between(0, 2);
        interval = time != null && dice.percent(60) ? timeline.cadence : 0;
        shards = dice.between(1, 5);
        segment = Math.max(Timeline.SECOND, timeline.span() / dice.oneOf(1, 3, 20) * dice.oneOf(1, 1, 50));
        stages = STAGE_NAMES.subList(0, dice.oneOf(1, 1, 1, 1, 2, 3));
        for (int stage = dice.percent(65) ? 1 : 0; stage < stages.size(); stage++) {
            ttls.add(timeline.span() / 10 * dice.between(4, 10) / stages.size());
        }
    }

    /** A table with no columns yet, in the group of another. */
    private Table(Table other, String time) {
        group = other.group;
        kind = Kind.APPEND;
        this.time = time;
        timePlace = 0;
        interval = 0;
        shards = other.shards;
        segment = other.segment;
        stages = other.stages;
        defaultStages = other.defaultStages;
        ttls.addAll(other.ttls);
    }

    static Table random(Dice dice, Timeline timeline, Kind kind) {
        boolean indexMode = kind == Kind.INDEX;
        String time = kind == Kind.APPEND
                ? dice.oneOf("time", "time", "time", "ts", "ts", null)
                : dice.percent(10) ? "ts" : "time";
        Table table = new Table("g", kind, time, dice, timeline);
        for (int tag = dice.oneOf(0, 1, 1, 1, 2, 2, 2, 2, 3, 3); tag > 0; tag--) {
            table.entity.add(table.add(Attribute.random(
                    dice,
                    "default",
                    "e" + tag,
                    dice.oneOf(STRING, STRING, STRING, INT, INT, BOOL, BINARY, TIMESTAMP))));
        }
        if (dice.percent(50)) {
            table.shardingKey.addAll(dice.some(table.entity, dice.between(1, 2)));
        }
        if (!indexMode && dice.percent(kind == Kind.APPEND ? 50 : 25)) {
            table.shardingKey.add(table.add(Attribute.random(dice, "default", "s", dice.oneOf(STRING, INT))));
        }
        table.add(Attribute.random(dice, "default", "label", STRING));
        table.add(Attribute.random(dice, indexMode ? "default" : null, "n", INT));
        if (!indexMode) {
            table.add(Attribute.random(dice, null, "x", FLOAT));
        }
        if (dice.percent(30)) {
            table.add(Attribute.random(dice, "f1", "shared", STRING));
            table.add(Attribute.random(dice, "f2", "shared", dice.oneOf(STRING, INT)));
        }
        for (int more = dice.between(0, 4); more > 0; more--) {
            table.addRandomColumn(dice);
        }
        return table;
    }

    /** The same measure in another group, where a column may be missing, a STRING tag an INT, and the kind another. */
    Table sibling(Dice dice, Timeline timeline) {
        Table sibling = new Table(
                "h",
                kind != Kind.INDEX && dice.percent(25) ? dice.oneOf(Kind.KEYED, Kind.APPEND) : kind,
                time,
                dice,
                timeline);
        sibling.entity.addAll(entity);
        sibling.shardingKey.addAll(shardingKey);
        for (Attribute column : columns) {
            if (column.name().equals("label") && column.options().equals(" TAG") && dice.percent(50)) {
                sibling.add(Attribute.random(dice, "default", "label", INT));
            } else if (keyTags().contains(column) || dice.percent(85)) {
                sibling.add(column);
            }
        }
        return sibling;
    }

    /** What CREATE TABLE AS makes of all the columns, with the time under this name or, if that is null, without it. */
    Table copy(String timeName) {
        Table copy = new Table(this, timeName);
        for (Attribute column : columns) {
            boolean tag = column.type() == STRING
                    || column.type() == TIMESTAMP
                    || column.type().isArray();
            copy.add(new Attribute(
                    tag ? "default" : null,
                    column.path().replace('.', '_'),
                    column.type(),
                    tag ? " TAG" : "",
                    column.wild(),
                    column.nullPercent(),
                    column.samples()));
        }
        copy.written.addAll(written);
        return copy;
    }

    /** Puts a {@link #copy} of what a query sees in this measure's place. */
    Step.Define replaceWith(Table copy, long now) {
        List<String> items = new ArrayList<>(copy.time == null ? List.of() : List.of(time + " AS " + copy.time));
        List<String> duckItems = new ArrayList<>();
        for (int at = 0; at < columns.size(); at++) {
            items.add(columns.get(at).path() + " AS " + copy.columns.get(at).name());
            duckItems.add(
                    columns.get(at).duckName() + " AS " + copy.columns.get(at).duckName());
        }
        return new Step.Define(
                "CREATE OR REPLACE TABLE %s.m AS SELECT %s FROM %1$s.m".formatted(group, String.join(", ", items)),
                "CREATE OR REPLACE TABLE writes_%s AS SELECT sequence, t, version, %s FROM points_%1$s WHERE %s; %s"
                        .formatted(
                                group, String.join(", ", duckItems), isVisible(List.of(), now), copy.resolveWrites()));
    }

    Attribute addRandomColumn(Dice dice) {
        String name = "c" + columns.size();
        return add(
                kind == Kind.INDEX || dice.percent(55)
                        ? Attribute.random(
                                dice,
                                dice.oneOf("default", "f1"),
                                name,
                                dice.oneOf(STRING, STRING, INT, INT, BOOL, BINARY, TIMESTAMP, STRING_ARRAY, INT_ARRAY))
                        : Attribute.random(dice, null, name, dice.oneOf(INT, INT, FLOAT, FLOAT, BOOL, STRING, BINARY)));
    }

    private Attribute add(Attribute column) {
        columns.add(column);
        return column;
    }

    /** Mostly a value that the column really has, so that filters keep some rows. */
    Object valueOf(Attribute column, Dice dice) {
        List<Object> row = written.isEmpty() ? List.of() : dice.pick(written);
        int at = 2 + columns.indexOf(column);
        return at < row.size() && row.get(at) != null ? row.get(at) : dice.pick(column.samples());
    }

    List<Attribute> seriesTags() {
        return kind == Kind.APPEND ? entity : keyTags();
    }

    /** The tags of the entity and of the sharding key. */
    List<Attribute> keyTags() {
        return Stream.concat(entity.stream(), shardingKey.stream()).distinct().toList();
    }

    List<Attribute> routingTags() {
        return shardingKey.isEmpty() ? entity : shardingKey;
    }

    String createGroup() {
        StringBuilder sql = new StringBuilder(
                "CREATE GROUP " + group + " WITH (shards = " + shards + ", segment = '" + segment + "ns'");
        sql.append(ttls.isEmpty() ? ")" : ", ttl = '" + ttls.get(0) + "ns')");
        for (int stage = 1; stage < stages.size(); stage++) {
            sql.append(" STAGE ")
                    .append(stages.get(stage))
                    .append(stage < ttls.size() ? " WITH (ttl = '" + ttls.get(stage) + "ns')" : "");
        }
        return sql.toString();
    }

    String createMeasure() {
        List<String> elements = new ArrayList<>();
        columns.forEach(
                column -> elements.add(column.declaration() + (timePlace >= 0 && !column.isTag() ? " FIELD" : "")));
        if (timePlace >= 0 && time != null) {
            elements.add(Math.min(timePlace, elements.size()), time + " TIMESTAMP");
        }
        elements.add("ENTITY (" + join(entity, Attribute::path) + ")");
        if (!shardingKey.isEmpty()) {
            elements.add("SHARD BY (" + join(shardingKey, Attribute::path) + ")");
        }
        return "CREATE %s %s.m (%s) WITH (index_mode = %s, append_mode = %s%s%s)"
                .formatted(
                        timePlace < 0 ? "MEASURE" : "TABLE",
                        group,
                        String.join(", ", elements),
                        kind == Kind.INDEX,
                        kind == Kind.APPEND,
                        kind == Kind.KEYED && keepsLast ? ", on_duplicate = 'last'" : "",
                        interval == 0 ? "" : ", interval = '" + interval + "ns'");
    }

    String createWrites() {
        return "CREATE TABLE writes_" + group + " (sequence BIGINT, t BIGINT, version BIGINT, "
                + join(columns, column -> column.duckName() + " " + Literals.duckType(column.type())) + ")";
    }

    /** Keeps, of all writes, the one that wins for each point, or in index mode for each entity. Append mode keeps all. */
    String resolveWrites() {
        String all = "CREATE OR REPLACE TABLE points_" + group + " AS FROM writes_" + group;
        return kind == Kind.APPEND
                ? all
                : all + " QUALIFY row_number() OVER (PARTITION BY " + String.join(", ", identity())
                        + " ORDER BY t DESC, version DESC, sequence DESC) = 1";
    }

    private List<String> identity() {
        return Stream.concat(
                        seriesTags().stream().map(Attribute::duckName), Stream.of(kind == Kind.INDEX ? "true" : "t"))
                .toList();
    }

    boolean refusesRivals() {
        return kind == Kind.KEYED && !keepsLast;
    }

    /** The rules for a write that leaves out these columns. */
    Step.Rules rules(List<Attribute> omitted) {
        String identity = String.join(", ", identity());
        // The two zeros are equal to DuckDB, and are two stored values.
        String values = join(
                columns,
                column -> column.duckName() + (column.type() == FLOAT ? ", signbit(" + column.duckName() + ")" : ""));
        return new Step.Rules(
                group,
                !refusesRivals()
                        ? ""
                        : "SELECT count(*) FROM (SELECT 1 FROM (SELECT DISTINCT t, version, %s FROM writes_%s WHERE sequence >= $first) GROUP BY version, %s HAVING count(*) > 1)"
                                .formatted(values, group, identity),
                kind != Kind.KEYED || omitted.isEmpty()
                        ? ""
                        : "UPDATE writes_%s w SET %s FROM points_%1$s p WHERE w.sequence >= $first AND %s"
                                .formatted(
                                        group,
                                        join(omitted, column -> column.duckName() + " = p." + column.duckName()),
                                        identity().stream()
                                                .map("w.%1$s IS NOT DISTINCT FROM p.%1$s"::formatted)
                                                .collect(Collectors.joining(" AND "))),
                resolveWrites());
    }

    /** Columns for a write to leave out: mostly none, and never a key. */
    List<Attribute> someOmitted(Dice dice) {
        List<Attribute> others =
                columns.stream().filter(column -> !keyTags().contains(column)).toList();
        return dice.some(others, dice.oneOf(0, 0, 0, 0, 1, 3, Math.max(0, others.size() - 1)));
    }

    long oldestLive(long now) {
        return time == null || ttls.size() < stages.size()
                ? Long.MIN_VALUE
                : now - ttls.stream().mapToLong(ttl -> ttl).sum();
    }

    /** Takes a quarter off a stage's ttl, or gives it one. */
    Step.Expire shortenTtl(int stage, Timeline timeline) {
        long before = oldestLive(timeline.now);
        if (stage == ttls.size()) {
            ttls.add(timeline.span());
        }
        ttls.set(stage, ttls.get(stage) - ttls.get(stage) / 4);
        return new Step.Expire(
                "ALTER GROUP " + group + " STAGE " + stages.get(stage) + " WITH (ttl = '" + ttls.get(stage) + "ns')",
                "SELECT count(*) FROM points_%s WHERE t >= %s AND t < %s"
                        .formatted(group, Literals.duck(INT, before), Literals.duck(INT, oldestLive(timeline.now))));
    }

    /** A plain table has all its rows in any stage. */
    List<String> stagesRead(List<String> named) {
        return time == null
                ? List.of("hot")
                : !named.isEmpty() ? named : defaultStages.isEmpty() ? stages : defaultStages;
    }

    /**
     * Copies the points from {@code since} on to later times of their own series, where they may replace others. Those
     * of each {@code width} of time go to one time, so they may be rivals.
     */
    Step.Copy shiftedCopy(long since, long width, long shift, List<Attribute> omitted, long now) {
        List<String> names = new ArrayList<>(kind == Kind.APPEND ? List.of() : List.of("_version"));
        columns.stream()
                .filter(column -> !omitted.contains(column))
                .map(Attribute::path)
                .forEach(names::add);
        String sql = time == null
                ? "INSERT INTO %s.m (%s) SELECT %2$s FROM %1$s.m".formatted(group, String.join(", ", names))
                : "INSERT INTO %s.m (%s, %s) SELECT TIME_BUCKET('%dns') + INTERVAL '%dns', %3$s FROM %1$s.m WHERE %2$s >= %6$s"
                        .formatted(
                                group,
                                time,
                                String.join(", ", names),
                                width,
                                width + shift,
                                Literals.sql(TIMESTAMP, since));
        return new Step.Copy(
                sql,
                "INSERT INTO writes_%s SELECT $first, floor_to(t, %d, 0) + %d, version, %s FROM points_%1$s WHERE %s AND %s"
                        .formatted(
                                group,
                                width,
                                width + shift,
                                join(columns, column -> omitted.contains(column) ? "NULL" : column.duckName()),
                                time == null ? "true" : "t >= " + since,
                                isVisible(List.of(), now)),
                rules(omitted));
    }

    /** Deleting a point deletes every write of it, in any stage, and in index mode every write of its entity. */
    Step.Delete delete(List<Term> conditions, List<Expr.Literal> parameters, long now) {
        String where = conditions.stream().map(Term::sql).collect(Collectors.joining(" AND "));
        String chosen = "FROM points_" + group + " WHERE " + isVisible(stages, now)
                + conditions.stream().map(term -> " AND " + term.duck()).collect(Collectors.joining());
        String same = identity().stream()
                .map(key -> key.equals("true") ? key : "w.%1$s IS NOT DISTINCT FROM p.%1$s".formatted(key))
                .collect(Collectors.joining(" AND "));
        return new Step.Delete(
                where.isEmpty() ? "TRUNCATE " + group + ".m" : "DELETE FROM " + group + ".m WHERE " + where,
                parameters,
                "SELECT count(*) " + chosen,
                (kind == Kind.APPEND
                                ? "DELETE " + chosen.replaceFirst("points_", "writes_")
                                : "DELETE FROM writes_%s w USING (%s) p WHERE %s".formatted(group, chosen, same))
                        + "; " + resolveWrites());
    }

    /** The points that a query sees, with these columns. */
    String visible(List<Attribute> wanted, List<String> namedStages, long now) {
        return "SELECT t, " + join(wanted, this::columnAs) + " FROM points_" + group + " WHERE "
                + isVisible(namedStages, now);
    }

    /** A segment has left a stage once its end is that old. */
    private String isVisible(List<String> namedStages, long now) {
        String condition = "t >= " + Literals.duck(INT, oldestLive(now));
        if (time != null && stagesRead(namedStages).size() < stages.size()) {
            StringBuilder owner = new StringBuilder("CASE WHEN " + (kind == Kind.INDEX) + " THEN 'hot'");
            long age = 0;
            for (int stage = 0; stage < stages.size() - 1; stage++) {
                age += ttls.get(stage);
                owner.append(" WHEN floor_to(t, %d, 0) + %d > %d THEN '%s'"
                        .formatted(segment, segment, now - age, stages.get(stage)));
            }
            condition += " AND " + owner + " ELSE '" + Iterables.getLast(stages) + "' END IN ("
                    + join(stagesRead(namedStages), stage -> "'" + stage + "'") + ")";
        }
        return condition;
    }

    private String columnAs(Attribute wanted) {
        boolean present = columns.stream().anyMatch(column -> column.duckName().equals(wanted.duckName()));
        return (present ? wanted.duckName() : "NULL") + "::" + Literals.duckType(wanted.type()) + " AS "
                + wanted.duckName();
    }
}
