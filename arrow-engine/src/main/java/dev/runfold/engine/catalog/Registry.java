package dev.runfold.engine.catalog;

import java.util.List;
import java.util.Map;

/**
 * What a catalog knows beyond what storage and queries need: when things were defined, and how.
 *
 * @param lastChange the time of the latest change; each change has a later one, whatever the clocks do
 * @param declared each measure's tags and fields in the order last declared, and without the effect of index rules
 */
public record Registry(
        long lastChange,
        Map<Key, Stamp> stamps,
        Map<MeasureName, List<Column>> declared,
        Map<MeasureName, IndexRule> rules,
        Map<MeasureName, IndexBinding> bindings) {
    public static final Registry EMPTY = new Registry(0, Map.of(), Map.of(), Map.of(), Map.of());

    public enum Kind {
        GROUP,
        MEASURE,
        INDEX_RULE,
        INDEX_BINDING
    }

    public record Key(Kind kind, MeasureName name) {
        public static Key ofGroup(String group) {
            return new Key(Kind.GROUP, new MeasureName(group, ""));
        }
    }

    /** Nanoseconds since the epoch. */
    public record Stamp(long createdAt, long modifiedAt) {}

    /** Both times are 0 for what no change has made: the group {@code public}, and anything absent. */
    public Stamp stampOf(Key key) {
        return stamps.getOrDefault(key, new Stamp(0, 0));
    }

    public Stamp stampOf(Kind kind, MeasureName name) {
        return stampOf(new Key(kind, name));
    }

    public List<Column> declaredOf(Measure measure) {
        return declared.getOrDefault(measure.name(), measure.tagsAndFields());
    }
}
