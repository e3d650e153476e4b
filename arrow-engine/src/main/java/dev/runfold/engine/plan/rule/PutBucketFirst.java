package dev.runfold.engine.plan.rule;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.plan.logical.Plan;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Gives an aggregation on a scan the keys that shards stream by: the bucket first, and each key once. */
final class PutBucketFirst implements Rule {
    @Override
    public @Nullable Plan apply(Plan node) {
        if (!(node instanceof Plan.Aggregate aggregate && aggregate.input() instanceof Plan.Scan)) {
            return null;
        }
        List<Expr> written = aggregate.keys();
        List<Expr> keys = Stream.concat(
                        written.stream().filter(Plan.Scan::isBucket).limit(1), written.stream())
                .distinct()
                .toList();
        if (keys.equals(written)) {
            return null;
        }
        Plan reordered = new Plan.Aggregate(aggregate.input(), keys, aggregate.calls());
        List<Expr> columns = Plan.columnsOf(reordered.types());
        return new Plan.Project(
                reordered,
                Stream.concat(
                                written.stream().map(key -> columns.get(keys.indexOf(key))),
                                columns.stream().skip(keys.size()))
                        .toList());
    }
}
