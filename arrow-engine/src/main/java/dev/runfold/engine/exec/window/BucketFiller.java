package dev.runfold.engine.exec.window;

import com.google.common.collect.Lists;
import com.google.common.primitives.Ints;
import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.exec.Profile;
import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.RowStream;
import dev.runfold.engine.expr.Buckets;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Operand;
import dev.runfold.engine.expr.RowOrder;
import dev.runfold.engine.expr.SortKey;
import dev.runfold.engine.plan.logical.GapFill;
import dev.runfold.engine.plan.logical.Plan;
import dev.runfold.engine.plan.physical.BucketFilling;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.KeyTable;
import dev.runfold.memory.LongArray;
import dev.runfold.memory.RowSorter;
import dev.runfold.memory.SpillCodec;
import dev.runfold.memory.SpillFile;
import dev.runfold.memory.Validity;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Runs a {@link BucketFilling}. A group gets every bucket, also before its first row, so all rows are first put aside while the groups
 * are numbered. After that it holds a few buckets at a time, as a cell for each bucket and group, and sorts no row.
 */
public final class BucketFiller implements RowStream {
    /** What a group takes for each column, in its cell and as a carried value, and about as much for its rank. */
    private static final int BYTES_PER_VALUE = 24;

    private final BucketFilling node;
    private final TimeRange range;
    private final QueryContext context;
    private final Buckets buckets;
    private final int time;
    private final int[] keyColumns;
    private final int[] valueColumns;
    private final Account account;
    private final Account table;
    private final KeyTable groups;
    private final SpillFile file;
    private final SpillFile.Stream rows;
    /** The group of each of those rows, in batches of the same sizes. */
    private final SpillFile.Stream ids;

    private final Batch cells;
    private final Batch out;
    private final List<Carried> carried = new ArrayList<>();
    private RowStream laterRows = EMPTY;
    private RowStream laterIds = EMPTY;
    private @Nullable Batch batch;
    private @Nullable Batch batchIds;
    private int row;
    /** The groups in the order of their keys, and the place of each in that order. */
    private int[] ranked = {};

    private int[] ranks = {};
    private int[] sources = {};
    private int[] targets = {};
    private long[] starts = {};
    private int outputRows;
    private long ordinal;
    private long bucketsLeft;
    private int emitted;

    /** One call of LOCF, and each group's last value. */
    private record Carried(Operand argument, ColumnVector last, ColumnVector answers) {}

    private BucketFiller(BucketFilling node, TimeRange range, QueryContext context) {
        this.node = node;
        this.range = range;
        this.context = context;
        GapFill fill = node.fill();
        buckets = Objects.requireNonNull(Buckets.of((Expr.Call) fill.bucket()));
        time = fill.time().index();
        keyColumns = WindowColumns.indexes(fill.keys());
        valueColumns = IntStream.range(0, fill.types().size())
                .filter(column -> column != time && !Ints.contains(keyColumns, column))
                .toArray();
        account = context.budget().account(GapFiller.CONSUMER);
        table = context.budget().account(GapFiller.CONSUMER);
        groups = new KeyTable(Lists.transform(fill.keys(), Expr::type), table);
        file = context.spillFile(GapFiller.CONSUMER, Profile.Counter.SPILLED_WINDOW_BYTES);
        rows = file.newStream();
        ids = file.newStream();
        cells = Batch.empty(fill.types(), account);
        out = Batch.empty(node.types(), account);
        for (Expr argument : node.arguments()) {
            carried.add(new Carried(
                    new Operand(argument, account),
                    new ColumnVector(argument.type(), account),
                    out.column(fill.types().size() + carried.size())));
        }
    }

    /** Reads all of the input. {@code bySorting} is given its rows if the groups do not fit in memory. */
    public static RowStream start(
            RowStream input,
            BucketFilling node,
            TimeRange range,
            Function<SpillFile.Stream, RowStream> bySorting,
            QueryContext context) {
        BucketFiller filler = new BucketFiller(node, range, context);
        return (filler.survey(input) ? filler : bySorting.apply(filler.rows)).then(filler::close);
    }

    @Override
    public @Nullable Batch next() {
        while (emitted == cells.rows()) {
            if (bucketsLeft == 0) {
                return null;
            }
            fillCells();
        }
        int count = Math.min(outputRows, cells.rows() - emitted);
        LongArray times = out.column(time).reset(count);
        for (int done = 0, end; done < count; done = end) {
            int rank = (emitted + done) % groups.size();
            end = Math.min(count, done + groups.size() - rank);
            times.fill(done, end, starts[(emitted + done) / groups.size()]);
            System.arraycopy(ranked, rank, sources, done, end - done);
        }
        for (int key = 0; key < keyColumns.length; key++) {
            out.column(keyColumns[key]).gather(groups.keys()[key], sources, 0, count);
        }
        for (int column : valueColumns) {
            out.column(column).clear();
            out.column(column).append(cells.column(column), emitted, emitted + count);
        }
        out.setRows(count);
        carried.forEach(this::carry);
        emitted += count;
        return out;
    }

