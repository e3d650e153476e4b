package dev.runfold.engine.catalog;

import com.google.common.collect.Maps;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.util.HashMap;
import java.util.Map;

/** The changes that begin and end the measures that loads fill out of sight. */
public final class PendingMeasures {
    private PendingMeasures() {}

    static Catalog begin(Catalog catalog, CatalogChange.BeginMeasure begin) {
        Measure measure = begin.measure();
        Lookup.group(catalog, measure.name().group());
        SchemaRules.checkMeasure(measure);
        ViewRules.requireNoView(catalog, measure.name());
        Map<Long, Measure> pending = new HashMap<>(catalog.pending());
        pending.put(begin.load(), measure.with(catalog.revision() + 1, measure.columns()));
        return CatalogRules.next(catalog, catalog.groups(), catalog.measures()).withPending(pending);
    }

    /** The measure that a load has begun in a group. */
    public static Measure of(Catalog catalog, String group, long load) {
        Measure measure = catalog.pending().get(load);
        if (measure == null) {
            throw new RunfoldException(ErrorCode.NOT_FOUND, "group " + group + " was dropped during the load");
        }
        return measure;
    }

    static Catalog publish(Catalog catalog, CatalogChange.PublishMeasure publish) {
        Measure measure = of(catalog, publish.groupName(), publish.load());
        // The drop is a change of its own, so that the registry forgets the old measure.
        Catalog free = publish.replace()
                ? CatalogRules.apply(catalog, new CatalogChange.DropMeasure(measure.name(), true))
                : catalog;
        CatalogRules.requireFree(free, measure.name());
        return CatalogRules.withMeasure(without(free, publish.load()), measure);
    }

    static Catalog discard(Catalog catalog, long load) {
        return catalog.pending().containsKey(load)
                ? CatalogRules.next(without(catalog, load), catalog.groups(), catalog.measures())
                : catalog;
    }

    private static Catalog without(Catalog catalog, long load) {
        return catalog.withPending(Maps.filterKeys(catalog.pending(), other -> other != load));
    }
}
