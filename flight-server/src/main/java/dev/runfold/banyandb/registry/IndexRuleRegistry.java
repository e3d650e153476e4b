package dev.runfold.banyandb.registry;

import static dev.runfold.banyandb.registry.CatalogAccess.nameOf;

import com.google.protobuf.Message;
import dev.runfold.banyandb.generated.DatabaseWire;
import dev.runfold.banyandb.generated.DatabaseWire.ByGroup;
import dev.runfold.banyandb.generated.DatabaseWire.ByName;
import dev.runfold.banyandb.generated.DatabaseWire.OneIndexRule;
import dev.runfold.banyandb.wire.WireService;
import dev.runfold.banyandb.wire.WireTimes;
import dev.runfold.engine.Engine;
import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.catalog.CatalogChange;
import dev.runfold.engine.catalog.IndexRule;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.catalog.Registry;
import io.grpc.BindableService;
import io.grpc.ServerServiceDefinition;
import java.util.List;

/** The registry of index rules. */
public final class IndexRuleRegistry implements BindableService {
    private static final Registry.Kind KIND = Registry.Kind.INDEX_RULE;

    private final CatalogAccess access;

    public IndexRuleRegistry(Engine engine) {
        access = new CatalogAccess(engine);
    }

    @Override
    public ServerServiceDefinition bindService() {
        return new WireService(DatabaseWire.getDescriptor(), "IndexRuleRegistryService")
                .unary("Create", OneIndexRule.parser(), request -> put(request.getIndexRule(), false))
                .unary("Update", OneIndexRule.parser(), request -> put(request.getIndexRule(), true))
                .unary("Delete", ByName.parser(), request -> delete(nameOf(request.getMetadata())))
                .unary("Get", ByName.parser(), request -> get(nameOf(request.getMetadata())))
                .unary("List", ByGroup.parser(), request -> list(request.getGroup()))
                .unary("Exist", ByName.parser(), request -> exist(nameOf(request.getMetadata())))
                .build();
    }

    private Message delete(MeasureName name) {
        return access.delete(new Registry.Key(KIND, name), new CatalogChange.DropIndexRule(name.group(), name.name()));
    }

    private Message get(MeasureName name) {
        Catalog catalog = access.read(name.group());
        return OneIndexRule.newBuilder()
                .setIndexRule(
                        toWire(catalog, CatalogAccess.find(catalog.registry().rules(), "index rule", name)))
                .build();
    }

    private Message list(String group) {
        Catalog catalog = access.readExisting(group);
        DatabaseWire.IndexRuleList.Builder list = DatabaseWire.IndexRuleList.newBuilder();
        CatalogAccess.inGroup(catalog.registry().rules(), group)
                .forEach(each -> list.addIndexRule(toWire(catalog, each)));
        return list.build();
    }

    private Message exist(MeasureName name) {
        Catalog catalog = access.read(name.group());
        return DatabaseWire.IndexRulePresence.newBuilder()
                .setHasGroup(catalog.groups().containsKey(name.group()))
                .setHasIndexRule(catalog.registry().rules().containsKey(name))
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
        return CatalogAccess.revision(
                after.registry().stampOf(KIND, rule.name()).modifiedAt());
    }

    private static DatabaseWire.IndexRule toWire(Catalog catalog, IndexRule rule) {
        Registry.Stamp stamp = catalog.registry().stampOf(KIND, rule.name());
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
