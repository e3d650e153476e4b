package dev.runfold.banyandb.registry;

import dev.runfold.banyandb.generated.CommonWire;
import dev.runfold.banyandb.generated.DatabaseWire;
import dev.runfold.banyandb.wire.Refusals;
import dev.runfold.engine.Engine;
import dev.runfold.engine.access.Right;
import dev.runfold.engine.access.Session;
import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.catalog.CatalogChange;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.catalog.Registry;
import dev.runfold.engine.plan.logical.Statement;
import dev.runfold.server.limit.GuardedCall;
import java.util.List;

/** The catalog as the current call's user may read and change it. */
final class CatalogAccess {
    private final Engine engine;

    CatalogAccess(Engine engine) {
        this.engine = engine;
    }

    static Session session() {
        return GuardedCall.current().caller().session();
    }

    static MeasureName nameOf(CommonWire.Metadata metadata) {
        Refusals.require(
                !metadata.getGroup().isEmpty() && !metadata.getName().isEmpty(), "metadata needs a group and a name");
        return new MeasureName(metadata.getGroup(), metadata.getName());
    }

    static CommonWire.Metadata.Builder metadata(MeasureName name, Registry.Stamp stamp) {
        return CommonWire.Metadata.newBuilder()
                .setGroup(name.group())
                .setName(name.name())
                .setCreateRevision(stamp.createdAt())
                .setModRevision(stamp.modifiedAt());
    }

    static DatabaseWire.Revision revision(long modRevision) {
        return DatabaseWire.Revision.newBuilder().setModRevision(modRevision).build();
    }

    /** The catalog, if the caller has any right on the group, since writers need its schemas too. */
    Catalog read(String group) {
        Refusals.require(!group.isEmpty(), "the request names no group");
        if (!session().sees(group)) {
            session().require(Right.READ, group);
        }
        return engine.catalog();
    }

    Catalog readToChange(String group) {
        session().require(Right.ADMIN, group);
        return read(group);
    }

    /** Returns the catalog after the change. */
    Catalog change(CatalogChange change) {
        Statement statement = new Statement(
                new Statement.ChangeCatalog(change),
                List.of(),
                List.of(new Statement.Need(Right.ADMIN, change.groupName())));
        GuardedCall.current()
                .write(() -> engine.run(statement, session(), List.of()).close());
        return engine.catalog();
    }
}
