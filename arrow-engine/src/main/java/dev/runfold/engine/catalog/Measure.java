package dev.runfold.engine.catalog;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Lists;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A measure's schema. Columns are known by position, which never changes: time, version, then the declared ones.
 * A dropped column keeps its position, so its stored values can never be taken for those of a later one.
 *
 * @param id never used again, not even by a later measure of the same name
 * @param shardingKey empty if the measure has none
 * @param intervalNanos 0 if the measure has none
 * @param timePlace how many declared columns come before the time in {@code *}
 * @param laterTags how many tags, the last ones of the entity, joined it after the measure was created
 */
public record Measure(
        long id,
        MeasureName name,
        List<Column> columns,
        List<Integer> entity,
        List<Integer> shardingKey,
        long intervalNanos,
        MeasureKind kind,
        int timePlace,
        int laterTags) {
    public static final int TIME = 0;
    public static final int VERSION = 1;
    public static final int MAX_COLUMNS = 1024;
    public static final int MAX_VALUE_BYTES = 1 << 20;

    /** A measure whose entity has not grown. */
    public Measure(
            long id,
            MeasureName name,
            List<Column> columns,
            List<Integer> entity,
            List<Integer> shardingKey,
            long intervalNanos,
            MeasureKind kind,
            int timePlace) {
        this(id, name, columns, entity, shardingKey, intervalNanos, kind, timePlace, 0);
    }

    /** A measure whose time comes first. */
    public Measure(
            long id,
            MeasureName name,
            List<Column> columns,
            List<Integer> entity,
            List<Integer> shardingKey,
            long intervalNanos,
            MeasureKind kind) {
        this(id, name, columns, entity, shardingKey, intervalNanos, kind, 0);
    }

    public List<DataType> types() {
        return columns.stream().map(Column::type).toList();
    }

    /** The declared columns that are not dropped. */
    public List<Column> tagsAndFields() {
        return columns.subList(VERSION + 1, columns.size()).stream()
                .filter(column -> !column.isDropped())
                .toList();
    }

    /** The positions of the dropped columns. */
    public int[] droppedColumns() {
        return IntStream.range(0, columns.size()).filter(this::isDropped).toArray();
    }

    public boolean hasDroppedColumns() {
        for (int position = 0; position < columns.size(); position++) {
            if (isDropped(position)) {
                return true;
            }
        }
        return false;
    }

    public boolean isDropped(int position) {
        return columns.get(position).isDropped();
    }

    Measure with(long id, List<Column> columns) {
        return new Measure(
                id,
                name,
                List.copyOf(columns),
                List.copyOf(entity),
                List.copyOf(shardingKey),
                intervalNanos,
                kind,
                timePlace,
                laterTags);
    }

    public Measure with(MeasureKind kind) {
        return new Measure(id, name, columns, entity, shardingKey, intervalNanos, kind, timePlace, laterTags);
    }

    /** The measure as storage sees it while the values of its dropped columns have to stay. */
    Measure keepingDroppedColumns() {
        return !hasDroppedColumns()
                ? this
                : with(
                        id,
                        Lists.transform(
                                columns, column -> column.isDropped() ? Column.field("", column.type()) : column));
    }

    Measure named(MeasureName newName) {
        return new Measure(id, newName, columns, entity, shardingKey, intervalNanos, kind, timePlace, laterTags);
    }

    Measure withColumn(int position, Column column) {
        List<Column> next = new ArrayList<>(columns);
        next.set(position, column);
        boolean leavesBeforeTime = column.isDropped() && visibleColumns().indexOf(position) < timePlace;
        return new Measure(
                id,
                name,
                List.copyOf(next),
                entity,
                shardingKey,
                intervalNanos,
                kind,
                leavesBeforeTime ? timePlace - 1 : timePlace,
                laterTags);
    }

    /** With one more tag, which joins the entity and is null in the series so far. */
    Measure withEntityTag(Column tag) {
        return new Measure(
                id,
                name,
                ImmutableList.<Column>builder().addAll(columns).add(tag).build(),
                ImmutableList.<Integer>builder()
                        .addAll(entity)
                        .add(columns.size())
                        .build(),
                shardingKey,
                intervalNanos,
                kind,
                timePlace,
                laterTags + 1);
    }

    /** A definition as it is created, with all of its entity there from the start. */
    Measure created(long newId) {
        return new Measure(newId, name, columns, entity, shardingKey, intervalNanos, kind, timePlace);
    }

    /** The measure as it was when only {@code count} tags had been added to its entity. */
    public Measure withLaterTags(int count) {
        return count == laterTags
                ? this
                : new Measure(
                        id,
                        name,
                        columns,
                        entity.subList(0, entity.size() - laterTags + count),
                        shardingKey,
                        intervalNanos,
                        kind,
                        timePlace,
                        count);
    }

    /** False for a definition, which gets its id when it is created. */
    public boolean isCreated() {
        return id != 0;
    }

    /** False for a plain table, whose rows never expire. */
    public boolean hasTime() {
        return !columns.get(TIME).isHidden();
    }

    /** Whether rows move on with their segment. Those that are updated in place, or have no time, stay in the first stage. */
    public boolean changesStage() {
        return hasTime() && !kind.keepsOnlyLatest();
    }

    /** The columns that {@code *} stands for, in its order. */
    public List<Integer> visibleColumns() {
        List<Integer> visible = new ArrayList<>(IntStream.range(VERSION + 1, columns.size())
                .filter(column -> !isDropped(column))
                .boxed()
                .toList());
        if (hasTime()) {
            visible.add(timePlace, TIME);
        }
        return visible;
    }

    /** The tags whose values pick the shard. */
    public List<Integer> routingTags() {
        return shardingKey.isEmpty() ? entity : shardingKey;
    }

    /** How many routing tags the measure was created with. Those after them pick the shard only where they are not null. */
    public int firstRoutingTags() {
        return shardingKey.isEmpty() ? entity.size() - laterTags : shardingKey.size();
    }

    /**
     * The tags whose values make a series: the entity and, unless in append mode, the rest of the sharding key. A tag
     * never changes its place among them.
     */
    public List<Integer> seriesTags() {
        if (laterTags == 0 || shardingKey.isEmpty()) {
            return kind.seriesTags(entity, shardingKey);
        }
        int first = entity.size() - laterTags;
        return ImmutableList.<Integer>builder()
                .addAll(kind.seriesTags(entity.subList(0, first), shardingKey))
                .addAll(entity.subList(first, entity.size()))
                .build();
    }

    /** The columns that a write has for each point: all but the series tags. Older writes fill the dropped ones. */
    public int[] pointColumns() {
        return pointColumns(true);
    }

    /** The columns that parts store: the point columns that are not dropped. */
    public int[] livePointColumns() {
        return pointColumns(false);
    }

    private int[] pointColumns(boolean withDropped) {
        boolean[] ofSeries = new boolean[columns.size()];
        for (int tag : seriesTags()) {
            ofSeries[tag] = true;
        }
        int[] positions = new int[ofSeries.length];
        int count = 0;
        for (int column = 0; column < ofSeries.length; column++) {
            if (!ofSeries[column] && (withDropped || !isDropped(column))) {
                positions[count++] = column;
            }
        }
        return Arrays.copyOf(positions, count);
    }

    /** The declared point columns that are not among those that a write {@code named}; none if that is null. */
    public int[] omitted(@Nullable BitSet named) {
        return named == null || named.nextClearBit(VERSION + 1) >= columns.size()
                ? new int[0]
                : IntStream.of(livePointColumns())
                        .filter(column -> column > VERSION && !named.get(column))
                        .toArray();
    }

    /** The name of a column in results and batches: {@code family.tag} where the bare name is shared. */
    public String columnName(int index) {
        Column column = columns.get(index);
        boolean shared = columns.stream()
                        .filter(other -> other.name().equals(column.name()))
                        .count()
                > 1;
        return shared && column.kind() == Column.Kind.TAG ? column.family() + "." + column.name() : column.name();
    }
}
