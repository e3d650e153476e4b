package dev.runfold.engine.catalog;

import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Every group, measure and view at one moment. Immutable: a change makes a new catalog.
 *
 * @param revision rises with each change, and is the id of the group or measure that the change creates
 * @param pending by load id, the measures that loads are filling. They have no name until their load publishes them.
 * @param measuresById every measure that may have points stored, the pending ones included
 */
public record Catalog(
        long revision,
        Map<String, Group> groups,
        Map<MeasureName, Measure> measures,
        Map<MeasureName, View> views,
        Registry registry,
        Map<Long, Measure> pending,
        Map<Long, Measure> measuresById) {
    /** What SQL clients call it. */
    public static final String NAME = "runfold";

    public Catalog(
            long revision,
            Map<String, Group> groups,
            Map<MeasureName, Measure> measures,
            Map<MeasureName, View> views,
            Registry registry,
            Map<Long, Measure> pending) {
        this(
                revision,
                groups,
                measures,
                views,
                registry,
                pending,
                Maps.uniqueIndex(Iterables.concat(measures.values(), pending.values()), Measure::id));
    }

    /** The catalog of a new database. */
    public static Catalog initial() {
        Group group = Group.withDefaults(Group.PUBLIC);
        return new Catalog(0, Map.of(group.name(), group), Map.of(), Map.of(), Registry.EMPTY, Map.of());
    }

    public Catalog withPending(Map<Long, Measure> pending) {
        return with(revision, groups, measures, views, registry, Map.copyOf(pending));
    }

    /** This catalog as storage sees it while the values of dropped columns must not be erased yet. */
    public Catalog keepingDroppedColumns() {
        return new Catalog(
                revision,
                groups,
                measures,
                views,
                registry,
                pending,
                Maps.transformValues(measuresById, Measure::keepingDroppedColumns));
    }

    /** Whether a measure has lost a column since an earlier catalog. */
    public boolean dropsColumnOf(Catalog earlier) {
        return measuresById.values().stream()
                .anyMatch(measure -> measure.hasDroppedColumns()
                        && measure.droppedColumns().length
                                > earlier.measuresById
                                        .getOrDefault(measure.id(), measure)
                                        .droppedColumns()
                                        .length);
    }

    Catalog withViews(Map<MeasureName, View> views) {
        return new Catalog(revision, groups, measures, views, registry, pending, measuresById);
    }

    /** Another catalog, which takes time to make only by its differences from this one. */
    Catalog with(
            long revision,
            Map<String, Group> groups,
            Map<MeasureName, Measure> measures,
            Map<MeasureName, View> views,
            Registry registry,
            Map<Long, Measure> pending) {
        Map<Long, @Nullable Measure> changed = new HashMap<>();
        Set<MeasureName> names = OverlayMap.changedKeys(this.measures, measures);
        namedOrPending(names, this.measures, this.pending).forEach(measure -> changed.put(measure.id(), null));
        namedOrPending(names, measures, pending).forEach(measure -> changed.put(measure.id(), measure));
        return new Catalog(
                revision,
                groups,
                measures,
                views,
                registry,
                pending,
                OverlayMap.withAll(measuresById, changed.keySet(), changed::get));
    }

    /** The ids of an earlier catalog's measures whose points this one no longer keeps. */
    public Set<Long> droppedSince(Catalog earlier) {
        return Sets.difference(OverlayMap.changedKeys(earlier.measuresById, measuresById), measuresById.keySet())
                .immutableCopy();
    }

    private static Stream<Measure> namedOrPending(
            Set<MeasureName> names, Map<MeasureName, Measure> measures, Map<Long, Measure> pending) {
        return Stream.concat(names.stream().map(measures::get).filter(Objects::nonNull), pending.values().stream());
    }

    /** The group that a measure of this catalog is in. */
    public Group groupOf(Measure measure) {
        return Objects.requireNonNull(groups.get(measure.name().group()));
    }
}
