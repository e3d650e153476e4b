package dev.runfold.banyandb.registry;

import com.google.common.collect.ImmutableBiMap;
import dev.runfold.banyandb.generated.DatabaseWire;
import dev.runfold.banyandb.wire.Refusals;
import dev.runfold.banyandb.wire.WireTimes;
import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.catalog.Column;
import dev.runfold.engine.catalog.Durations;
import dev.runfold.engine.catalog.IndexKind;
import dev.runfold.engine.catalog.KeyedKind;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.catalog.Registry;
import dev.runfold.engine.catalog.SchemaRules;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A measure as the registry's message, and back. */
final class WireMeasures {
    private static final ImmutableBiMap<DatabaseWire.TagType, DataType> TAG_TYPES = ImmutableBiMap.of(
            DatabaseWire.TagType.TAG_TYPE_STRING, DataType.STRING,
            DatabaseWire.TagType.TAG_TYPE_INT, DataType.INT,
            DatabaseWire.TagType.TAG_TYPE_STRING_ARRAY, DataType.STRING_ARRAY,
            DatabaseWire.TagType.TAG_TYPE_INT_ARRAY, DataType.INT_ARRAY,
            DatabaseWire.TagType.TAG_TYPE_DATA_BINARY, DataType.BINARY,
            DatabaseWire.TagType.TAG_TYPE_TIMESTAMP, DataType.TIMESTAMP);
    private static final ImmutableBiMap<DatabaseWire.FieldType, DataType> FIELD_TYPES = ImmutableBiMap.of(
            DatabaseWire.FieldType.FIELD_TYPE_STRING, DataType.STRING,
            DatabaseWire.FieldType.FIELD_TYPE_INT, DataType.INT,
            DatabaseWire.FieldType.FIELD_TYPE_DATA_BINARY, DataType.BINARY,
            DatabaseWire.FieldType.FIELD_TYPE_FLOAT, DataType.FLOAT);

    private WireMeasures() {}

    static DatabaseWire.Measure toWire(Catalog catalog, Measure measure) {
        Registry.Stamp stamp = catalog.registry().stampOf(Registry.Kind.MEASURE, measure.name());
        DatabaseWire.Measure.Builder wire = DatabaseWire.Measure.newBuilder()
                .setMetadata(CatalogAccess.metadata(measure.name(), stamp))
                .setEntity(DatabaseWire.Entity.newBuilder().addAllTagNames(names(measure, measure.entity())))
                .setInterval(measure.intervalNanos() == 0 ? "" : Durations.format(measure.intervalNanos()))
                .setIndexMode(measure.kind().keepsOnlyLatest())
                .setCreatedAt(WireTimes.of(stamp.createdAt()))
                .setUpdatedAt(WireTimes.of(stamp.modifiedAt()));
        if (!measure.shardingKey().isEmpty()) {
            wire.getShardingKeyBuilder().addAllTagNames(names(measure, measure.shardingKey()));
        }
        List<Column> declared = catalog.registry().declaredOf(measure);
        Column.tagsByFamily(declared).forEach((name, tags) -> {
            DatabaseWire.TagFamilySpec.Builder family =
                    wire.addTagFamiliesBuilder().setName(name);
            tags.forEach(tag -> family.addTagsBuilder().setName(tag.name()).setType(wireType(TAG_TYPES, tag)));
        });
        Column.fields(declared)
                .forEach(field ->
                        wire.addFieldsBuilder().setName(field.name()).setFieldType(wireType(FIELD_TYPES, field)));
        return wire.build();
    }

    /** An INT that is BOOL among the {@code existing} columns stays BOOL. */
    static Measure fromWire(DatabaseWire.Measure sent, List<Column> existing) {
        MeasureName name = CatalogAccess.nameOf(sent.getMetadata());
        Set<Column.Identity> flags = existing.stream()
                .filter(column -> column.type() == DataType.BOOL)
                .map(Column::identity)
                .collect(Collectors.toSet());
        List<Column> columns = new ArrayList<>(List.of(Column.TIME, Column.VERSION));
        Set<String> families = new HashSet<>();
        for (DatabaseWire.TagFamilySpec family : sent.getTagFamiliesList()) {
            // A write gives its families by position, so none may vanish or merge.
            Refusals.require(family.getTagsCount() > 0, "the tag family " + family.getName() + " has no tags");
            Refusals.require(
                    families.add(family.getName()), "the tag family " + family.getName() + " is declared twice");
            for (DatabaseWire.TagSpec tag : family.getTagsList()) {
                Column.Identity identity = new Column.Identity(Column.Kind.TAG, family.getName(), tag.getName());
                columns.add(column(identity, TAG_TYPES.get(tag.getType()), flags));
            }
        }
        for (DatabaseWire.FieldSpec field : sent.getFieldsList()) {
            Column.Identity identity = new Column.Identity(Column.Kind.FIELD, "", field.getName());
            columns.add(column(identity, FIELD_TYPES.get(field.getFieldType()), flags));
        }
        SchemaRules.checkMeasure(new Measure(0, name, columns, List.of(), List.of(), 0, KeyedKind.DEFAULT));
        return new Measure(
                0,
                name,
                columns,
                positions(columns, sent.getEntity().getTagNamesList(), "the entity"),
                positions(columns, sent.getShardingKey().getTagNamesList(), "the sharding key"),
                sent.getInterval().isEmpty() ? 0 : Durations.parse(sent.getInterval()),
                sent.getIndexMode() ? IndexKind.INSTANCE : KeyedKind.DEFAULT);
    }

    private static <T> T wireType(ImmutableBiMap<T, DataType> types, Column column) {
        return Objects.requireNonNull(
                types.inverse().get(column.type() == DataType.BOOL ? DataType.INT : column.type()));
    }

    private static Column column(Column.Identity identity, @Nullable DataType type, Set<Column.Identity> flags) {
        if (type == null) {
            throw Refusals.invalid(identity.name() + " has no known type");
        }
        DataType kept = type == DataType.INT && flags.contains(identity) ? DataType.BOOL : type;
        return new Column(identity.kind(), identity.family(), identity.name(), kept, false, "");
    }

    /** A tag that two families share is {@code family.tag}. */
    private static List<String> names(Measure measure, List<Integer> tags) {
        return tags.stream()
                .map(measure.columns()::get)
                .map(tag -> tagsWhere(measure.columns(), other -> other.name().equals(tag.name()))
                                        .size()
                                > 1
                        ? qualified(tag)
                        : tag.name())
                .toList();
    }

    private static List<Integer> positions(List<Column> columns, List<String> names, String key) {
        Refusals.require(names.size() < columns.size(), key + " names more tags than the measure has");
        List<Integer> positions = new ArrayList<>();
        for (String name : names) {
            List<Integer> exact = tagsWhere(columns, tag -> tag.name().equals(name));
            List<Integer> found =
                    exact.isEmpty() ? tagsWhere(columns, tag -> qualified(tag).equals(name)) : exact;
            Refusals.require(!found.isEmpty(), key + " names " + name + ", which is no tag of the measure");
            Refusals.require(
                    found.size() == 1, key + " names " + name + ", which several families have; write family." + name);
            positions.add(found.get(0));
        }
        return positions;
    }

    private static List<Integer> tagsWhere(List<Column> columns, Predicate<Column> test) {
        return IntStream.range(0, columns.size())
                .filter(position -> columns.get(position).kind() == Column.Kind.TAG && test.test(columns.get(position)))
                .boxed()
                .toList();
    }

    private static String qualified(Column tag) {
        return tag.family() + "." + tag.name();
    }
}
