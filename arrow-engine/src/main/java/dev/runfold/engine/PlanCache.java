package dev.runfold.engine;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.runfold.engine.access.Session;
import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.sql.Analyzer;
import dev.runfold.engine.sql.analyze.PlanReader;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Prepared queries by their text. A plan is never used with a catalog other than its own. Thread-safe. */
final class PlanCache {
    private static final int MAX_WEIGHT = 1 << 20;
    /** A plan takes memory even where its text is short. */
    private static final int WEIGHT_PER_PLAN = 512;

    private static final int WEIGHT_PER_COLUMN = 16;

    private final Cache<Key, Prepared> plans = Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumWeight(MAX_WEIGHT)
            .<Key, Prepared>weigher((key, plan) -> WEIGHT_PER_PLAN
                    + key.text().length()
                    + WEIGHT_PER_COLUMN * plan.schema().getFields().size())
            .build();
    private volatile long revision;

    private record Key(String text, String defaultGroup, List<@Nullable DataType> parameterTypes, long revision) {}

    /** The caller still has to check the statement's needs. A plan for which the reader ran is not kept. */
    Prepared analyze(String text, Catalog catalog, Session session, List<Expr.Literal> parameters, PlanReader reader) {
        if (catalog.revision() > revision) {
            revision = catalog.revision();
            plans.invalidateAll();
        }
        List<@Nullable DataType> parameterTypes = new ArrayList<>();
        for (Expr.Literal parameter : parameters) {
            parameterTypes.add(parameter.value() == null ? null : parameter.type());
        }
        Key key = new Key(text, session.defaultGroup(), parameterTypes, catalog.revision());
        Prepared prepared = plans.getIfPresent(key);
        // A caller who lacks a right gets a new analysis: a cached plan's error would reveal group names.
        if (prepared == null
                || !prepared.statement().needs().stream()
                        .allMatch(need -> session.rights().test(need.right(), need.group()))) {
            AtomicBoolean readData = new AtomicBoolean();
            prepared = new Prepared(Analyzer.analyze(text, catalog, session, parameterTypes, query -> {
                readData.set(true);
                return reader.rows(query);
            }));
            if (prepared.returnsRows() && !readData.get()) {
                plans.put(key, prepared);
            }
        }
        return prepared;
    }
}
