package dev.runfold.banyandb.registry;

import static dev.runfold.banyandb.registry.CatalogAccess.nameOf;

import com.google.protobuf.Message;
import dev.runfold.banyandb.generated.DatabaseWire;
import dev.runfold.banyandb.generated.DatabaseWire.OneMeasure;
import dev.runfold.banyandb.wire.Refusals;
import dev.runfold.engine.Engine;
import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.catalog.CatalogChange;
import dev.runfold.engine.catalog.Column;
import dev.runfold.engine.catalog.Lookup;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.catalog.Registry;
import io.grpc.ServerServiceDefinition;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

public final class MeasureRegistry extends NamedRegistry<Measure> {

    public MeasureRegistry(Engine engine) {
        super(engine, Registry.Kind.MEASURE, "measure");
    }

    @Override
    public ServerServiceDefinition bindService() {
        return service("MeasureRegistryService")
                .unary("Create", OneMeasure.parser(), request -> create(request.getMeasure()))
                .unary("Update", OneMeasure.parser(), request -> update(request.getMeasure()))
                .build();
    }

    @Override
    Map<MeasureName, Measure> all(Catalog catalog) {
        return catalog.measures();
    }

    @Override
    CatalogChange drop(MeasureName name) {
        return new CatalogChange.DropMeasure(name, true);
    }

    @Override
    Message one(Catalog catalog, Measure found) {
        return OneMeasure.newBuilder()
                .setMeasure(WireMeasures.toWire(catalog, found))
                .build();
    }

    @Override
    Message many(Catalog catalog, Stream<Measure> found) {
        return DatabaseWire.MeasureList.newBuilder()
                .addAllMeasure(
                        found.map(each -> WireMeasures.toWire(catalog, each)).toList())
                .build();
    }

    @Override
    Message presence(boolean hasGroup, boolean exists) {
        return DatabaseWire.MeasurePresence.newBuilder()
                .setHasGroup(hasGroup)
                .setHasMeasure(exists)
                .build();
    }

    private Message create(DatabaseWire.Measure sent) {
        Measure measure = WireMeasures.fromWire(sent, List.of());
        Refusals.require(
                !measure.entity().isEmpty() || sent.getTagFamiliesCount() == 0,
                "a measure needs an entity, or points of one time would replace each other");
        Catalog after = access.change(new CatalogChange.CreateMeasure(measure, false));
        return CatalogAccess.revision(stamp(after, measure.name()).createdAt());
    }

    private Message update(DatabaseWire.Measure sent) {
        MeasureName name = nameOf(sent.getMetadata());
        Catalog before = access.readToChange(name.group());
        Measure wanted =
                WireMeasures.fromWire(sent, Lookup.measure(before, name).columns());
        Catalog after = access.change(new CatalogChange.RedeclareMeasure(wanted));
        // If another update came right after, its revision would let this client's stale writes through the gate.
        List<Column> stored = after.registry().declaredOf(Lookup.measure(after, name));
        boolean overtaken = !Column.inProtocolOrder(stored).equals(Column.inProtocolOrder(wanted.tagsAndFields()));
        return CatalogAccess.revision(stamp(overtaken ? before : after, name).modifiedAt());
    }
}
