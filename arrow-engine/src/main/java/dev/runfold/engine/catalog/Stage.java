package dev.runfold.engine.catalog;

/**
 * One age tier of a group.
 *
 * @param ttlNanos how long data stays in it, or {@link #FOREVER}
 * @param nodes the label that picks its nodes; empty for any node
 */
public record Stage(String name, long ttlNanos, String nodes, int replicas) {
    public static final String HOT = "hot";
    public static final long FOREVER = Long.MAX_VALUE;

    public static Stage withDefaults(String name) {
        return new Stage(name, FOREVER, "", 0);
    }
}
