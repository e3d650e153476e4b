package dev.runfold.engine;

import static java.util.stream.Collectors.joining;

import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.catalog.CatalogChange;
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
import java.util.function.Function;

/** Refuses a shorter ttl that would expire stored points. It counts them with queries, so any store will do. */
final class TtlGuard {
    private TtlGuard() {}

    static void check(
            Statement.ChangeCatalog statement, Catalog catalog, long now, Function<Program, Execution> planner) {
        if (!statement.guardsTtl() || !(statement.change() instanceof CatalogChange.AlterGroup alter)) {
            return;
        }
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
