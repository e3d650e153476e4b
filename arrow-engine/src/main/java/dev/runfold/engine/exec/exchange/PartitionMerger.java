package dev.runfold.engine.exec.exchange;

import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.exchange.GroupPartitions.Shape;
import dev.runfold.engine.exec.fold.CellStates;
import dev.runfold.engine.function.aggregate.StateLayout;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.KeyTable;
import dev.runfold.memory.LongArray;
import dev.runfold.memory.SpillCodec;
import dev.runfold.memory.SpillFile;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Merges some {@link GroupPartitions partitions}, one after another, into a row for each group. A partition whose groups
 * outgrow the share of memory is split again, and the collected values of a few large groups are sorted on disk.
 */
final class PartitionMerger implements FrameProducer {
    /** Fewer groups than this are never split: what fills the memory then is not their number. */
    private static final int MIN_SPLIT_GROUPS = 64;

    private static final int DEEPEST_LEVEL = 12;

    private final Shape shape;
    private final @Nullable StateLayout layout;
    private final MemoryShare share;
    private final QueryContext context;
    private final Runnable checkpoint;
    private final Account account;
    private final SpillCodec codec;
    private final Batch block;
    /** The partitions that are left at each level, the deepest first. */
    private final Deque<Iterator<SpillFile.Stream>> pending = new ArrayDeque<>();

    private final Deque<GroupPartitions> splits = new ArrayDeque<>();
    private @Nullable Table table;
    private @Nullable Batch answers;
    private int[] cells = {};
    private int[] identity = {};
    private final LongArray hashes;
    private final SortedCounts sortedCounts;
    private SpillFile.@Nullable Stream passing;
    private int emitted;

    private record Table(Account account, KeyTable groups, CellStates states, Batch partial) {}

    /** With a layout the frames are keys and answers, and without one partial rows. */
    PartitionMerger(
            Shape shape,
            List<SpillFile.Stream> partitions,
            @Nullable StateLayout layout,
            MemoryShare share,
            QueryContext context,
            Runnable checkpoint) {
        this.shape = shape;
        this.layout = layout;
        this.share = share;
        this.context = context;
        this.checkpoint = checkpoint;
        account = context.budget().account(shape.consumer());
        codec = new SpillCodec(account);
        hashes = new LongArray(account);
        block = Batch.empty(shape.types(), account);
        sortedCounts = new SortedCounts(share, shape.consumer(), context, checkpoint);
        pending.push(partitions.iterator());
    }

    @Override
    public boolean produce(Frame frame) {
        if (layout == null
                && shape.states().stream().anyMatch(state -> state.function().collectsValues())) {
            return passOn(frame.rows());
        }
        while (table == null || emitted == table.groups().size()) {
            SpillFile.Stream partition = nextPartition();
            if (partition == null) {
                close();
                return false;
            }
            merge(partition);
        }
        if (answers == null) {
            answers = Batch.empty(
                    Arrays.stream(frame.rows().columns())
                            .map(ColumnVector::type)
                            .toList(),
                    account);
        }
        int count = write(table, emitted, answers);
        frame.rows().append(answers, 0, count);
        emitted += count;
        return true;
    }

    @Override
    public void close() {
        splits.forEach(GroupPartitions::close);
        sortedCounts.close();
        freeTable();
        account.close();
    }

    private SpillFile.@Nullable Stream nextPartition() {
        while (!pending.element().hasNext() && !splits.isEmpty()) {
            pending.pop();
            splits.pop().close();
        }
        return pending.element().hasNext() ? pending.element().next() : null;
    }

    /** Passes the partitions' rows on unmerged: collected values are merged only where they are finished. */
    private boolean passOn(Batch out) {
        while (passing == null || !passing.hasNext()) {
            passing = nextPartition();
            if (passing == null) {
                close();
                return false;
            }
        }
        checkpoint.run();
        passing.read(codec, out);
        return true;
    }

    private void merge(SpillFile.Stream partition) {
        Table own = emptyTable();
        while (partition.hasNext()) {
            if (canSplit(own) && own.account().mustSpill(share.spillBytes())) {
                split(own, partition);
                return;
            }
            checkpoint.run();
            partition.read(codec, block);
            cells = account.grow(cells, block.rows());
            hashes.reset(block.rows());
            own.groups().internShuffled(block.columns(), block.rows(), hashes, cells);
            own.states().resize(own.groups().size());
            own.states().merge(block.columns(), shape.keyCount(), 0, block.rows(), cells);
            if (!canSplit(own)
                    && own.states().collectedBytes() > share.spillBytes() / (sortedCounts.isEmpty() ? 2 : 16)) {
                sortedCounts.take(own.states());
            }
        }
        if (!sortedCounts.isEmpty()) {
            sortedCounts.answer(own.states(), Objects.requireNonNull(layout));
        }
    }

    private boolean canSplit(Table own) {
        return own.groups().size() >= MIN_SPLIT_GROUPS && splits.size() < DEEPEST_LEVEL && sortedCounts.isEmpty();
    }

    private void split(Table full, SpillFile.Stream rest) {
        GroupPartitions split = new GroupPartitions(shape, splits.size() + 1, share.bytes() / 2, context, checkpoint);
        splits.push(split);
        split.addCells(
                full.states(), 0, PartitionedGrouping.gathering(full.groups().keys()), full.partial(), share);
        freeTable();
        while (rest.hasNext()) {
            rest.read(codec, block);
            split.add(block, 0, block.rows());
        }
        pending.push(split.finish().iterator());
    }

    /** Makes the first rows of {@code out} a frame's worth of the groups from {@code from} on, and counts them. */
    private int write(Table source, int from, Batch out) {
        int count =
                Math.min(share.frameRows(out.columns().length), source.groups().size() - from);
        cells = account.grow(cells, count);
        identity = account.identity(identity, count);
        for (int row = 0; row < count; row++) {
            cells[row] = from + row;
        }
        for (int key = 0; key < shape.keyCount(); key++) {
            out.column(key).gather(source.groups().keys()[key], cells, 0, count);
        }
        source.states().write(layout, cells, count, out.columns(), shape.keyCount());
        return out.fit(identity, 0, count, share.frameBytes());
    }

    private Table emptyTable() {
        emitted = 0;
        if (table != null && !table.account().mustSpill(share.spillBytes())) {
            table.groups().clear();
            table.states().resize(0);
            return table;
        }
        freeTable();
        Account own = context.budget().account(shape.consumer());
        table = new Table(
                own,
                new KeyTable(shape.types().subList(0, shape.keyCount()), own),
                CellStates.forMerging(shape.states(), own, context),
                Batch.empty(shape.types(), own));
        return table;
    }

    private void freeTable() {
        if (table != null) {
            table.account().close();
            table = null;
        }
    }
}
