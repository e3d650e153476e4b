package dev.runfold.cluster.replica;

import dev.runfold.cluster.generated.DeleteRows;
import dev.runfold.cluster.state.ShardCommands;
import dev.runfold.cluster.state.Topology;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.operator.Deletion;
import dev.runfold.engine.exec.scan.MatchingRows;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Fallibility;
import dev.runfold.engine.storage.shard.RowFinder;
import dev.runfold.engine.storage.shard.ShardApplier;
import java.time.Duration;

/**
 * The deletes of one copy of a shard. The log holds a delete's condition, and each copy finds the rows for itself. The
 * leader first tries the delete on the very points that it will meet, so no copy has to apply one that fails.
 */
record LoggedDeletes(NodeContext node, ShardApplier applier) {
    /** Returns the delete as it is to be logged, or raises its error. {@code changes} is the copy's count so far. */
    DeleteRows check(DeleteRows asked, long changes) {
        Topology topology = node.cluster().current();
        Measure measure = topology.measure(asked.getMeasure());
        if (measure == null) {
            throw Topology.dropped("the measure");
        }
        Expr condition = ShardCommands.condition(asked);
        Deletion.requireColumns(measure, condition);
        DeleteRows.Builder checked = asked.toBuilder().setChanges(changes);
        try (QueryContext context = node.runtime()
                .admit(node.settings()
                        .withQueryMemory(asked.getMemory())
                        .withQueryTimeout(Duration.ofNanos(asked.getTimeoutNanos())))) {
            checked.setRows(applier.check(measure, rows(asked, context)));
        }
        if (Fallibility.canFail(condition)) {
            // Another copy may still have points that have expired here, on which the condition was not tried.
            long live = topology.groupOf(measure)
                    .oldestLiveTime(measure, node.settings().now());
            checked.setFirst(Math.max(asked.getFirst(), live));
        }
        // A delete that finds nothing is logged without its condition, so that a late repeat deletes nothing either. An
        // unconditional one stays whole: another copy may have rows of another stage that are merged away here.
        return (checked.getRows() == 0 && !condition.equals(Expr.Literal.TRUE) ? checked.clearCondition() : checked)
                .build();
    }

    static RowFinder rows(DeleteRows delete, QueryContext context) {
        return new MatchingRows(
                new TimeRange(delete.getFirst(), delete.getLast()), ShardCommands.condition(delete), context);
    }
}
