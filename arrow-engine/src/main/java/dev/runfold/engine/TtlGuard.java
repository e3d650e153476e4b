package dev.runfold.engine;

import static java.util.stream.Collectors.joining;

import com.google.common.util.concurrent.Striped;
import dev.runfold.engine.backend.Store;
import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.catalog.CatalogChange;
import dev.runfold.engine.catalog.CatalogRules;
import dev.runfold.engine.catalog.Durations;
import dev.runfold.engine.catalog.Group;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.Stage;
import dev.runfold.engine.exec.operator.Execution;
import dev.runfold.engine.exec.operator.Program;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.function.aggregate.AggregateCall;
import dev.runfold.engine.plan.logical.Plan;
import dev.runfold.engine.plan.logical.Statement;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.DataType;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Refuses a shorter ttl that would expire stored points. It counts them with queries, so any store will do. Of two changes
 * that start from the same settings, the catalog refuses the later. Thread-safe.
 */
final class TtlGuard {
    private static final int GROUP_LOCKS = 64;

    private final Store store;

    /** Shared by a group's writes, and exclusive from the count to the change, so that no point is stored in between. */
    private final Striped<ReadWriteLock> locks = Striped.readWriteLock(GROUP_LOCKS);

    TtlGuard(Store store) {
        this.store = store;
    }

    /** Runs work that checks points against the group's ttl and then stores them. */
    <T> T storing(String group, Supplier<T> work) {
        Lock lock = locks.get(group).readLock();
        lock.lock();
        try {
            return work.get();
        } finally {
            lock.unlock();
        }
    }

    /** Makes a statement's change, unless it is guarded and would expire points. */
    void change(Statement.ChangeCatalog statement, long now, Function<Program, Execution> planner) {
        CatalogChange timed = new CatalogChange.Timed(statement.change(), now);
        if (!statement.guardsTtl()
                || !(statement.change() instanceof CatalogChange.AlterGroup alter)
                || alter.after().oldestLiveTime(now) <= alter.before().oldestLiveTime(now)) {
            store.change(timed);
            return;
        }
        Lock lock = locks.get(alter.groupName()).writeLock();
        lock.lock();
        try {
            // Fails early if the group's settings have changed, since a count by the old ones would mean nothing.
            CatalogRules.apply(store.catalog(), timed);
            store.changeIfNoneBefore(
                    timed,
                    alter.before(),
                    alter.after().oldestLiveTime(now),
                    () -> requireNoneExpire(alter, store.catalog(), now, planner));
        } finally {
            lock.unlock();
        }
    }

    private static void requireNoneExpire(
            CatalogChange.AlterGroup alter, Catalog catalog, long now, Function<Program, Execution> planner) {
        Group group = alter.before();
        long points = 0;
        for (Measure measure : catalog.measures().values()) {
            long oldest = alter.after().oldestLiveTime(measure, now);
            if (measure.name().group().equals(group.name()) && oldest > group.oldestLiveTime(measure, now)) {
                try (Execution count = planner.apply(new Program(countBefore(oldest, group, measure)))) {
                    points += Objects.requireNonNull(count.start().next())
                            .column(0)
                            .word(0);
                }
            }
        }
        if (points > 0) {
            throw new RunfoldException(
                    ErrorCode.FAILED_PRECONDITION,
                    "a ttl of " + ttl(alter.after()) + " would expire " + points
                            + (points == 1 ? " stored point" : " stored points")
                            + " of group " + group.name() + " at once and for good; nothing was changed."
                            + " If that is what you mean, end the statement with FORCE");
        }
    }

    private static Plan countBefore(long oldest, Group group, Measure measure) {
        Expr time = new Expr.ColumnRef(Measure.TIME, DataType.TIMESTAMP);
        List<String> stages = group.stages().stream().map(Stage::name).toList();
        Plan expiring = new Plan.Scan(
                List.of(new Plan.Member(group, measure, stages, List.of(time))),
                List.of(DataType.TIMESTAMP),
                new Expr.Call(Op.LT, List.of(time, new Expr.Literal(DataType.TIMESTAMP, oldest)), DataType.BOOL));
        AggregateCall count = AggregateCall.of("count", AggregateCall.STAR);
        return new Plan.Aggregate(expiring, List.of(), List.of(count));
    }

    private static String ttl(Group group) {
        return group.stages().stream()
                .map(stage ->
                        Durations.spell(stage.ttlNanos()) + (group.stages().size() > 1 ? " in " + stage.name() : ""))
                .collect(joining(" and then "));
    }
}
