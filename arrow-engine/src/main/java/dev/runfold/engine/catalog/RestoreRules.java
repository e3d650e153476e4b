package dev.runfold.engine.catalog;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** The changes that bring a backup's catalog into another. Its measures are pending, with new ids, until all are filled. */
public final class RestoreRules {
    private RestoreRules() {}

    /** Refuses a target that has anything but groups, or in which the backup's points would not keep their ages. */
    public static void requireRestorable(Catalog target, Catalog backup) {
        MeasureName any = Iterables.getFirst(names(target), null);
        if (any != null) {
            throw new RunfoldException(
                    ErrorCode.ALREADY_EXISTS,
                    "the database is not empty: it has " + any + "; restore into one with no measures or views");
        }
        for (Group group : backup.groups().values()) {
            Group own = target.groups().get(group.name());
            if (own != null && !isUntouched(own)) {
                requireSameAges(own, group);
            }
        }
    }

    /** Whether a group is the one that every database starts with, and so has no settings that anyone chose. */
    public static boolean isUntouched(Group group) {
        return group.equals(Group.withDefaults(Group.PUBLIC));
    }

    static Catalog apply(Catalog catalog, CatalogChange.OfRestore change) {
        if (change instanceof CatalogChange.BeginRestore begin) {
            return begin(catalog, begin);
        } else if (change instanceof CatalogChange.PublishRestore publish) {
            return publish(catalog, publish);
        }
        Map<Long, Measure> pending = new HashMap<>(catalog.pending());
        ((CatalogChange.DiscardRestore) change).loads().forEach(pending::remove);
        return CatalogRules.next(catalog, catalog.groups(), catalog.measures()).withPending(pending);
    }

    private static Catalog begin(Catalog catalog, CatalogChange.BeginRestore begin) {
        Map<Long, Measure> pending = new HashMap<>(catalog.pending());
        long revision = catalog.revision();
        for (Map.Entry<Long, Measure> load : begin.measuresByLoad().entrySet()) {
            Measure measure = load.getValue();
            Lookup.group(catalog, measure.name().group());
            SchemaRules.checkMeasure(measure);
            pending.put(load.getKey(), measure.with(++revision, measure.columns()));
        }
        return catalog.with(
                revision, catalog.groups(), catalog.measures(), catalog.views(), catalog.registry(), pending);
    }

    /** What others have created meanwhile stays, unless it has one of the backup's names. */
    private static Catalog publish(Catalog catalog, CatalogChange.PublishRestore publish) {
        Catalog backup = publish.backup();
        backup.groups().values().forEach(group -> requireSameAges(Lookup.group(catalog, group.name()), group));
        for (MeasureName name : names(backup)) {
            Lookup.group(catalog, name.group());
        }
        Iterables.concat(backup.measures().keySet(), backup.views().keySet())
                .forEach(name -> CatalogRules.requireFree(catalog, name));
        Map<Long, Measure> pending = new HashMap<>(catalog.pending());
        Map<MeasureName, Measure> measures = new HashMap<>(catalog.measures());
        for (long load : publish.loads()) {
            Measure filled = pending.remove(load);
            if (filled == null) {
                throw new RunfoldException(
                        ErrorCode.NOT_FOUND,
                        "a group was dropped during the restore, or it took over " + LoadIds.LIMIT.toHours()
                                + " hours");
            }
            measures.put(filled.name(), filled);
        }
        Registry own = catalog.registry();
        Registry added = backup.registry();
        return new Catalog(
                catalog.revision() + 1,
                catalog.groups(),
                measures,
                union(catalog.views(), backup.views()),
                new Registry(
                        Math.max(own.lastChange(), added.lastChange()),
                        union(own.stamps(), added.stamps()),
                        union(own.declared(), added.declared()),
                        union(own.rules(), added.rules()),
                        union(own.bindings(), added.bindings())),
                pending);
    }

    private static void requireSameAges(Group own, Group backedUp) {
        if (!ages(own).equals(ages(backedUp)) || !own.defaultStages().equals(backedUp.defaultStages())) {
            throw new RunfoldException(
                    ErrorCode.FAILED_PRECONDITION,
                    "group " + own.name() + " has other stages or ttls than in the backup, where it has "
                            + backedUp.stages().stream()
                                    .map(stage -> stage.name()
                                            + (stage.ttlNanos() == Stage.FOREVER
                                                    ? " with no ttl"
                                                    : " for " + Durations.spell(stage.ttlNanos())))
                                    .collect(Collectors.joining(" and then "))
                            + "; alter or drop the group");
        }
    }

    private static List<Stage> ages(Group group) {
        return Lists.transform(group.stages(), stage -> new Stage(stage.name(), stage.ttlNanos(), "", 0));
    }

    private static Iterable<MeasureName> names(Catalog catalog) {
        return Iterables.concat(
                catalog.measures().keySet(),
                catalog.views().keySet(),
                catalog.registry().rules().keySet(),
                catalog.registry().bindings().keySet());
    }

    private static <K, V> Map<K, V> union(Map<K, V> first, Map<K, V> second) {
        Map<K, V> both = new HashMap<>(first);
        both.putAll(second);
        return both;
    }
}
