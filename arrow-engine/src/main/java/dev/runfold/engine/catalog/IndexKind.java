package dev.runfold.engine.catalog;

import java.util.List;

/** The kind of measure for current state: it has tags only, and keeps the latest row of each entity. */
public record IndexKind() implements MeasureKind {
    public static final MeasureKind INSTANCE = new IndexKind();

    @Override
    public boolean replacesRows() {
        return true;
    }

    @Override
    public boolean keepsOnlyLatest() {
        return true;
    }

    @Override
    public List<Integer> key(Measure measure) {
        return measure.seriesTags();
    }

    @Override
    public void check(Measure measure) {
        SchemaRules.requireTimeAndVersion(measure);
        for (Column column : measure.tagsAndFields()) {
            SchemaRules.require(
                    column.kind() == Column.Kind.TAG,
                    "an index-mode measure has tags only, and " + column.name() + " is a field");
        }
        SchemaRules.require(
                measure.entity().containsAll(measure.shardingKey()),
                "the sharding key of an index-mode measure must lie within its entity");
    }

    @Override
    public String label() {
        return "index";
    }

    @Override
    public List<String> settings() {
        return List.of("index_mode = true");
    }
}
