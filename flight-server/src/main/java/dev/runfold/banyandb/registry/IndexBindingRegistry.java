package dev.runfold.banyandb.registry;

import static dev.runfold.banyandb.registry.CatalogAccess.nameOf;

import com.google.protobuf.Message;
import dev.runfold.banyandb.generated.CommonWire;
import dev.runfold.banyandb.generated.DatabaseWire;
import dev.runfold.banyandb.generated.DatabaseWire.OneIndexRuleBinding;
import dev.runfold.banyandb.wire.WireTimes;
import dev.runfold.engine.Engine;
import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.catalog.CatalogChange;
import dev.runfold.engine.catalog.IndexBinding;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.catalog.Registry;
import dev.runfold.engine.catalog.TimeRange;
import io.grpc.ServerServiceDefinition;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The registry of the bindings between index rules and measures. */
public final class IndexBindingRegistry extends NamedRegistry<IndexBinding> {

    public IndexBindingRegistry(Engine engine) {
        super(engine, Registry.Kind.INDEX_BINDING, "index rule binding");
    }

    @Override
    public ServerServiceDefinition bindService() {
        return service("IndexRuleBindingRegistryService")
                .unary("Create", OneIndexRuleBinding.parser(), request -> put(request.getIndexRuleBinding(), false))
                .unary("Update", OneIndexRuleBinding.parser(), request -> put(request.getIndexRuleBinding(), true))
                .build();
    }

    @Override
    Map<MeasureName, IndexBinding> all(Catalog catalog) {
        return catalog.registry().bindings();
    }

    @Override
    CatalogChange drop(MeasureName name) {
        return new CatalogChange.DropIndexBinding(name.group(), name.name());
    }

    @Override
    Message one(Catalog catalog, IndexBinding found) {
        return OneIndexRuleBinding.newBuilder()
                .setIndexRuleBinding(toWire(catalog, found))
                .build();
    }

    @Override
    Message many(Catalog catalog, Stream<IndexBinding> found) {
        return DatabaseWire.IndexRuleBindingList.newBuilder()
                .addAllIndexRuleBinding(found.map(each -> toWire(catalog, each)).toList())
                .build();
    }

    @Override
    Message presence(boolean hasGroup, boolean exists) {
        return DatabaseWire.IndexRuleBindingPresence.newBuilder()
                .setHasGroup(hasGroup)
                .setHasIndexRuleBinding(exists)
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
        return CatalogAccess.revision(stamp(after, binding.name()).modifiedAt());
    }

    private DatabaseWire.IndexRuleBinding toWire(Catalog catalog, IndexBinding binding) {
        Registry.Stamp stamp = stamp(catalog, binding.name());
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
