package dev.runfold.banyandb.registry;

import static dev.runfold.banyandb.registry.CatalogAccess.nameOf;

import com.google.protobuf.Message;
import dev.runfold.banyandb.generated.DatabaseWire;
import dev.runfold.banyandb.generated.DatabaseWire.ByGroup;
import dev.runfold.banyandb.generated.DatabaseWire.ByName;
import dev.runfold.banyandb.wire.WireService;
import dev.runfold.engine.Engine;
import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.catalog.CatalogChange;
import dev.runfold.engine.catalog.Lookup;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.catalog.Registry;
import io.grpc.BindableService;
import java.util.Comparator;
import java.util.Map;
import java.util.stream.Stream;

/** The calls that the registries of measures, index rules and bindings share. Each keeps things by group and name. */
abstract class NamedRegistry<T> implements BindableService {
    final CatalogAccess access;
    private final Registry.Kind kind;
    private final String noun;

    NamedRegistry(Engine engine, Registry.Kind kind, String noun) {
        access = new CatalogAccess(engine);
        this.kind = kind;
        this.noun = noun;
    }

    abstract Map<MeasureName, T> all(Catalog catalog);

    abstract CatalogChange drop(MeasureName name);

    /** The reply to Get. */
    abstract Message one(Catalog catalog, T found);

    /** The reply to List. */
    abstract Message many(Catalog catalog, Stream<T> found);

    /** The reply to Exist. */
    abstract Message presence(boolean hasGroup, boolean exists);

    /** The service with every call but Create and Update. */
    final WireService service(String name) {
        return new WireService(DatabaseWire.getDescriptor(), name)
                .unary("Delete", ByName.parser(), request -> delete(nameOf(request.getMetadata())))
                .unary("Get", ByName.parser(), request -> get(nameOf(request.getMetadata())))
                .unary("List", ByGroup.parser(), request -> list(request.getGroup()))
                .unary("Exist", ByName.parser(), request -> exist(nameOf(request.getMetadata())));
    }

    final Registry.Stamp stamp(Catalog catalog, MeasureName name) {
        return catalog.registry().stampOf(kind, name);
    }

    /** Deleting what is not there is no error; the reply says that nothing was deleted. */
    private Message delete(MeasureName name) {
        if (!all(access.readToChange(name.group())).containsKey(name)) {
            return DatabaseWire.Deletion.getDefaultInstance();
        }
        long time = access.change(drop(name)).registry().lastChange();
        return DatabaseWire.Deletion.newBuilder()
                .setDeleted(true)
                .setDeleteTime(time)
                .setModRevision(time)
                .build();
    }

    private Message get(MeasureName name) {
        Catalog catalog = access.read(name.group());
        return one(catalog, Lookup.inGroup(all(catalog), noun, name));
    }

    private Message list(String group) {
        Catalog catalog = access.read(group);
        Lookup.group(catalog, group, CatalogAccess.session()::sees);
        return many(
                catalog,
                all(catalog).entrySet().stream()
                        .filter(entry -> entry.getKey().group().equals(group))
                        .sorted(Comparator.comparing(entry -> entry.getKey().name()))
                        .map(Map.Entry::getValue));
    }

    private Message exist(MeasureName name) {
        Catalog catalog = access.read(name.group());
        return presence(catalog.groups().containsKey(name.group()), all(catalog).containsKey(name));
    }
}
