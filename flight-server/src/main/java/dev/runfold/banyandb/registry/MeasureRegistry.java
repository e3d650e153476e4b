package dev.runfold.banyandb.registry;

import static dev.runfold.banyandb.registry.CatalogAccess.nameOf;

import com.google.protobuf.Message;
import dev.runfold.banyandb.generated.DatabaseWire;
import dev.runfold.banyandb.generated.DatabaseWire.ByGroup;
import dev.runfold.banyandb.generated.DatabaseWire.ByName;
import dev.runfold.banyandb.generated.DatabaseWire.OneMeasure;
import dev.runfold.banyandb.wire.Refusals;
import dev.runfold.banyandb.wire.WireService;
import dev.runfold.engine.Engine;
import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.catalog.CatalogChange;
import dev.runfold.engine.catalog.Column;
import dev.runfold.engine.catalog.Lookup;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.catalog.Registry;
import io.grpc.BindableService;
import io.grpc.ServerServiceDefinition;
import java.util.List;
import java.util.stream.Stream;

/** The registry of measures. */
public final class MeasureRegistry implements BindableService {
    private static final Registry.Kind KIND = Registry.Kind.MEASURE;

    private final CatalogAccess access;

    public MeasureRegistry(Engine engine) {
        access = new CatalogAccess(engine);
    }

    @Override
    public ServerServiceDefinition bindService() {
        return new WireService(DatabaseWire.getDescriptor(), "MeasureRegistryService")
                .unary("Create", OneMeasure.parser(), request -> create(request.getMeasure()))
                .unary("Update", OneMeasure.parser(), request -> update(request.getMeasure()))
                .unary("Delete", ByName.parser(), request -> delete(nameOf(request.getMetadata())))
                .unary("Get", ByName.parser(), request -> get(nameOf(request.getMetadata())))
                .unary("List", ByGroup.parser(), request -> list(request.getGroup()))
                .unary("Exist", ByName.parser(), request -> exist(nameOf(request.getMetadata())))
                .build();
    }

    private Message delete(MeasureName name) {
        return access.delete(new Registry.Key(KIND, name), new CatalogChange.DropMeasure(name, true));
    }

    private Message get(MeasureName name) {
        Catalog catalog = access.read(name.group());
        return OneMeasure.newBuilder()
                .setMeasure(WireMeasures.toWire(catalog, CatalogAccess.find(catalog.measures(), "measure", name)))
                .build();
    }

    private Message list(String group) {
        Catalog catalog = access.readExisting(group);
        DatabaseWire.MeasureList.Builder list = DatabaseWire.MeasureList.newBuilder();
        CatalogAccess.inGroup(catalog.measures(), group)
                .forEach(each -> list.addMeasure(WireMeasures.toWire(catalog, each)));
        return list.build();
    }

    private Message exist(MeasureName name) {
        Catalog catalog = access.read(name.group());
        return DatabaseWire.MeasurePresence.newBuilder()
                .setHasGroup(catalog.groups().containsKey(name.group()))
                .setHasMeasure(catalog.measures().containsKey(name))
                .build();
    }

    private Message create(DatabaseWire.Measure sent) {
        Measure measure = WireMeasures.fromWire(sent, List.of());
        Refusals.require(
                !measure.entity().isEmpty() || sent.getTagFamiliesCount() == 0,
                "a measure needs an entity, or points of one time would replace each other");
        Catalog after = access.change(new CatalogChange.CreateMeasure(measure, false));
        return CatalogAccess.revision(
                after.registry().stampOf(KIND, measure.name()).createdAt());
    }

    private Message update(DatabaseWire.Measure sent) {
        MeasureName name = nameOf(sent.getMetadata());
        Catalog before = access.readToChange(name.group());
        Measure wanted =
                WireMeasures.fromWire(sent, Lookup.measure(before, name).columns());
        Catalog after = access.change(new CatalogChange.RedeclareMeasure(wanted));
        // If another update came right after, its revision would let this client's stale writes through the gate.
        List<Column> stored = after.registry().declaredOf(Lookup.measure(after, name));
        boolean overtaken = !order(stored).equals(order(wanted.tagsAndFields()));
        return CatalogAccess.revision(
                (overtaken ? before : after).registry().stampOf(KIND, name).modifiedAt());
    }

    private static List<Column.Identity> order(List<Column> declared) {
        return Stream.concat(
                        Column.tagsByFamily(declared).values().stream().flatMap(List::stream),
                        Column.fields(declared).stream())
                .map(Column::identity)
                .toList();
    }
}
