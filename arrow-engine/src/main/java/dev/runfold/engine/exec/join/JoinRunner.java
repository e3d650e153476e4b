package dev.runfold.engine.exec.join;

import com.google.common.primitives.Ints;
import dev.runfold.engine.exec.Profile;
import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.RowStream;
import dev.runfold.engine.exec.exchange.GroupPartitions;
import dev.runfold.engine.exec.exchange.LocalExchange;
import dev.runfold.engine.exec.sort.SortBuffer;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.expr.SortKey;
import dev.runfold.engine.plan.logical.Plan;
import dev.runfold.engine.plan.physical.HashJoin;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.DataType;
import dev.runfold.memory.LongArray;
import dev.runfold.memory.SpillFile;
import java.util.List;
import java.util.PrimitiveIterator;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Runs a {@link HashJoin}. If neither side fits in memory, both are partitioned by a hash of the keys, and each pair of partitions
 * is joined for itself, on all cores. One that hashing does not shrink, because a key is very frequent, is held a piece at a time.
 */
public final class JoinRunner {
    /** A side that ends within so many rows is held without a look at the other. */
    private static final int SMALL_ROWS = 1 << 16;

    /** The other side is held instead if it is so many times smaller. */
    private static final int SWAP_RATIO = 4;

    private static final int MAX_PARTITIONS = 128;
    /** Less memory than this for each thread would only make it split its partitions again. */
    private static final long MIN_THREAD_BYTES = 16 << 20;

    private final HashJoin join;
    private final long share;
    private final QueryContext context;

    /** {@code share} is the memory that it may hold. */
    public JoinRunner(HashJoin join, long share, QueryContext context) {
        this.share = share;
        this.join = join;
        this.context = context;
    }

    /**
     * Starts the join, with the side that the plan would hold as {@code first}.
     *
     * @param second starts the other side, given all rows of the first if they are few, and else null
     */
    public RowStream start(RowStream first, Function<@Nullable Batch, RowStream> second) {
        JoinInput build = new JoinInput(join, join.buildsLeft(), first, share, context);
        build.fill(join.asOf() == null ? SMALL_ROWS : Integer.MAX_VALUE);
        if (build.hasEnded()) {
            boolean nothing = build.held().rows() == 0 && !join.keeps(!build.isLeft());
            return nothing
                    ? RowStream.EMPTY
                    : probe(build, second.apply(build.held().rows() < SMALL_ROWS ? build.held() : null), null);
        }
        JoinInput other = new JoinInput(join, !build.isLeft(), second.apply(null), share, context);
        while (!build.hasEnded() && !other.hasEnded()) {
            if (join.asOf() == null && other.held().rows() < build.held().rows() / SWAP_RATIO && !other.isFull()) {
                other.fetch();
            } else if (!build.isFull()) {
                build.fetch();
            } else {
                return partitioned(build, other, 0);
            }
        }
        return build.hasEnded() ? probe(build, other.rows(), null) : probe(other, build.rows(), null);
    }

    private RowStream probe(JoinInput build, RowStream rows, JoinProbe.@Nullable Passes passes) {
        return new JoinProbe(join, build, rows, passes, context).then(build::close);
    }

    private RowStream partitioned(JoinInput first, JoinInput second, int level) {
        long bytes = share / 2;
        int count = Math.min(
                MAX_PARTITIONS,
                GroupPartitions.count(
                        Math.max(first.types().size(), second.types().size()), bytes));
        Partitions one = partition(first, level, bytes, count);
        Partitions other = partition(second, level, bytes, count);
        Partitions left = first.isLeft() ? one : other;
        Partitions right = first.isLeft() ? other : one;
        int threads = level > 0
                ? 1
                : Ints.constrainToRange(
                        Ints.saturatedCast(share / MIN_THREAD_BYTES),
                        1,
                        context.tuning().threads());
        JoinRunner each = new JoinRunner(join, share / threads, context);
        List<RowStream> streams = IntStream.range(0, threads)
                .mapToObj(thread -> {
                    PrimitiveIterator.OfInt own = IntStream.range(0, count)
                            .filter(partition -> partition % threads == thread)
                            .iterator();
                    return RowStream.chain(
                            () -> own.hasNext() ? each.pair(left, right, own.nextInt(), level + 1) : null);
                })
                .toList();
        return (threads == 1 ? streams.get(0) : new LocalExchange(streams, join.types(), JoinInput.CONSUMER, context))
                .then(() -> {
                    left.file().close();
                    right.file().close();
                });
    }

