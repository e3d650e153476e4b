package dev.runfold.engine.catalog;

import java.util.List;
import java.util.stream.Stream;

/** A measure's rule for rows that share a series. The engine asks a kind what to do, and never which kind it is. */
public sealed interface MeasureKind permits KeyedKind, AppendKind, IndexKind {
    /** Whether, of the rows with one series and time, only that with the highest version and then the latest is live. */
    boolean replacesRows();

    /** Whether a series has one live row, that of its latest time. */
    default boolean keepsOnlyLatest() {
        return false;
    }

    /** The rule for rival rows within one write. */
    default OnDuplicate onDuplicate() {
        return OnDuplicate.LAST;
    }

    /** Whether a write that leaves a column out keeps the value of the point that it replaces. */
    default boolean keepsOmittedColumns() {
        return false;
    }

    /** The tags whose values make a series. Rows that can replace each other must meet in one shard. */
    default List<Integer> seriesTags(List<Integer> entity, List<Integer> shardingKey) {
        return !replacesRows() || entity.containsAll(shardingKey)
                ? entity
                : Stream.concat(entity.stream(), shardingKey.stream())
                        .distinct()
                        .toList();
    }

    /** The columns whose values identify a row; none if equal rows can stand side by side. */
    List<Integer> key(Measure measure);

    /** Refuses a measure that breaks the rules of this kind. */
    void check(Measure measure);

    /** What listings call the kind. */
    String label();

    /** The settings that ask for this kind in {@code CREATE MEASURE}. */
    List<String> settings();
}
