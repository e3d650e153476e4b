package dev.runfold.engine.catalog;

/** A measure's group and name. */
public record MeasureName(String group, String name) {
    @Override
    public String toString() {
        return group + "." + name;
    }
}
