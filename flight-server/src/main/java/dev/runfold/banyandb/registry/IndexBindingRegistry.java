package dev.runfold.banyandb.registry;

import static dev.runfold.banyandb.registry.CatalogAccess.nameOf;

import com.google.protobuf.Message;
import dev.runfold.banyandb.generated.CommonWire;
import dev.runfold.banyandb.generated.DatabaseWire;
import dev.runfold.banyandb.generated.DatabaseWire.ByGroup;
import dev.runfold.banyandb.generated.DatabaseWire.ByName;
import dev.runfold.banyandb.generated.DatabaseWire.OneIndexRuleBinding;
import dev.runfold.banyandb.wire.WireService;
import dev.runfold.banyandb.wire.WireTimes;
import dev.runfold.engine.Engine;
import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.catalog.CatalogChange;
import dev.runfold.engine.catalog.IndexBinding;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.catalog.Registry;
import dev.runfold.engine.catalog.TimeRange;
import io.grpc.BindableService;
import io.grpc.ServerServiceDefinition;
import java.util.List;

/** The registry of the bindings between index rules and measures. */
public final class IndexBindingRegistry implements BindableService {
    private static final Registry.Kind KIND = Registry.Kind.INDEX_BINDING;

    private final CatalogAccess access;

    public IndexBindingRegistry(Engine engine) {
        access = new CatalogAccess(engine);
    }

    @Override
    public ServerServiceDefinition bindService() {
        return new WireService(DatabaseWire.getDescriptor(), "IndexRuleBindingRegistryService")
                .unary("Create", OneIndexRuleBinding.parser(), request -> put(request.getIndexRuleBinding(), false))
                .unary("Update", OneIndexRuleBinding.parser(), request -> put(request.getIndexRuleBinding(), true))
                .unary("Delete", ByName.parser(), request -> delete(nameOf(request.getMetadata())))
                .unary("Get", ByName.parser(), request -> get(nameOf(request.getMetadata())))
                .unary("List", ByGroup.parser(), request -> list(request.getGroup()))
                .unary("Exist", ByName.parser(), request -> exist(nameOf(request.getMetadata())))
                .build();
    }

    private Message delete(MeasureName name) {
        return access.delete(
                new Registry.Key(KIND, name), new CatalogChange.DropIndexBinding(name.group(), name.name()));
    }

    private Message get(MeasureName name) {
        Catalog catalog = access.read(name.group());
        return OneIndexRuleBinding.newBuilder()
                .setIndexRuleBinding(
                        toWire(catalog, CatalogAccess.find(catalog.registry().bindings(), "index rule binding", name)))
                .build();
    }

    private Message list(String group) {
        Catalog catalog = access.readExisting(group);
        DatabaseWire.IndexRuleBindingList.Builder list = DatabaseWire.IndexRuleBindingList.newBuilder();
        CatalogAccess.inGroup(catalog.registry().bindings(), group)
                .forEach(each -> list.addIndexRuleBinding(toWire(catalog, each)));
        return list.build();
    }

    private Message exist(MeasureName name) {
        Catalog catalog = access.read(name.group());
        return DatabaseWire.IndexRuleBindingPresence.newBuilder()
                .setHasGroup(catalog.groups().containsKey(name.group()))
                .setHasIndexRuleBinding(catalog.registry().bindings().containsKey(name))
                .build();
    }

    private Message put(DatabaseWire.IndexRuleBinding sent, boolean replace) {
        WireGroups.requireMeasures(sent.getSubject().getCatalog(), "the subject");
        IndexBinding binding = new IndexBinding(
                nameOf(sent.getMetadata()),
                List.copyOf(sent.getRulesList()),
                sent.getSubject().getName(),
                new TimeRange(
                        WireTimes.nearest(sent.getBeginAt()),
                        sent.hasExpireAt() ? WireTimes.nearest(sent.getExpireAt()) : Long.MAX_VALUE));
        Catalog after = access.change(new CatalogChange.PutIndexBinding(binding, replace));
        return CatalogAccess.revision(
                after.registry().stampOf(KIND, binding.name()).modifiedAt());
    }

    private static DatabaseWire.IndexRuleBinding toWire(Catalog catalog, IndexBinding binding) {
        Registry.Stamp stamp = catalog.registry().stampOf(KIND, binding.name());
        return DatabaseWire.IndexRuleBinding.newBuilder()
                .setMetadata(CatalogAccess.metadata(binding.name(), stamp))
                .addAllRules(binding.rules())
                .setSubject(DatabaseWire.Subject.newBuilder()
                        .setCatalog(CommonWire.Catalog.CATALOG_MEASURE)
                        .setName(binding.measure()))
                .setBeginAt(WireTimes.of(binding.period().first()))
                .setExpireAt(WireTimes.of(binding.period().last()))
                .setCreatedAt(WireTimes.of(stamp.createdAt()))
                .setUpdatedAt(WireTimes.of(stamp.modifiedAt()))
                .build();
    }
}
