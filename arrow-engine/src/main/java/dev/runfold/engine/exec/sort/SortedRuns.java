package dev.runfold.engine.exec.sort;

import com.google.common.collect.Lists;
import com.google.common.math.IntMath;
import dev.runfold.engine.exec.Profile.Counter;
import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.expr.RowOrder;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.DataType;
import dev.runfold.memory.SpillCodec;
import dev.runfold.memory.SpillFile;
import java.math.RoundingMode;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** The sorted runs that a sort has spilled, and their merge. With more runs than memory can merge, it takes several passes. */
final class SortedRuns implements AutoCloseable {
    private static final int BLOCKS_PER_SHARE = 256;
    private static final int MIN_BLOCK_ROWS = 64;
    static final int MIN_BLOCK_BYTES = 1 << 11;
    private static final int MIN_FAN_IN = 4;

    private final List<DataType> types;
    private final RowOrder order;
    private final long limit;
    private final long share;
    private final String consumer;
    private final QueryContext context;
    private final Runnable checkpoint;
    private final Account account;
    private final SpillCodec codec;
    private final int blockRows;
    private final int blockBytes;
    private final Deque<SpillFile> files = new ArrayDeque<>();
    private List<SpillFile.Stream> runs = new ArrayList<>();
    private long largestBlock;

    /** Only the first {@code limit} rows are wanted. */
    SortedRuns(
            List<DataType> types,
            RowOrder order,
            long limit,
            long share,
            String consumer,
            QueryContext context,
            Runnable checkpoint) {
        this.types = types;
        this.order = order;
        this.limit = limit;
        this.share = share;
        this.consumer = consumer;
        this.context = context;
        this.checkpoint = checkpoint;
        account = context.budget().account(consumer);
        codec = new SpillCodec(account);
        blockBytes = (int) Math.max(MIN_BLOCK_BYTES, Math.min(Batch.FULL_BYTES, share / BLOCKS_PER_SHARE));
        blockRows = Math.max(MIN_BLOCK_ROWS, Math.min(Batch.MAX_ROWS / 2, blockBytes / Long.BYTES / types.size()));
        files.add(context.spillFile(consumer, Counter.SPILLED_SORT_BYTES));
    }

    /** Adds the rows that {@code sorted[0..count)} name as a run. */
    void add(Batch rows, int[] sorted, int count) {
        SpillFile.Stream run = files.getLast().newStream();
        runs.add(run);
        write(run, rows, sorted, count);
    }

    /** The merge of all runs. None may be added afterwards. */
    SortedMerge merge() {
        // A run that is being merged holds a block and its prefixes, in arrays that may have room to spare.
        int fanIn = (int) Math.max(
                largestBlock > Batch.FULL_BYTES ? 2 : MIN_FAN_IN,
                Math.min(BLOCKS_PER_SHARE, share / (2 * largestBlock + 1)));
        while (runs.size() > fanIn) {
            // The last pass takes only as many runs as it must, since the others are merged once less.
            int excess = runs.size() - fanIn;
            int taken = Math.min(runs.size(), excess + IntMath.divide(excess, fanIn - 1, RoundingMode.UP));
            List<SpillFile.Stream> before = runs;
            files.add(context.spillFile(consumer, Counter.SPILLED_SORT_BYTES));
            runs = new ArrayList<>();
            Lists.partition(before.subList(0, taken), fanIn).forEach(this::mergeIntoRun);
            runs.addAll(before.subList(taken, before.size()));
            if (taken == before.size()) {
                files.removeFirst().close();
            }
        }
        return mergeOf(runs, account);
    }

    @Override
    public void close() {
        files.forEach(SpillFile::close);
        account.close();
    }

    private void mergeIntoRun(List<SpillFile.Stream> group) {
        SpillFile.Stream run = files.getLast().newStream();
        runs.add(run);
        try (Account scratch = context.budget().account(consumer)) {
            SortedMerge merge = mergeOf(group, scratch);
            Batch out = Batch.empty(types, scratch);
            int[] all = scratch.identity(new int[0], blockRows);
            for (long rows = 0; rows < limit && merge.take(out, blockRows, blockBytes); out.clear()) {
                write(run, out, all, out.rows());
                rows += out.rows();
            }
        }
    }

    private SortedMerge mergeOf(List<SpillFile.Stream> group, Account memory) {
        List<SortedMerge.Source> sources = new ArrayList<>();
        for (SpillFile.Stream run : group) {
            Batch block = Batch.empty(types, memory);
            sources.add(() -> {
                checkpoint.run();
                if (!run.hasNext()) {
                    return null;
                }
                run.read(codec, block);
                return block;
            });
        }
        return new SortedMerge(sources, order, memory);
    }

    private void write(SpillFile.Stream run, Batch rows, int[] sorted, int count) {
        long rowBytes = (long) types.size() * Long.BYTES + rows.dataBytes() / Math.max(1, rows.rows());
        int step = (int) Math.max(MIN_BLOCK_ROWS, Math.min(blockRows, blockBytes / rowBytes));
        for (int from = 0, to; from < count; from = to) {
            checkpoint.run();
            to = rows.fit(sorted, from, Math.min(count, from + step), blockBytes);
            run.write(codec, rows, sorted, from, to);
            largestBlock = Math.max(largestBlock, codec.decodedBytes());
        }
    }
}
