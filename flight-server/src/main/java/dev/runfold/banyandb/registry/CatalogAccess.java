package dev.runfold.banyandb.registry;

import dev.runfold.banyandb.generated.CommonWire;
import dev.runfold.banyandb.generated.DatabaseWire;
import dev.runfold.banyandb.wire.Refusals;
import dev.runfold.engine.Engine;
import dev.runfold.engine.access.Right;
import dev.runfold.engine.access.Session;
import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.catalog.CatalogChange;
import dev.runfold.engine.catalog.Lookup;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.catalog.Registry;
import dev.runfold.engine.plan.Statement;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.server.rpc.GuardedCall;
import java.util.Comparator;
import java.util.List;
import java.util.Map;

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

    /** By name. */
    static <T> List<T> inGroup(Map<MeasureName, T> all, String group) {
        return all.entrySet().stream()
                .filter(entry -> entry.getKey().group().equals(group))
                .sorted(Comparator.comparing(entry -> entry.getKey().name()))
                .map(Map.Entry::getValue)
                .toList();
    }

    static <T> T find(Map<MeasureName, T> all, String what, MeasureName name) {
        T found = all.get(name);
        if (found == null) {
            List<String> known = all.keySet().stream()
                    .filter(other -> other.group().equals(name.group()))
                    .map(MeasureName::name)
                    .toList();
            throw new RunfoldException(
                    ErrorCode.NOT_FOUND, "there is no " + what + " " + name + Lookup.suggestion(name.name(), known));
        }
        return found;
    }

    static DatabaseWire.Revision revision(long modRevision) {
        return DatabaseWire.Revision.newBuilder().setModRevision(modRevision).build();
    }

    /** Any right on the group will do, since writers need its schemas too. */
    Catalog read(String group) {
        Refusals.require(!group.isEmpty(), "the request names no group");
        if (!session().sees(group)) {
            session().require(Right.READ, group);
        }
        return engine.catalog();
    }

    /** As {@link #read}, for a group that must exist. */
    Catalog readExisting(String group) {
        Catalog catalog = read(group);
        Lookup.group(catalog, group, session()::sees);
        return catalog;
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

    /** Deleting what is not there is no error; the reply says that nothing was deleted. */
    DatabaseWire.Deletion delete(Registry.Key key, CatalogChange drop) {
        if (!readToChange(drop.groupName()).registry().stamps().containsKey(key)) {
            return DatabaseWire.Deletion.getDefaultInstance();
        }
        long time = change(drop).registry().lastChange();
        return DatabaseWire.Deletion.newBuilder()
                .setDeleted(true)
                .setDeleteTime(time)
                .setModRevision(time)
                .build();
    }
}
