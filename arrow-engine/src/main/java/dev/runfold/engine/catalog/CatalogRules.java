package dev.runfold.engine.catalog;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Maps;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Applies changes to a catalog. */
public final class CatalogRules {
    private CatalogRules() {}

    /** Returns the next catalog, or the same instance if the change has nothing to do. */
    public static Catalog apply(Catalog catalog, CatalogChange change) {
        return change instanceof CatalogChange.Timed timed
                ? apply(catalog, timed.change(), timed.now())
                : apply(catalog, change, 0);
    }

    private static Catalog apply(Catalog catalog, CatalogChange change, long now) {
        if (change instanceof CatalogChange.OfRestore restore) {
            // Skips the registrar, since a backup brings its own registry.
            return RestoreRules.apply(catalog, restore);
        }
        Catalog next = step(catalog, change);
        return next.revision() == catalog.revision()
                ? catalog
                : Registrar.complete(catalog, next, change.groupName(), now);
    }

    private static Catalog step(Catalog catalog, CatalogChange change) {
        if (change instanceof CatalogChange.CreateGroup create) {
            return createGroup(catalog, create);
        } else if (change instanceof CatalogChange.AlterGroup alter) {
            return alterGroup(catalog, alter.before(), alter.after());
        } else if (change instanceof CatalogChange.DropGroup drop) {
            return dropGroup(catalog, drop);
        } else if (change instanceof CatalogChange.CreateMeasure create) {
            return createMeasure(catalog, create);
        } else if (change instanceof CatalogChange.AddColumn add) {
            return addColumn(catalog, add);
        } else if (change instanceof CatalogChange.EvolveSchema evolve) {
            return SchemaEvolution.apply(catalog, evolve);
        } else if (change instanceof CatalogChange.RenameMeasure rename) {
            return AlterRules.renameMeasure(catalog, rename);
        } else if (change instanceof CatalogChange.RenameColumn rename) {
            return AlterRules.renameColumn(catalog, rename);
        } else if (change instanceof CatalogChange.DropColumn drop) {
            return AlterRules.dropColumn(catalog, drop);
        } else if (change instanceof CatalogChange.CreateView create) {
            return ViewRules.create(catalog, create);
        } else if (change instanceof CatalogChange.RenameView rename) {
            return ViewRules.rename(catalog, rename);
        } else if (change instanceof CatalogChange.DropView drop) {
            return ViewRules.drop(catalog, drop);
        } else if (change instanceof CatalogChange.SetOnDuplicate set) {
            return setOnDuplicate(catalog, set);
        } else if (change instanceof CatalogChange.BeginMeasure begin) {
            return PendingMeasures.begin(catalog, begin);
        } else if (change instanceof CatalogChange.PublishMeasure publish) {
            return PendingMeasures.publish(catalog, publish);
        } else if (change instanceof CatalogChange.DiscardMeasure discard) {
            return PendingMeasures.discard(catalog, discard.load());
        } else if (change instanceof CatalogChange.RedeclareMeasure redeclare) {
            return RegistryRules.redeclare(catalog, redeclare.measure());
        } else if (change instanceof CatalogChange.EmptyGroup empty) {
            return emptyGroup(catalog, empty.groupName());
        } else if (change instanceof CatalogChange.PutIndexRule put) {
            return RegistryRules.putRule(catalog, put);
        } else if (change instanceof CatalogChange.DropIndexRule drop) {
            return RegistryRules.withRule(catalog, new MeasureName(drop.groupName(), drop.name()), null);
        } else if (change instanceof CatalogChange.PutIndexBinding put) {
            return RegistryRules.putBinding(catalog, put);
        } else if (change instanceof CatalogChange.DropIndexBinding drop) {
            return RegistryRules.withBinding(catalog, new MeasureName(drop.groupName(), drop.name()), null);
        }
        return dropMeasure(catalog, (CatalogChange.DropMeasure) change);
    }

    static Catalog createGroup(Catalog catalog, CatalogChange.CreateGroup create) {
        Group group = create.group();
        SchemaRules.checkGroup(group);
        if (!catalog.groups().containsKey(group.name())) {
            return withGroup(catalog, catalog.revision() + 1, group);
        }
        if (create.ifNotExists()) {
            return catalog;
        }
        throw new RunfoldException(ErrorCode.ALREADY_EXISTS, "group " + group.name() + " already exists");
    }

    private static Catalog alterGroup(Catalog catalog, Group before, Group after) {
        if (!Lookup.group(catalog, before.name()).equals(before)) {
            throw new RunfoldException(
                    ErrorCode.FAILED_PRECONDITION,
                    "group " + before.name() + " has changed meanwhile; run the statement again");
        }
        SchemaRules.checkAlteration(before, after);
        return after.equals(before) ? catalog : withGroup(catalog, before.id(), after);
    }

