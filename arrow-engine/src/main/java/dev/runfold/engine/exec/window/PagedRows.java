package dev.runfold.engine.exec.window;

import com.google.common.primitives.Longs;
import dev.runfold.engine.exec.Profile;
import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.RowStream;
import dev.runfold.engine.function.window.RowCursor;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.LongArray;
import dev.runfold.memory.SpillCodec;
import dev.runfold.memory.SpillFile;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Sorted rows that can be read by position, and are taken from the input as they are asked for. They lie in pages, which go to a
 * spill file once memory is short. After the input's columns comes one that tells what each row starts.
 */
final class PagedRows implements AutoCloseable {
    static final int STARTS_PEERS = 1;
    static final int STARTS_PARTITION = 2;

    private static final int MAX_PAGE_ROWS = 2048;
    private static final int MIN_PAGE_ROWS = 16;
    private static final int PAGES_PER_SHARE = 64;

    private final RowStream input;
    private final List<DataType> types;
    private final int[] partition;
    private final int[] order;
    private final String consumer;
    private final QueryContext context;
    private final long share;
    private final int pageRows;
    private final Account resident;
    private final Account account;
    private final SpillCodec codec;
    private final List<Page> pages = new ArrayList<>();
    private final Deque<Batch> spare = new ArrayDeque<>();
    private final Batch lastRow;
    private final Batch outgoing;
    private final int[] everyRow;
    private @Nullable SpillFile file;
    private @Nullable Batch held;
    private int heldFrom;
    private boolean ended;
    private long size;

    /** How many pages were dropped from the front of the list, and how many of those left are released. */
    private long dropped;

    private int released;

    /** A page's rows are in memory, or else in a spilled stream. */
    private record Page(long start, @Nullable Batch rows, SpillFile.@Nullable Stream stream) {}

    /** {@code partition} and {@code order} are the columns that tell partitions and peers apart. */
    PagedRows(
            RowStream input,
            List<DataType> columns,
            int[] partition,
            int[] order,
            long share,
            String consumer,
            QueryContext context) {
        this.input = input;
        this.partition = partition;
        this.order = order;
        this.share = share;
        this.consumer = consumer;
        this.context = context;
        types = Stream.concat(columns.stream(), Stream.of(DataType.INT)).toList();
        pageRows = (int) Longs.constrainToRange(
                share / PAGES_PER_SHARE / Long.BYTES / types.size(), MIN_PAGE_ROWS, MAX_PAGE_ROWS);
        resident = context.budget().account(consumer);
        account = context.budget().account(consumer);
        codec = new SpillCodec(account);
        lastRow = Batch.empty(columns, account);
        outgoing = Batch.empty(types, account);
        everyRow = account.identity(new int[0], pageRows);
    }

    /** The most rows that a page has. */
    int pageRows() {
        return pageRows;
    }

    /** Whether there is such a row. It reads as much input as it takes to tell. */
    boolean has(long position) {
        while (position >= size && !ended) {
            load();
        }
        return position < size;
    }

    /** The number of the page that has a position; after the last row read, that of the page to come. */
    long pageOf(long position) {
        if (position >= size) {
            return dropped + pages.size();
        }
        int low = released;
        for (int high = pages.size() - 1; low < high; ) {
            int middle = (low + high + 1) >>> 1;
            if (pages.get(middle).start() <= position) {
                low = middle;
            } else {
                high = middle - 1;
            }
        }
        return dropped + low;
    }

    long startOf(long page) {
        return page - dropped == pages.size()
                ? size
                : pages.get((int) (page - dropped)).start();
    }

    /** Lets go of the pages that end at or before a position. No cursor may seek them again. */
    void releaseBefore(long position) {
        for (long kept = pageOf(position) - dropped; released < kept; released++) {
            Batch rows = pages.get(released).rows();
            if (rows != null) {
                spare.push(rows);
            }
        }
        if (released > pages.size() / 2) {
            pages.subList(0, released).clear();
            dropped += released;
            released = 0;
        }
    }