    /** One side's rows by partition, and how many it has in all. */
    private record Partitions(
            boolean isLeft, List<DataType> types, GroupPartitions file, List<SpillFile.Stream> streams, long rows) {}

    private Partitions partition(JoinInput input, int level, long bytes, int count) {
        GroupPartitions.Shape shape = new GroupPartitions.Shape(
                input.types(),
                join.keyCount() + (join.searchesTime() && join.asOf() == null ? 1 : 0),
                List.of(),
                JoinInput.CONSUMER,
                Profile.Counter.SPILLED_JOIN_BYTES);
        GroupPartitions file = new GroupPartitions(shape, level, bytes, count, context, context::check);
        RowStream all = input.rows();
        long rows = 0;
        for (Batch batch = all.next(); batch != null; batch = all.next()) {
            file.add(batch, 0, batch.rows());
            rows += batch.rows();
        }
        return new Partitions(input.isLeft(), input.types(), file, file.finish(), rows);
    }

    private RowStream pair(Partitions left, Partitions right, int partition, int level) {
        boolean holdsLeft = join.asOf() == null
                && left.file().rows(partition) < right.file().rows(partition);
        Partitions held = holdsLeft ? left : right;
        Partitions other = holdsLeft ? right : left;
        long heldRows = held.file().rows(partition);
        if ((heldRows == 0 && !join.keeps(other.isLeft()))
                || (other.file().rows(partition) == 0 && !join.keeps(holdsLeft))) {
            return RowStream.EMPTY;
        }
        Account account = context.budget().account(JoinInput.CONSUMER);
        SpillFile.Stream probing = other.streams().get(partition);
        JoinInput build = new JoinInput(
                join, holdsLeft, RowStream.of(held.streams().get(partition), held.types(), account), share, context);
        build.fill(Integer.MAX_VALUE);
        RowStream result;
        if (build.hasEnded()) {
            result = probe(build, RowStream.of(probing, other.types(), account), null);
        } else if (heldRows <= held.rows() / 2) {
            result = partitioned(
                    build,
                    new JoinInput(join, !holdsLeft, RowStream.of(probing, other.types(), account), share, context),
                    level);
        } else {
            LongArray matched = new LongArray(account, other.file().rows(partition) / Long.SIZE + 1);
            result = inPieces(
                    join.asOf() == null ? build.rows() : nearestFirst(build, account), holdsLeft, probing, matched);
        }
        return result.then(account::close);
    }

    /** Holds as much of one side as fits, and reads all of the other for each such piece. */
    private RowStream inPieces(RowStream held, boolean holdsLeft, SpillFile.Stream probing, LongArray matched) {
        return RowStream.chain(new Supplier<>() {
            private boolean ended;

            @Override
            public @Nullable RowStream get() {
                if (ended) {
                    return null;
                }
                JoinInput piece = new JoinInput(join, holdsLeft, held, share, context);
                piece.fill(Integer.MAX_VALUE);
                ended = piece.hasEnded();
                RowStream rows = RowStream.of(
                        probing.copy(), join.side(!holdsLeft).rows().types(), piece.account());
                return probe(piece, rows, new JoinProbe.Passes(matched, ended));
            }
        });
    }

    /** The right rows of an as-of join in an order in which the first piece with a match for a row has its nearest one. */
    private RowStream nearestFirst(JoinInput right, Account account) {
        Expr time = new Expr.ColumnRef(join.keyCount(), right.types().get(join.keyCount()));
        SortKey order = new SortKey(time, join.asOf() == Op.GE || join.asOf() == Op.GT, false);
        SortBuffer buffer = new SortBuffer(
                right.types(),
                List.of(order),
                Plan.ALL_ROWS,
                share / 2 + 1,
                JoinInput.CONSUMER,
                context,
                context::check);
        RowStream all = right.rows();
        for (Batch batch = all.next(); batch != null; batch = all.next()) {
            buffer.add(batch, 0, batch.rows());
        }
        buffer.sort();
        Batch out = Batch.empty(right.types(), account);
        RowStream sorted = () -> {
            out.clear();
            return buffer.take(out, context.outputRows(out.columns().length)) ? out : null;
        };
        return sorted.then(buffer::close);
    }
}
