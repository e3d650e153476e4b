package dev.runfold.banyandb.query;

import dev.runfold.banyandb.generated.MeasureWire.DataPoint;
import dev.runfold.banyandb.generated.ModelWire;
import dev.runfold.banyandb.generated.ModelWire.TagProjection;
import dev.runfold.banyandb.wire.WireTimes;
import dev.runfold.banyandb.wire.WireValues;
import dev.runfold.engine.catalog.Column;
import dev.runfold.engine.plan.logical.Statement;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.arrow.vector.VectorSchemaRoot;

/** Where in a {@code DataPoint} each column of a result goes. */
final class PointLayout {
    /** What the analyzer calls an aggregate whose target's name is taken. */
    private static final Pattern SQL_NAME = Pattern.compile("[a-z]+\\(.*\\)");

    private record Slot(int column, String name, DataType type) {}

    private final Map<String, List<Slot>> families = new LinkedHashMap<>();
    private final List<Slot> fields = new ArrayList<>();
    private int time = -1;
    private int version = -1;

    /** Where groups keep a tag in different families, it goes in the one that {@code projection} names. */
    PointLayout(Statement.Action action, TagProjection projection) {
        if (!(action instanceof Statement.Query query)) {
            fields.add(new Slot(0, "plan", DataType.STRING));
            return;
        }
        Set<Column.Identity> projected = new HashSet<>();
        projection
                .getTagFamiliesList()
                .forEach(family -> family.getTagsList()
                        .forEach(tag -> projected.add(new Column.Identity(Column.Kind.TAG, family.getName(), tag))));
        List<DataType> types = query.plan().types();
        List<String> timeNames = List.of(Origins.timeName(query.plan()), Column.TIME.name());
        Map<Slot, String> targets = new LinkedHashMap<>();
        for (int column = 0; column < types.size(); column++) {
            Slot slot = new Slot(column, query.names().get(column), types.get(column));
            Origins.Origin origin = Origins.of(query.plan(), column);
            boolean bare = origin != null && !origin.aggregated();
            Column.Kind stored = origin != null && bare ? origin.column().kind() : null;
            if (time < 0 && timeNames.contains(slot.name()) && slot.type() == DataType.TIMESTAMP) {
                time = column;
            } else if (slot.name().equals(Column.VERSION.name()) && stored == Column.Kind.VERSION) {
                version = column;
            } else if (origin != null && stored == Column.Kind.TAG) {
                Column tag = origin.declared().stream()
                        .filter(declared -> projected.contains(declared.identity()))
                        .findFirst()
                        .orElse(origin.column());
                addTag(tag.family(), isNamedAfter(slot, origin) ? new Slot(column, tag.name(), slot.type()) : slot);
            } else if (!WireValues.fitsField(slot.type())) {
                addTag(Column.DEFAULT_FAMILY, slot);
            } else {
                fields.add(slot);
                if (origin != null
                        && !bare
                        && (isNamedAfter(slot, origin)
                                || SQL_NAME.matcher(slot.name()).matches())) {
                    targets.put(slot, origin.column().name());
                }
            }
        }
        targets.forEach(this::rename);
    }

    DataPoint point(VectorSchemaRoot batch, int row) {
        DataPoint.Builder point = DataPoint.newBuilder();
        if (time >= 0 && batch.getVector(time).getObject(row) instanceof Long nanos) {
            point.setTimestamp(WireTimes.of(nanos));
        }
        if (version >= 0 && batch.getVector(version).getObject(row) instanceof Long number) {
            point.setVersion(number);
        }
        families.forEach((name, tags) -> {
            ModelWire.TagFamily.Builder family =
                    ModelWire.TagFamily.newBuilder().setName(name);
            for (Slot tag : tags) {
                family.addTags(ModelWire.Tag.newBuilder()
                        .setKey(tag.name())
                        .setValue(WireValues.tag(
                                tag.type(), batch.getVector(tag.column()).getObject(row))));
            }
            point.addTagFamilies(family);
        });
        for (Slot field : fields) {
            point.addFields(DataPoint.Field.newBuilder()
                    .setName(field.name())
                    .setValue(WireValues.field(
                            field.type(), batch.getVector(field.column()).getObject(row))));
        }
        return point.build();
    }

    private void addTag(String family, Slot tag) {
        families.computeIfAbsent(family, name -> new ArrayList<>()).add(tag);
    }

    /** A point keeps tags and fields apart, so an aggregate takes its target's name even if a tag has it too. */
    private void rename(Slot field, String target) {
        if (fields.stream().noneMatch(other -> other.name().equals(target))) {
            fields.set(fields.indexOf(field), new Slot(field.column(), target, field.type()));
        }
    }

    private static boolean isNamedAfter(Slot slot, Origins.Origin origin) {
        Column column = origin.column();
        return slot.name().equals(column.name()) || slot.name().equals(column.family() + "." + column.name());
    }
}
