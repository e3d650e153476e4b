package dev.runfold.banyandb.registry;

import static dev.runfold.banyandb.registry.CatalogAccess.nameOf;

import com.google.protobuf.Message;
import dev.runfold.banyandb.generated.DatabaseWire;
import dev.runfold.banyandb.generated.DatabaseWire.OneIndexRule;
import dev.runfold.banyandb.wire.WireTimes;
import dev.runfold.engine.Engine;
import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.catalog.CatalogChange;
import dev.runfold.engine.catalog.IndexRule;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.catalog.Registry;
import io.grpc.ServerServiceDefinition;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

public final class IndexRuleRegistry extends NamedRegistry<IndexRule> {

    public IndexRuleRegistry(Engine engine) {
        super(engine, Registry.Kind.INDEX_RULE, "index rule");
    }

    @Override
    public ServerServiceDefinition bindService() {
        return service("IndexRuleRegistryService")
                .unary("Create", OneIndexRule.parser(), request -> put(request.getIndexRule(), false))
                .unary("Update", OneIndexRule.parser(), request -> put(request.getIndexRule(), true))
                .build();
    }

    @Override
    Map<MeasureName, IndexRule> all(Catalog catalog) {
        return catalog.registry().rules();
    }

    @Override
    CatalogChange drop(MeasureName name) {
        return new CatalogChange.DropIndexRule(name.group(), name.name());
    }

    @Override
    Message one(Catalog catalog, IndexRule found) {
        return OneIndexRule.newBuilder().setIndexRule(toWire(catalog, found)).build();
    }

    @Override
    Message many(Catalog catalog, Stream<IndexRule> found) {
        return DatabaseWire.IndexRuleList.newBuilder()
                .addAllIndexRule(found.map(each -> toWire(catalog, each)).toList())
                .build();
    }

    @Override
    Message presence(boolean hasGroup, boolean exists) {
        return DatabaseWire.IndexRulePresence.newBuilder()
                .setHasGroup(hasGroup)
                .setHasIndexRule(exists)
                .build();
    }

    private Message put(DatabaseWire.IndexRule sent, boolean replace) {
        IndexRule rule = new IndexRule(
                nameOf(sent.getMetadata()),
                sent.getMetadata().getId(),
                List.copyOf(sent.getTagsList()),
                sent.getTypeValue(),
                sent.getAnalyzer(),
                sent.getNoSort());
        Catalog after = access.change(new CatalogChange.PutIndexRule(rule, replace));
        return CatalogAccess.revision(stamp(after, rule.name()).modifiedAt());
    }

    private DatabaseWire.IndexRule toWire(Catalog catalog, IndexRule rule) {
        Registry.Stamp stamp = stamp(catalog, rule.name());
        return DatabaseWire.IndexRule.newBuilder()
                .setMetadata(CatalogAccess.metadata(rule.name(), stamp).setId(rule.id()))
                .addAllTags(rule.tags())
                .setTypeValue(rule.type())
                .setAnalyzer(rule.analyzer())
                .setNoSort(rule.noSort())
                .setCreatedAt(WireTimes.of(stamp.createdAt()))
                .setUpdatedAt(WireTimes.of(stamp.modifiedAt()))
                .build();
    }
}
