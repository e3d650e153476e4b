package dev.runfold.engine.catalog;

import com.google.common.base.CharMatcher;
import com.google.common.collect.HashMultiset;
import com.google.common.collect.Lists;
import com.google.common.collect.Multiset;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.DataType;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** What makes a group or a measure valid, whatever else the catalog holds. */
public final class SchemaRules {
    public static final String INFORMATION_SCHEMA = "information_schema";

    private static final List<String> ANALYZERS = List.of("keyword", "simple", "standard", "url");
    private static final int MAX_NAME_LENGTH = 255;
    private static final int MAX_SHARDS = 1024;
    private static final int MAX_REPLICAS = 15;
    private static final int MAX_STAGES = 16;
    private static final long MIN_SEGMENT_NANOS = 1_000_000_000L;

    private SchemaRules() {}

    public static void checkGroup(Group group) {
        checkName("group", group.name());
        require(
                !group.name().equals(INFORMATION_SCHEMA),
                "the name information_schema is taken by the catalog's own listings");
        require(
                group.shards() >= 1 && group.shards() <= MAX_SHARDS,
                "shards must be from 1 to " + MAX_SHARDS + ", not " + group.shards());
        require(group.segmentNanos() >= MIN_SEGMENT_NANOS, "segment must be at least 1s");
        List<Stage> stages = group.stages();
        require(!stages.isEmpty() && stages.get(0).name().equals(Stage.HOT), "the first stage must be hot");
        require(stages.size() <= MAX_STAGES, "a group has at most " + MAX_STAGES + " stages");
        Set<String> names = new HashSet<>();
        for (Stage stage : stages) {
            checkName("stage", stage.name());
            require(names.add(stage.name()), "stage " + stage.name() + " is declared twice");
            require(stage.ttlNanos() > 0, "the ttl of stage " + stage.name() + " must be positive");
            require(
                    stage.ttlNanos() != Stage.FOREVER || names.size() == stages.size(),
                    "stage " + stage.name() + " needs a ttl, or no data would ever reach the stage after it");
            require(
                    stage.replicas() >= 0 && stage.replicas() <= MAX_REPLICAS,
                    "replicas must be from 0 to " + MAX_REPLICAS + ", not " + stage.replicas());
        }
        for (String name : group.defaultStages()) {
            if (!names.contains(name)) {
                throw new RunfoldException(
                        ErrorCode.UNKNOWN_NAME,
                        "default_stages names " + name + ", which is no stage of group " + group.name()
                                + Lookup.suggestion(name, names));
            }
        }
    }

    public static void checkAlteration(Group before, Group after) {
        checkGroup(after);
        require(after.name().equals(before.name()), "a group cannot be renamed");
        require(
                after.shards() == before.shards(),
                "shards is fixed when a group is created, because it decides where each series lives;"
                        + " create another group and copy the measures with INSERT INTO ... SELECT");
    }

    public static void checkMeasure(Measure measure) {
        checkName("measure", measure.name().name());
        List<Column> columns = measure.columns();
        int first = Measure.VERSION + 1;
        if (measure.hasTime()) {
            checkName("column", columns.get(Measure.TIME).name());
        }
        if (columns.size() - first > Measure.MAX_COLUMNS) {
            throw new RunfoldException(
                    ErrorCode.LIMIT_EXCEEDED,
                    "measure " + measure.name() + " would have " + (columns.size() - first) + " tags and fields"
                            + (measure.hasDroppedColumns() ? ", with the dropped ones" : "")
                            + "; the limit is " + Measure.MAX_COLUMNS);
        }
        Multiset<String> uses = HashMultiset.create(Lists.transform(columns, Column::name));
        Set<String> names = new HashSet<>();
        for (int position = first; position < columns.size(); position++) {
            Column column = columns.get(position);
            if (column.isDropped()) {
                continue;
            }
            checkColumn(column);
            require(
                    columns.subList(0, first).stream()
                            .noneMatch(own -> own.name().equals(column.name())),
                    "the measure has the column " + column.name()
                            + " without declaring it; leave it out or choose another name");
            if (!names.add(uses.count(column.name()) == 1 ? column.name() : measure.columnName(position))) {
                throw new RunfoldException(
                        ErrorCode.ALREADY_EXISTS,
                        "measure " + measure.name() + " already has a column " + measure.columnName(position));
            }
        }
        checkKey(measure, "the entity", measure.entity());
        checkKey(measure, "the sharding key", measure.shardingKey());
        require(measure.intervalNanos() >= 0, "interval must be positive");
        require(!measure.visibleColumns().isEmpty(), "a table needs a column");
        require(measure.hasTime() || measure.intervalNanos() == 0, "a table with no time cannot have an interval");
        measure.kind().check(measure);
    }

