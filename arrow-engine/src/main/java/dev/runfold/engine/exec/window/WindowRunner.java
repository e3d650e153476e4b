package dev.runfold.engine.exec.window;

import com.google.common.collect.Lists;
import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.RowStream;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Selector;
import dev.runfold.engine.expr.SortKey;
import dev.runfold.engine.function.aggregate.Accumulator;
import dev.runfold.engine.function.aggregate.AggregateFunction;
import dev.runfold.engine.function.aggregate.DistinctStrategy;
import dev.runfold.engine.function.aggregate.FrameKernel;
import dev.runfold.engine.function.aggregate.SlidingState;
import dev.runfold.engine.function.aggregate.StateLayout;
import dev.runfold.engine.function.window.WindowCall;
import dev.runfold.engine.function.window.WindowEvaluator;
import dev.runfold.engine.function.window.WindowFrame;
import dev.runfold.engine.function.window.WindowRows;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.LongArray;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Adds the answers of a window's calls to rows that come by partition, and in the window's order within each. */
public final class WindowRunner implements RowStream, AutoCloseable {
    private static final String CONSUMER = "the window";

    private final PagedRows pages;
    private final PagedRows.Cursor current;
    private final PagedRows.Cursor partitions;
    private final PagedRows.Cursor peers;
    private final Account account;
    private final WindowRows rows;
    private final List<Call> calls = new ArrayList<>();
    private final long[] ends;
    private final int width;
    private final boolean needsPeers;
    private final boolean streams;
    private final Batch out;
    private final @Nullable Selector selector;
    private final Batch kept;
    private final int[] selected;
    private long partitionStart;
    private long partitionEnd;
    private long peerStart;
    private long peerEnd;
    private long position;

    private record Call(
            boolean readsFrame, FrameBound start, FrameBound end, WindowEvaluator evaluator, ColumnVector answers) {}

    /** The input has the {@link WindowColumns#columns}, which {@code names} names for errors. */
    public WindowRunner(
            RowStream input, WindowColumns window, Supplier<List<String>> names, long share, QueryContext context) {
        List<DataType> types = Lists.transform(window.columns(), Expr::type);
        streams = window.calls().stream()
                .allMatch(call -> call instanceof WindowCall.Positional own
                        && own.function().streams());
        needsPeers = window.calls().stream().anyMatch(WindowRunner::needsPeers);
        pages = new PagedRows(
                input,
                types,
                WindowColumns.indexes(window.partition()),
                WindowColumns.indexes(needsPeers ? Lists.transform(window.order(), SortKey::expr) : List.of()),
                share,
                CONSUMER,
                context);
        current = pages.cursor();
        partitions = pages.cursor();
        peers = pages.cursor();
        account = context.budget().account(CONSUMER);
        rows = new WindowRows(pages.pageRows(), account);
        ends = account.grow(new long[0], pages.pageRows());
        width = window.width();
        out = new Batch(new ColumnVector[width + window.calls().size()], 0);
        selector = window.condition().equals(Expr.Literal.TRUE) ? null : Selector.of(window.condition(), account);
        kept = Batch.empty(window.types(), account);
        selected = account.grow(new int[0], pages.pageRows());
        for (WindowCall call : window.calls()) {
            WindowEvaluator evaluator = call instanceof WindowCall.Positional positional
                    ? positional.function().evaluator(positional, pages::cursor)
                    : evaluator((WindowCall.Aggregate) call, window, names, context);
            calls.add(new Call(
                    !(call instanceof WindowCall.Positional own)
                            || own.function().readsFrame(),
                    new FrameBound(call.frame(), false, window.order(), pages, account),
                    new FrameBound(call.frame(), true, window.order(), pages, account),
                    evaluator,
                    new ColumnVector(call.type(), account)));
        }
    }

    @Override
    public @Nullable Batch next() {
        for (Batch page = nextPage(); page != null; page = nextPage()) {
            int count = selector == null ? page.rows() : selector.select(page, selected);
            if (count == page.rows()) {
                return page;
            } else if (count > 0) {
                kept.gather(page, selected, 0, count);
                return kept;
            }
        }
        close();
        return null;
    }

    @Override
    public void close() {
        pages.close();
        account.close();
    }

