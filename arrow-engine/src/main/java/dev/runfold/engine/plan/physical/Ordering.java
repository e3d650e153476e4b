package dev.runfold.engine.plan.physical;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.SortKey;
import dev.runfold.memory.DataType;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The order of a node's rows; where they are partitioned, the order within each shard.
 *
 * @param keys bare columns
 * @param byBucket whether the first key is a bucket, which is never null
 */
public record Ordering(List<SortKey> keys, boolean byBucket) {
    static final Ordering NONE = new Ordering(List.of(), false);

    static Ordering ofBucket(boolean descending) {
        return new Ordering(List.of(new SortKey(new Expr.ColumnRef(0, DataType.TIMESTAMP), descending, false)), true);
    }

    /** Whether rows in this order need no sort by {@code wanted}. */
    boolean satisfies(List<SortKey> wanted) {
        return wanted.size() <= keys.size()
                && IntStream.range(0, wanted.size())
                        .allMatch(at -> keys.get(at).equals(wanted.get(at)) || (at == 0 && bucketsFollow(wanted)));
    }

    /** Whether the rows come by bucket, and {@code wanted} begins with that bucket in that direction. */
    boolean bucketsFollow(List<SortKey> wanted) {
        return byBucket
                && keys.get(0).expr().equals(wanted.get(0).expr())
                && keys.get(0).descending() == wanted.get(0).descending();
    }

    /** The ordering of rows that have these outputs in place of their columns. */
    Ordering through(List<Expr> outputs) {
        List<SortKey> kept = keys.stream()
                .takeWhile(key -> outputs.contains(key.expr()))
                .map(key -> key.with(new Expr.ColumnRef(
                        outputs.indexOf(key.expr()), key.expr().type())))
                .toList();
        return new Ordering(kept, byBucket && !kept.isEmpty());
    }
}
