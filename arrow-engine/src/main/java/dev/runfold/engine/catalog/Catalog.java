package dev.runfold.engine.catalog;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Every group and measure at one moment. Immutable: a change makes a new catalog.
 *
 * @param revision rises with each change, and is the id of the group or measure that the change creates
 */
public record Catalog(long revision, Map<String, Group> groups, Map<MeasureName, Measure> measures, Registry registry) {
    public static final int DEFAULT_SHARDS = 4;
    public static final long DEFAULT_SEGMENT_NANOS = Duration.ofDays(1).toNanos();

    /** The catalog of a new database. */
    public static Catalog initial() {
        List<Stage> stages = List.of(new Stage(Stage.HOT, Stage.FOREVER, "", 0));
        Group group = new Group(0, Group.PUBLIC, DEFAULT_SHARDS, DEFAULT_SEGMENT_NANOS, stages, List.of());
        return new Catalog(0, Map.of(group.name(), group), Map.of(), Registry.EMPTY);
    }

    /** The group that a measure of this catalog is in. */
    public Group groupOf(Measure measure) {
        return Objects.requireNonNull(groups.get(measure.name().group()));
    }
}