    private @Nullable Batch nextPage() {
        pages.releaseBefore(streams || position == partitionEnd ? position : partitionStart);
        if (!pages.has(position)) {
            return null;
        }
        current.seek(position);
        rows.first = position;
        rows.batch = current.batch();
        if (streams) {
            locateStarts();
        } else {
            locate();
        }
        position += rows.batch.rows();
        System.arraycopy(rows.batch.columns(), 0, out.columns(), 0, width);
        for (int nth = 0; nth < calls.size(); nth++) {
            Call call = calls.get(nth);
            long[] starts = call.readsFrame() ? findFrames(call) : ends;
            call.evaluator().evaluate(rows, starts, ends, call.answers());
            out.columns()[width + nth] = call.answers();
        }
        out.setRows(rows.batch.rows());
        return out;
    }

    /** Fills {@link #ends} for the page's rows, and returns where their frames start. */
    private long[] findFrames(Call call) {
        long[] starts = call.start().find(rows);
        long[] written = call.end().find(rows);
        for (int row = 0; row < rows.batch.rows(); row++) {
            ends[row] = Math.max(starts[row], written[row]);
        }
        return starts;
    }

    private static boolean needsPeers(WindowCall call) {
        if (call instanceof WindowCall.Positional own && !own.function().readsFrame()) {
            return own.function().readsPeers();
        }
        return call.frame().byRange() || call.frame().exclusion() != WindowFrame.Exclusion.NO_OTHERS;
    }

    private WindowEvaluator evaluator(
            WindowCall.Aggregate call, WindowColumns window, Supplier<List<String>> names, QueryContext context) {
        AggregateFunction function = call.call().function();
        StateLayout layout = StateLayout.of(List.of(call.call()), names);
        Kernels kernels = Kernels.create(context.tuning().simd());
        Expr.ColumnRef moving =
                moves(call.frame(), window) && call.call().argument() instanceof Expr.ColumnRef column ? column : null;
        SlidingState sliding = moving == null ? null : function.slidingState(call.call(), account);
        FramePieces pieces = new FramePieces(call.frame().exclusion(), pages.pageRows(), account);
        if (moving != null && sliding != null) {
            return new FrameSlide(sliding, moving.index(), pieces, pages);
        } else if (!function.hasSmallState()) {
            return new FrameFold(
                    layout, pieces, pages, Lists.transform(window.columns(), Expr::type), kernels, account, context);
        } else if (pieces.count() > 1) {
            return new FrameForest(layout, pieces, pages, kernels, account);
        }
        FrameTree tree = new FrameTree(layout, pages, kernels, account);
        FrameKernel kernel = function.frameKernel(new Accumulator.Context(account, kernels, DistinctStrategy.VALUES));
        return moving == null || moving.type().isBytes() || kernel == null
                ? tree
                : new FrameScan(kernel, moving, tree, pages, account);
    }

    /** Whether the rows of a partition can have different frames. */
    private static boolean moves(WindowFrame frame, WindowColumns window) {
        if (frame.exclusion() != WindowFrame.Exclusion.NO_OTHERS) {
            return true;
        }
        return !(frame.byRange() && window.order().isEmpty())
                && !(frame.start().edge() == WindowFrame.Edge.UNBOUNDED_PRECEDING
                        && frame.end().edge() == WindowFrame.Edge.UNBOUNDED_FOLLOWING);
    }

    /** Finds where the partition and the peers of each row of the page start, which takes no later row. */
    private void locateStarts() {
        LongArray marks = current.marks();
        for (int row = 0; row < rows.batch.rows(); row++) {
            partitionStart = marks.get(row) == PagedRows.STARTS_PARTITION ? position + row : partitionStart;
            peerStart = marks.get(row) != 0 ? position + row : peerStart;
            rows.partitionStarts[row] = partitionStart;
            rows.peerStarts[row] = peerStart;
        }
    }

    /** Finds the partition and the peers of each row of the page. */
    private void locate() {
        int count = rows.batch.rows();
        LongArray marks = current.marks();
        for (int row = 0, end; row < count; row = end) {
            if (position + row == partitionEnd) {
                partitionStart = partitionEnd;
                partitionEnd = partitions.next(partitionStart, PagedRows.STARTS_PARTITION);
            }
            end = (int) Math.min(count, partitionEnd - position);
            Arrays.fill(rows.partitionStarts, row, end, partitionStart);
            Arrays.fill(rows.partitionEnds, row, end, partitionEnd);
        }
        for (int row = 0; row < count && needsPeers; row++) {
            if (position + row == peerEnd) {
                peerStart = peerEnd;
                peerEnd = row + 1 < count && marks.get(row + 1) != 0
                        ? peerStart + 1
                        : peers.next(peerStart, PagedRows.STARTS_PEERS);
            }
            rows.peerStarts[row] = peerStart;
            rows.peerEnds[row] = peerEnd;
        }
    }
}