    /** Puts all rows aside and numbers their groups. False if the groups do not fit in memory. */
    private boolean survey(RowStream input) {
        boolean fits = true;
        long count = 0;
        TimeRange seen = TimeRange.NONE;
        try (Account scratch = context.budget().account(GapFiller.CONSUMER)) {
            SpillCodec codec = new SpillCodec(scratch);
            Batch numbers = Batch.empty(List.of(DataType.INT), scratch);
            ColumnVector[] keys = new ColumnVector[keyColumns.length];
            LongArray hashes = new LongArray(scratch);
            int[] everyRow = {};
            int[] found = {};
            for (Batch next = input.next(); next != null; next = input.next()) {
                int size = next.rows();
                everyRow = scratch.identity(everyRow, size);
                rows.write(codec, next, everyRow, 0, size);
                seen = new TimeRange(
                        count == 0 ? next.column(time).word(0) : seen.first(),
                        next.column(time).word(size - 1));
                count += size;
                if (!fits) {
                    continue;
                }
                for (int key = 0; key < keys.length; key++) {
                    keys[key] = next.column(keyColumns[key]);
                }
                found = scratch.grow(found, size);
                hashes.reset(size);
                groups.internShuffled(keys, size, hashes, found);
                LongArray words = numbers.column(0).reset(size);
                for (int nth = 0; nth < size; nth++) {
                    words.set(nth, found[nth]);
                }
                numbers.setRows(size);
                ids.write(codec, numbers, everyRow, 0, size);
                fits = !table.mustSpill(
                        context.operatorShare() - (long) groups.size() * out.columns().length * BYTES_PER_VALUE);
            }
        }
        if (!fits) {
            table.close();
        } else if (count > 0) {
            begin(FilledBuckets.of(buckets, range, seen, groups.size(), count));
        }
        return fits;
    }

    private void begin(FilledBuckets filled) {
        ordinal = filled.first();
        bucketsLeft = filled.last() - filled.first() + 1;
        ColumnVector[] keys = groups.keys();
        RowOrder order = new RowOrder(Plan.columnsOf(Lists.transform(node.fill().keys(), Expr::type)).stream()
                .map(key -> new SortKey(key, false, false))
                .toList());
        ranked = account.identity(ranked, groups.size());
        new RowSorter(account).sort(ranked, 0, groups.size(), (a, b) -> order.compare(keys, a, keys, b));
        ranks = account.grow(ranks, groups.size());
        for (int rank = 0; rank < groups.size(); rank++) {
            ranks[ranked[rank]] = rank;
        }
        long widest = new Batch(keys, groups.size()).widestRow();
        outputRows = (int) Math.min(context.outputRows(out.columns().length), Batch.FULL_BYTES / (widest + 1) + 1);
        starts = account.grow(starts, Math.min(bucketsLeft, Math.max(1, outputRows / groups.size())));
        sources = account.grow(sources, Math.min(outputRows, (long) starts.length * groups.size()));
        carried.forEach(call -> call.last().repeatNull(groups.size()));
        laterRows = RowStream.of(rows, node.fill().types(), account);
        laterIds = RowStream.of(ids, List.of(DataType.INT), account);
        nextBatch();
    }

    /** Makes the cells those of the next few buckets. */
    private void fillCells() {
        context.check();
        for (int column : valueColumns) {
            cells.column(column).repeatNull(starts.length * groups.size());
        }
        int count = 0;
        int listed = 0;
        for (; count < starts.length && bucketsLeft > 0; ordinal++, bucketsLeft--) {
            long last = buckets.last(ordinal);
            starts[count] = buckets.start(ordinal);
            while (batch != null && batchIds != null && batch.column(time).word(row) <= last) {
                sources[listed] = row;
                targets[listed++] =
                        count * groups.size() + ranks[(int) batchIds.column(0).word(row++)];
                if (row == batch.rows()) {
                    place(listed);
                    listed = 0;
                    nextBatch();
                }
            }
            // A day that a zone left out has no time in it, and gets no row.
            count += last >= starts[count] ? 1 : 0;
        }
        place(listed);
        cells.setRows(count * groups.size());
        emitted = 0;
    }

    private void place(int count) {
        for (int nth = 0; nth < valueColumns.length && batch != null; nth++) {
            cells.column(valueColumns[nth]).scatter(targets, batch.column(valueColumns[nth]), sources, count);
        }
    }

    private void nextBatch() {
        batch = laterRows.next();
        batchIds = laterIds.next();
        row = 0;
        sources = account.grow(sources, batch == null ? 0 : batch.rows());
        targets = account.grow(targets, sources.length);
    }

    /** Computes one LOCF for the output's rows, whose groups are in {@link #sources}. */
    private void carry(Carried call) {
        ColumnVector values = call.argument().evaluate(out);
        LongArray answers = call.answers().reset(out.rows());
        LongArray last = call.last().words();
        Validity known = call.last().validity();
        Validity present = values.hasNulls() ? values.validity() : null;
        for (int at = 0; at < out.rows(); at++) {
            int group = sources[at];
            long has = present == null ? 1 : present.bit(at);
            // No branch on whether the row has a value, which is unpredictable. A null's word is 0.
            long word = values.word(at) | (last.get(group) & (has - 1));
            last.set(group, word);
            answers.set(at, word);
            if (known.isNull(group)) {
                known.set(group, has == 0);
                call.answers().validity().set(at, has == 0);
            }
        }
    }

    private void close() {
        file.close();
        table.close();
        account.close();
    }
}
