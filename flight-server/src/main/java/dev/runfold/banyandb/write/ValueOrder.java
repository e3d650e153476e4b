package dev.runfold.banyandb.write;

import dev.runfold.banyandb.generated.MeasureWire.DataPointSpec;
import dev.runfold.banyandb.wire.Refusals;
import dev.runfold.banyandb.wire.WireValues;
import dev.runfold.engine.catalog.Column;
import dev.runfold.engine.catalog.Measure;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Which column each of a point's values is for: by the stream's spec, or else by the order of declaration. */
final class ValueOrder {
    static final Object AS_SENT = new Object();
    /** The position is -1 for a name in the spec that the measure lacks. */
    private record Place(String name, int position) {}

    private final Measure measure;
    private final @Nullable DataPointSpec spec;
    private final Map<Column.Identity, Integer> positions = new HashMap<>();
    private final Set<Column.Identity> placed = new HashSet<>();
    private final List<List<Place>> families = new ArrayList<>();
    private final List<Place> fields;

    ValueOrder(Measure measure, List<Column> declared, @Nullable DataPointSpec spec) {
        this.measure = measure;
        this.spec = spec;
        for (int position = 0; position < measure.columns().size(); position++) {
            positions.put(measure.columns().get(position).identity(), position);
        }
        if (spec == null) {
            Column.tagsByFamily(declared)
                    .forEach((family, tags) -> families.add(places(Column.Kind.TAG, family, names(tags))));
            fields = places(Column.Kind.FIELD, "", names(Column.fields(declared)));
        } else {
            spec.getTagFamilySpecList()
                    .forEach(family ->
                            families.add(places(Column.Kind.TAG, family.getName(), family.getTagNamesList())));
            fields = places(Column.Kind.FIELD, "", spec.getFieldNamesList());
        }
    }

    boolean follows(@Nullable DataPointSpec other) {
        return Objects.equals(spec, other);
    }

    /**
     * Fills in a row, whose other values stay null. A value that has its column's type is marked {@link #AS_SENT}, and
     * stays in {@code words}. A value with no column is refused, since it would be lost.
     */
    void read(SentPoint point, @Nullable Object[] row, long[] words) {
        for (int nth = 0; nth < point.count; nth++) {
            SentPoint.Value value = point.values.get(nth);
            int position = positionOf(value);
            Column column = measure.columns().get(position);
            row[position] = value.type == column.type() ? AS_SENT : WireValues.forColumn(point.literal(value), column);
            words[position] = value.word;
        }
    }

    private int positionOf(SentPoint.Value value) {
        boolean isField = value.family == SentPoint.FIELDS;
        String kind = isField ? "field" : "tag";
        List<Place> places = isField ? fields : value.family < families.size() ? families.get(value.family) : List.of();
        if (value.index >= places.size()) {
            throw Refusals.invalid("the point has more " + kind + "s than "
                    + (spec == null ? measure.name() : "the data_point_spec") + " has names for");
        }
        Place place = places.get(value.index);
        if (place.position() < 0) {
            throw Refusals.invalid("the data_point_spec names the " + kind + " " + place.name() + ", which "
                    + measure.name() + " lacks");
        }
        return place.position();
    }

    private List<Place> places(Column.Kind kind, String family, List<String> names) {
        List<Place> places = new ArrayList<>();
        for (String name : names) {
            Column.Identity column = new Column.Identity(kind, family, name);
            if (!placed.add(column)) {
                throw Refusals.invalid("the data_point_spec names " + name + " twice");
            }
            places.add(new Place(family.isEmpty() ? name : family + "." + name, positions.getOrDefault(column, -1)));
        }
        return places;
    }

    private static List<String> names(List<Column> columns) {
        return columns.stream().map(Column::name).toList();
    }
}