    static void requireTimeAndVersion(Measure measure) {
        require(
                measure.hasTime() && measure.columns().get(Measure.VERSION).equals(Column.VERSION),
                "a measure that is not in append mode needs a time");
    }

    /** Checks a declared column. */
    public static void checkColumn(Column column) {
        String name = column.name();
        DataType type = column.type();
        checkName("column", name);
        requireType(
                DataType.STORED.contains(type),
                "column " + name + " is " + type + ", which cannot be stored; "
                        + (type.isArray()
                                ? "UNNEST gives its elements"
                                : type.isNested() ? "TO_JSON gives its text" : "EPOCH gives its seconds"));

        if (column.kind() == Column.Kind.TAG) {
            checkName("family", column.family());
            requireType(type != DataType.FLOAT, "tag " + name + " is FLOAT, which only a field can be");
        } else {
            require(
                    column.kind() == Column.Kind.FIELD && column.family().isEmpty(),
                    name + " must be a tag, or a field with no family");
            requireType(
                    !type.isArray() && type != DataType.TIMESTAMP,
                    "field " + name + " is " + type + ", which only a TAG can be");
            require(
                    !column.indexed() && column.analyzer().isEmpty(),
                    "field " + name + " cannot have INDEXED or ANALYZER, which are for tags");
        }
        if (!column.analyzer().isEmpty()) {
            checkAnalyzer(column.analyzer());
            requireType(
                    type == DataType.STRING || type == DataType.STRING_ARRAY,
                    "an analyzer needs a STRING or STRING[] tag, and " + name + " is " + type);
        }
    }

    public static void checkAnalyzer(String analyzer) {
        if (!ANALYZERS.contains(analyzer)) {
            throw new RunfoldException(
                    ErrorCode.UNKNOWN_NAME,
                    "there is no analyzer '" + analyzer + "'; expected one of " + String.join(", ", ANALYZERS));
        }
    }

    private static void checkKey(Measure measure, String key, List<Integer> tags) {
        Set<Integer> seen = new HashSet<>();
        for (int position : tags) {
            require(position >= 0 && position < measure.columns().size(), key + " names a column that is not there");
            Column column = measure.columns().get(position);
            require(
                    column.kind() == Column.Kind.TAG,
                    key + " is made of tags, and " + column.name() + " is not declared as a TAG");
            requireType(
                    !column.type().isArray(), key + " cannot hold " + column.name() + ", which is " + column.type());
            require(seen.add(position), key + " names " + column.name() + " twice");
        }
    }

    static void checkName(String kind, String name) {
        require(!name.isEmpty(), "a " + kind + " name cannot be empty");
        require(name.length() <= MAX_NAME_LENGTH, "a " + kind + " name has at most " + MAX_NAME_LENGTH + " characters");
        require(
                CharMatcher.javaIsoControl().matchesNoneOf(name),
                "a " + kind + " name cannot hold a line break or other control character");
    }

    static void require(boolean holds, String message) {
        if (!holds) {
            throw new RunfoldException(ErrorCode.INVALID_STATEMENT, message);
        }
    }

    private static void requireType(boolean holds, String message) {
        if (!holds) {
            throw new RunfoldException(ErrorCode.TYPE_MISMATCH, message);
        }
    }
}
