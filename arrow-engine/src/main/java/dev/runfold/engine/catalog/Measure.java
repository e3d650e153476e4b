package dev.runfold.engine.catalog;

import dev.runfold.memory.DataType;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A measure's schema. Columns are known by position, which never changes: time, version, then the declared ones.
 *
 * @param id never used again, not even by a later measure of the same name
 * @param shardingKey empty if the measure has none
 * @param intervalNanos 0 if the measure has none
 */
public record Measure(
        long id,
        MeasureName name,
        List<Column> columns,
        List<Integer> entity,
        List<Integer> shardingKey,
        long intervalNanos,
        boolean indexMode) {
    public static final int TIME = 0;
    public static final int VERSION = 1;
    public static final int MAX_COLUMNS = 1024;
    public static final int MAX_VALUE_BYTES = 1 << 20;

    public List<DataType> types() {
        return columns.stream().map(Column::type).toList();
    }

    /** The declared columns. */
    public List<Column> tagsAndFields() {
        return columns.subList(VERSION + 1, columns.size());
    }

    Measure with(long id, List<Column> columns) {
        return new Measure(
                id,
                name,
                List.copyOf(columns),
                List.copyOf(entity),
                List.copyOf(shardingKey),
                intervalNanos,
                indexMode);
    }

    /** The tags whose values pick the shard. */
    public List<Integer> routingTags() {
        return shardingKey.isEmpty() ? entity : shardingKey;
    }

    /** The tags whose values make a series: the entity, then the rest of the sharding key. */
    public List<Integer> seriesTags() {
        return entity.containsAll(shardingKey)
                ? entity
                : Stream.concat(entity.stream(), shardingKey.stream())
                        .distinct()
                        .toList();
    }

    /** The columns that are stored with each point: all but the series tags. */
    public int[] pointColumns() {
        List<Integer> seriesTags = seriesTags();
        return IntStream.range(0, columns.size())
                .filter(column -> !seriesTags.contains(column))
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
