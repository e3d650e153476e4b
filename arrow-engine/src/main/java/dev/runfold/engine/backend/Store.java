package dev.runfold.engine.backend;

import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.catalog.CatalogChange;
import dev.runfold.engine.catalog.Group;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.Stage;
import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.exchange.PartialSource;
import dev.runfold.engine.exec.operator.Deletion;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.generated.StorageStats;
import dev.runfold.engine.plan.SystemTable;
import dev.runfold.engine.storage.write.Share;
import dev.runfold.engine.storage.write.WriteRequest;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** Where an engine's catalog and shards are. Thread-safe. */
public interface Store extends PartialSource, AutoCloseable {
    /** The catalog, with every change that was acknowledged before the call. */
    Catalog catalog();

    /** The catalog as it was when last asked for, or a later one. It costs nothing. */
    default Catalog knownCatalog() {
        return catalog();
    }

    /** Returns once the change is durable. */
    void change(CatalogChange change);

    /**
     * Makes a change once {@code count} has found none of the group's points before a time; it throws if it does. The
     * caller holds back its own writes. A store that has other writers sees to those, and may count again.
     */
    default void changeIfNoneBefore(CatalogChange change, Group group, long time, Runnable count) {
        count.run();
        change(change);
    }

    /** Returns once the points are durable and visible. */
    void write(WriteRequest request);

    /** Writes shares of several measures of one group. Each shard stores all of its shares with one sync. */
    void write(List<Share> shares);

    /** Returns how many points it deleted, once that is durable. It keeps to the context's memory and time. */
    long delete(Deletion deletion, QueryContext context);

    /** Begins a load into a measure, which may be a pending one. */
    LoadWriter load(Measure measure, long id);

    /** Flushes a group, and with {@code compact} also merges its parts. */
    void maintain(Group group, boolean compact);

    /** The rows of {@link SystemTable#NODES} or {@link SystemTable#SHARDS}, for the groups that are visible. */
    List<List<Expr>> list(SystemTable table, Predicate<String> visibleGroups);

    /** The state of the storage of each node that answers, by the node's name. */
    default Map<String, StorageStats> stats() {
        return Map.of();
    }

    /** Ends the merges that run in this process. A COMPACT that waits for one fails. */
    default void interruptMerges() {}

    /** All that was acknowledged before the call. Points that have to be read are read by {@code queries}. */
    default Backup backup(long now, Supplier<QueryContext> queries) {
        return new PointBackup(catalog(), this, now, queries);
    }

    /** The stage with the nearest nodes and replicas that this store can provide. */
    default Stage fit(Stage stage) {
        return stage;
    }

    /** No query may be open. */
    @Override
    void close();
}
