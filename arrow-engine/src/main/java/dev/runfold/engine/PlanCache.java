package dev.runfold.engine;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.runfold.engine.access.Session;
import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.plan.Statement;
import dev.runfold.engine.sql.Analyzer;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Analyzed queries by their text. A plan is never used with a catalog other than its own. Thread-safe. */
final class PlanCache {
    private static final int MAX_WEIGHT = 1 << 20;
    /** A plan takes memory even where its text is short. */
    private static final int WEIGHT_PER_PLAN = 512;

    private final Cache<Key, Statement> plans = Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumWeight(MAX_WEIGHT)
            .<Key, Statement>weigher((key, plan) -> WEIGHT_PER_PLAN + key.text().length())
            .build();
    private volatile long revision;

    private record Key(String text, String defaultGroup, List<@Nullable DataType> parameterTypes, long revision) {}

    /** The caller still has to check the statement's needs. */
    Statement analyze(String text, Catalog catalog, Session session, List<@Nullable DataType> parameterTypes) {
        if (catalog.revision() > revision) {
            revision = catalog.revision();
            plans.invalidateAll();
        }
        Key key = new Key(text, session.defaultGroup(), new ArrayList<>(parameterTypes), catalog.revision());
        Statement statement = plans.getIfPresent(key);
        if (statement == null) {
            statement = Analyzer.analyze(text, catalog, session, parameterTypes);
            if (statement.action() instanceof Statement.Query || statement.action() instanceof Statement.Explain) {
                plans.put(key, statement);
            }
        }
        return statement;
    }
}
