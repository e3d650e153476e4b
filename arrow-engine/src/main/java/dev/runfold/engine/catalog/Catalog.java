package dev.runfold.engine.catalog;

import java.util.Map;
import java.util.Objects;

/**
 * Every group and measure at one moment. Immutable: a change makes a new catalog.
 *
 * @param revision rises with each change, and is the id of the group or measure that the change creates
 */
public record Catalog(long revision, Map<String, Group> groups, Map<MeasureName, Measure> measures, Registry registry) {
    /** What SQL clients call it. */
    public static final String NAME = "runfold";

    /** The catalog of a new database. */
    public static Catalog initial() {
        Group group = Group.withDefaults(Group.PUBLIC);
        return new Catalog(0, Map.of(group.name(), group), Map.of(), Registry.EMPTY);
    }

    /** The group that a measure of this catalog is in. */
    public Group groupOf(Measure measure) {
        return Objects.requireNonNull(groups.get(measure.name().group()));
    }
}
