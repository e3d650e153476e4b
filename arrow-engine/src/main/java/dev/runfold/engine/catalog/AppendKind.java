package dev.runfold.engine.catalog;

import java.util.List;

/** The kind of measure for events and tables: every row is kept, even beside an equal one. */
public record AppendKind() implements MeasureKind {
    public static final MeasureKind INSTANCE = new AppendKind();

    @Override
    public boolean replacesRows() {
        return false;
    }

    @Override
    public List<Integer> key(Measure measure) {
        return List.of();
    }

    @Override
    public void check(Measure measure) {
        SchemaRules.require(
                measure.columns().get(Measure.VERSION).isHidden(), "an append-mode measure has no _version");
    }

    @Override
    public String label() {
        return "append";
    }

    @Override
    public List<String> settings() {
        return List.of("append_mode = true");
    }
}
