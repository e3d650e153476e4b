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
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** A random group with its measure {@code m}, and the data model's rules for it in DuckDB's SQL. */
final class Table {
    private static final List<String> STAGE_NAMES = List.of("hot", "warm", "cold");

    final String group;
    final List<Attribute> columns = new ArrayList<>();
    final List<Attribute> entity = new ArrayList<>();
    final List<Attribute> shardingKey = new ArrayList<>();
    final boolean indexMode;
    final long interval;
    final List<String> stages;
    /** The rows written so far, as in {@link Step.Write}. */
    final List<List<Object>> written = new ArrayList<>();

    List<String> defaultStages = List.of();

    private final int shards;
    private final long segment;
    /** One for each stage, except that a last stage which keeps data for ever has none. */
    private final List<Long> ttls = new ArrayList<>();

    private Table(String group, boolean indexMode, Dice dice, Timeline timeline) {
        this.group = group;
        this.indexMode = indexMode;
        interval = dice.percent(60) ? timeline.cadence : 0;
        shards = dice.between(1, 5);
        segment = Math.max(Timeline.SECOND, timeline.span() / dice.oneOf(1, 3, 20) * dice.oneOf(1, 1, 50));
        stages = STAGE_NAMES.subList(0, dice.oneOf(1, 1, 1, 1, 2, 3));
        for (int stage = dice.percent(65) ? 1 : 0; stage < stages.size(); stage++) {
            ttls.add(timeline.span() / 10 * dice.between(4, 10) / stages.size());
        }
    }

    static Table random(Dice dice, Timeline timeline, boolean indexMode) {
        Table table = new Table("g", indexMode, dice, timeline);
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
        if (!indexMode && dice.percent(25)) {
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

    /** The same measure in another group, where a column may be missing and a STRING tag may be an INT. */
    Table sibling(Dice dice, Timeline timeline) {
        Table sibling = new Table("h", indexMode, dice, timeline);
        sibling.entity.addAll(entity);
        sibling.shardingKey.addAll(shardingKey);
        for (Attribute column : columns) {
            if (column.name().equals("label") && column.options().equals(" TAG") && dice.percent(50)) {
                sibling.add(Attribute.random(dice, "default", "label", INT));
            } else if (seriesTags().contains(column) || dice.percent(85)) {
                sibling.add(column);
            }
        }
        return sibling;
    }

    Attribute addRandomColumn(Dice dice) {
        String name = "c" + columns.size();
        return add(
                indexMode || dice.percent(55)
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
        return "CREATE MEASURE " + group + ".m (" + join(columns, Attribute::declaration) + ", ENTITY ("
                + join(entity, Attribute::path) + ")"
                + (shardingKey.isEmpty() ? "" : ", SHARD BY (" + join(shardingKey, Attribute::path) + ")")
                + ") WITH (index_mode = " + indexMode + (interval == 0 ? "" : ", interval = '" + interval + "ns'")
                + ")";
    }

    String createWrites() {
        return "CREATE TABLE writes_" + group + " (sequence BIGINT, t BIGINT, version BIGINT, "
                + join(columns, column -> column.duckName() + " " + Literals.duckType(column.type())) + ")";
    }

    /** Keeps, of all writes, the one that wins for each point, or in index mode for each entity. */
    String resolveWrites() {
        List<String> identity =
                new ArrayList<>(seriesTags().stream().map(Attribute::duckName).toList());
        identity.add(indexMode ? "true" : "t");
        return "CREATE OR REPLACE TABLE points_" + group + " AS FROM writes_" + group
                + " QUALIFY row_number() OVER (PARTITION BY " + String.join(", ", identity)
                + " ORDER BY t DESC, version DESC, sequence DESC) = 1";
    }

    long oldestLive(long now) {
        return ttls.size() < stages.size()
                ? Long.MIN_VALUE
                : now - ttls.stream().mapToLong(ttl -> ttl).sum();
    }

    List<String> stagesRead(List<String> named) {
        return !named.isEmpty() ? named : defaultStages.isEmpty() ? stages : defaultStages;
    }

    /** Copies the points from {@code since} on to later times of their own series, where they may replace others. */
    Step.Copy shiftedCopy(long since, long shift, long now) {
        String names = join(columns, Attribute::path);
        return new Step.Copy(
                "INSERT INTO %s.m (time, _version, %s) SELECT time + INTERVAL '%3$dns', _version, %2$s FROM %1$s.m WHERE time >= %4$s"
                        .formatted(group, names, shift, Literals.sql(TIMESTAMP, since)),
                "INSERT INTO writes_%s SELECT $sequence, t + %d, version, %s FROM points_%1$s WHERE t >= %4$d AND %5$s"
                        .formatted(group, shift, join(columns, Attribute::duckName), since, isVisible(List.of(), now)),
                resolveWrites());
    }

    /** The points that a query sees, with these columns. */
    String visible(List<Attribute> wanted, List<String> namedStages, long now) {
        return "SELECT t, " + join(wanted, this::columnAs) + " FROM points_" + group + " WHERE "
                + isVisible(namedStages, now);
    }

    /** A segment has left a stage once its end is that old. */
    private String isVisible(List<String> namedStages, long now) {
        String condition = "t >= " + Literals.duck(INT, oldestLive(now));
        if (stagesRead(namedStages).size() < stages.size()) {
            StringBuilder owner = new StringBuilder("CASE WHEN " + indexMode + " THEN 'hot'");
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