    Cursor cursor() {
        return new Cursor();
    }

    @Override
    public void close() {
        if (file != null) {
            file.close();
        }
        resident.close();
        account.close();
    }

    /** A cursor reads a spilled page into a copy of its own, so that it disturbs no other. */
    final class Cursor implements RowCursor {
        private @Nullable Batch copy;
        private Batch rows = outgoing;
        private long start;
        private long end;

        @Override
        public int seek(long position) {
            if (position < start || position >= end) {
                turnTo(pages.get((int) (pageOf(position) - dropped)));
            }
            return (int) (position - start);
        }

        @Override
        public Batch batch() {
            return rows;
        }

        /** What each row of the batch starts: nothing, a group of peers, or a partition too. */
        LongArray marks() {
            return rows.column(types.size() - 1).words();
        }

        /** The first position after this one that has at least a mark, or the end of all rows. */
        long next(long position, int mark) {
            long at = position + 1;
            for (; has(at); at = end) {
                int from = seek(at);
                LongArray marks = marks();
                for (int row = from; row < rows.rows(); row++) {
                    if (marks.get(row) >= mark) {
                        return start + row;
                    }
                }
            }
            return at;
        }

        private void turnTo(Page page) {
            context.check();
            if (page.rows() != null) {
                rows = page.rows();
            } else {
                copy = copy == null ? Batch.empty(types, account) : copy;
                Objects.requireNonNull(page.stream()).copy().read(codec, copy);
                rows = copy;
            }
            start = page.start();
            end = start + rows.rows();
        }
    }

    private void load() {
        if (held == null || heldFrom == held.rows()) {
            held = input.next();
            heldFrom = 0;
        }
        Batch source = held;
        if (source == null) {
            ended = true;
            return;
        }
        boolean spills = spare.isEmpty() && resident.mustSpill(share);
        Batch page = spills ? outgoing : spare.isEmpty() ? Batch.empty(types, resident) : spare.pop();
        int count = Math.min(pageRows, source.rows() - heldFrom);
        for (int column = 0; column < types.size() - 1; column++) {
            page.column(column).clear();
            page.column(column).append(source.column(column), heldFrom, heldFrom + count);
        }
        page.setRows(count);
        LongArray marks = page.column(types.size() - 1).reset(count);
        marks.fill(0, count, 0);
        mark(page, order, STARTS_PEERS, marks);
        mark(page, partition, STARTS_PARTITION, marks);
        if (size == 0) {
            marks.set(0, STARTS_PARTITION);
        }
        lastRow.clear();
        lastRow.append(page, count - 1, count);
        pages.add(spills ? new Page(size, null, spill(page)) : new Page(size, page, null));
        heldFrom += count;
        size += count;
    }

    private void mark(Batch page, int[] keys, int mark, LongArray marks) {
        for (int key : keys) {
            ColumnVector values = page.column(key);
            if (size > 0 && !values.same(0, lastRow.column(key), 0)) {
                marks.set(0, mark);
            }
            LongArray words = values.words();
            boolean hasNulls = values.hasNulls();
            boolean wordsTell = !hasNulls && !values.type().isBytes() && values.type() != DataType.FLOAT;
            for (int row = 1, rows = page.rows(); row < rows; row++) {
                if ((hasNulls || words.get(row) != words.get(row - 1))
                        && (wordsTell || !values.same(row, values, row - 1))) {
                    marks.set(row, mark);
                }
            }
        }
    }

    private SpillFile.Stream spill(Batch page) {
        file = file == null ? context.spillFile(consumer, Profile.Counter.SPILLED_WINDOW_BYTES) : file;
        SpillFile.Stream stream = file.newStream();
        stream.write(codec, page, everyRow, 0, page.rows());
        return stream;
    }
}