    private static Catalog dropGroup(Catalog catalog, CatalogChange.DropGroup drop) {
        String name = drop.groupName();
        if (name.equals(Group.PUBLIC)) {
            throw new RunfoldException(
                    ErrorCode.INVALID_STATEMENT, "the group public cannot be dropped; drop its measures instead");
        }
        if (drop.ifExists() && !catalog.groups().containsKey(name)) {
            return catalog;
        }
        Map<String, Group> groups = new HashMap<>(catalog.groups());
        groups.remove(Lookup.group(catalog, name).name());
        Map<MeasureName, Measure> measures = new HashMap<>(catalog.measures());
        if (measures.keySet().removeIf(measure -> measure.group().equals(name)) && !drop.cascade()) {
            throw new RunfoldException(
                    ErrorCode.FAILED_PRECONDITION,
                    "group " + name + " still has measures; DROP GROUP " + SqlText.name(name)
                            + " CASCADE drops them and their data too");
        }
        Map<MeasureName, View> views = new HashMap<>(catalog.views());
        if (views.keySet().removeIf(view -> view.group().equals(name)) && !drop.cascade()) {
            throw new RunfoldException(
                    ErrorCode.FAILED_PRECONDITION,
                    "group " + name + " still has views; DROP GROUP " + SqlText.name(name) + " CASCADE drops them too");
        }
        return next(catalog, groups, measures)
                .withViews(views)
                .withPending(Maps.filterValues(
                        catalog.pending(), measure -> !measure.name().group().equals(name)));
    }

    private static Catalog createMeasure(Catalog catalog, CatalogChange.CreateMeasure create) {
        Measure measure = create.measure();
        Lookup.group(catalog, measure.name().group());
        SchemaRules.checkMeasure(measure);
        if (create.ifNotExists() && catalog.measures().containsKey(measure.name())) {
            return catalog;
        }
        requireFree(catalog, measure.name());
        return withMeasure(catalog, measure.with(catalog.revision() + 1, measure.columns()));
    }

    /** Measures and views share their names. */
    public static void requireFree(Catalog catalog, MeasureName name) {
        ViewRules.requireNoView(catalog, name);
        if (catalog.measures().containsKey(name)) {
            throw new RunfoldException(ErrorCode.ALREADY_EXISTS, "measure " + name + " already exists");
        }
    }

    private static Catalog setOnDuplicate(Catalog catalog, CatalogChange.SetOnDuplicate set) {
        Measure before = Lookup.measure(catalog, set.measure());
        SchemaRules.require(
                before.kind() instanceof KeyedKind,
                "on_duplicate is for keyed measures, and " + before.name() + " has "
                        + String.join(", ", before.kind().settings()));
        Measure after = before.with(new KeyedKind(set.onDuplicate()));
        return after.equals(before) ? catalog : withMeasure(catalog, after);
    }

    private static Catalog addColumn(Catalog catalog, CatalogChange.AddColumn add) {
        Measure before = Lookup.measure(catalog, add.measure());
        List<Column> columns = ImmutableList.<Column>builder()
                .addAll(before.columns())
                .add(add.column())
                .build();
        Measure after = before.with(before.id(), columns);
        SchemaRules.checkMeasure(after);
        return withMeasure(catalog, after);
    }

    private static Catalog dropMeasure(Catalog catalog, CatalogChange.DropMeasure drop) {
        if (drop.ifExists() && !Lookup.exists(catalog, drop.measure())) {
            return catalog;
        }
        MeasureName name = Lookup.measure(catalog, drop.measure()).name();
        return next(catalog, catalog.groups(), OverlayMap.with(catalog.measures(), name, null));
    }

    private static Catalog emptyGroup(Catalog catalog, String group) {
        Lookup.group(catalog, group);
        List<Measure> emptied = catalog.measures().values().stream()
                .filter(measure -> measure.name().group().equals(group))
                .sorted(Comparator.comparingLong(Measure::id))
                .toList();
        Map<MeasureName, Measure> measures = new HashMap<>(catalog.measures());
        long revision = catalog.revision();
        for (Measure measure : emptied) {
            measures.put(measure.name(), measure.with(++revision, measure.columns()));
        }
        return new Catalog(
                revision, catalog.groups(), measures, catalog.views(), catalog.registry(), catalog.pending());
    }

    private static Catalog withGroup(Catalog catalog, long id, Group group) {
        Map<String, Group> groups = new HashMap<>(catalog.groups());
        groups.put(
                group.name(),
                new Group(
                        id,
                        group.name(),
                        group.shards(),
                        group.segmentNanos(),
                        List.copyOf(group.stages()),
                        List.copyOf(group.defaultStages())));
        return next(catalog, groups, catalog.measures());
    }

    static Catalog withMeasure(Catalog catalog, Measure measure) {
        return next(catalog, catalog.groups(), OverlayMap.with(catalog.measures(), measure.name(), measure));
    }

    static Catalog next(Catalog catalog, Map<String, Group> groups, Map<MeasureName, Measure> measures) {
        return catalog.with(
                catalog.revision() + 1,
                Map.copyOf(groups),
                measures,
                catalog.views(),
                catalog.registry(),
                catalog.pending());
    }
}
