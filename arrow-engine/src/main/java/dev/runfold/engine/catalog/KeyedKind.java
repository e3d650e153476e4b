package dev.runfold.engine.catalog;

import java.util.List;
import java.util.stream.Stream;

/** The default kind of measure: a series has one point at each time, which later writes update. */
public record KeyedKind(OnDuplicate onDuplicate) implements MeasureKind {
    public static final MeasureKind DEFAULT = new KeyedKind(OnDuplicate.ERROR);

    @Override
    public boolean replacesRows() {
        return true;
    }

    @Override
    public boolean keepsOmittedColumns() {
        return true;
    }

    @Override
    public List<Integer> key(Measure measure) {
        return Stream.concat(measure.seriesTags().stream(), Stream.of(Measure.TIME))
                .toList();
    }

    @Override
    public void check(Measure measure) {
        SchemaRules.requireTimeAndVersion(measure);
    }

    @Override
    public String label() {
        return "keyed";
    }

    @Override
    public List<String> settings() {
        return onDuplicate == OnDuplicate.ERROR
                ? List.of()
                : List.of("on_duplicate = " + SqlText.string(onDuplicate.text()));
    }
}
