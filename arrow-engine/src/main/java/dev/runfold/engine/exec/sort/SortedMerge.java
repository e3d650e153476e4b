package dev.runfold.engine.exec.sort;

import dev.runfold.engine.expr.RowOrder;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.LongArray;
import dev.runfold.memory.Permutations;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Merges sorted sources with a tree of losers; of rows that tie, the earlier source's come first. Rows are copied in
 * stretches of one source, and then put in order a column at a time. Where a source gives many rows in turn, as a shard does
 * with the rows of one time, they are found by a search and copied straight to their place.
 */
public final class SortedMerge {
    /** Sorted rows. */
    public interface Source {
        /** At least one row, valid until the next call; null at the end. */
        @Nullable
        Batch next();
    }

    private static final int MIN_ROWS_PER_TURN = 32;

    private final RowOrder order;
    private final Account account;
    private final Cursor[] cursors;
    /** By source: the prefix of its current row, or the greatest long after its last. */
    private final long[] heads;
    /** The winning source at 0, and at each inner node the source that lost there. */
    private final int[] tree;
    /** By output row: first the one before it from the same source, and then where its copy lies. */
    private int[] places = {};

    private int[] identity = {};
    private final LongArray scratch;
    /** By source, if the first key is text. Sources with one number are known to have one value there, which spares comparing it again. */
    private final long[] valueNumbers;

    private long nextValueNumber;
    private final boolean leadsWithText;
    private boolean started;
    private boolean turnsAreLong;

    private static final class Cursor {
        final Source source;
        Batch batch = new Batch(new ColumnVector[0], 0);
        final LongArray prefixes;
        /** The prefixes of the second key, once a tie in the first has asked for them. */
        final LongArray seconds;

        boolean hasSeconds;
        boolean ended;
        /** A bound on the bytes of one row's values. */
        long widestRow;

        int row;
        /** The batch's rows from here up to {@link #row} have a place in the output, but are not copied yet. */
        int copied;

        int lastOutput;

        Cursor(Source source, Account account) {
            prefixes = new LongArray(account);
            seconds = new LongArray(account);
            this.source = source;
        }
    }

    /** There must be a source and a key. */
    public SortedMerge(List<? extends Source> sources, RowOrder order, Account account) {
        this.order = order;
        this.account = account;
        cursors = sources.stream().map(source -> new Cursor(source, account)).toArray(Cursor[]::new);
        scratch = new LongArray(account);
        heads = new long[cursors.length];
        valueNumbers = new long[cursors.length];
        leadsWithText = order.leadingTextKeys() > 0;

        tree = new int[cursors.length];
    }

    /** Fills an empty batch with the next rows, up to {@code maxRows} or about {@code maxBytes}; false at the end. */
    public boolean take(Batch out, int maxRows, long maxBytes) {
        if (!started) {
            for (int source = 0; source < cursors.length; source++) {
                advance(source);
            }
            tree[0] = play(1);
            started = true;
        }
        int turns = turnsAreLong ? takeTurns(out, maxRows, maxBytes) : takeRows(out, maxRows, maxBytes);
        turnsAreLong = out.rows() >= (long) turns * MIN_ROWS_PER_TURN;
        return out.rows() > 0;
    }

    /** Returns the number of turns. It stops early if they are too many. */
    private int takeTurns(Batch out, int maxRows, long maxBytes) {
        int turns = 0;
        long bytes = 0;
        for (int winner = tree[0];
                out.rows() < maxRows
                        && bytes < maxBytes
                        && turns <= maxRows / MIN_ROWS_PER_TURN
                        && !cursors[winner].ended;
                winner = replay(winner), turns++) {
            Cursor cursor = cursors[winner];
            int from = cursor.row;
            long room = Math.min(maxRows - out.rows(), (maxBytes - bytes - 1) / Math.max(1, cursor.widestRow) + 1);
            int to = endOfTurn(winner, (int) Math.min(cursor.batch.rows(), from + room));
            out.append(cursor.batch, from, to);
            bytes += (to - from) * cursor.widestRow;
            cursor.copied = to;
            if (to < cursor.batch.rows()) {
                moveTo(winner, to);
            } else {
                advance(winner);
            }
        }
        return turns;
    }

    /** The end of the winner's rows that precede those of all other sources; at most {@code limit}. It moves the winner about. */
    private int endOfTurn(int winner, int limit) {
        int rival = -1;
        for (int node = (winner + cursors.length) >>> 1; node > 0; node >>>= 1) {
            rival = rival < 0 || precedes(tree[node], rival) ? tree[node] : rival;
        }
        int low = rival < 0 ? limit : cursors[winner].row + 1;
        for (int high = limit, step = 1; low < high; step = Math.min(2 * step, limit)) {
            int tried = Math.min(low + step - 1, (low + high) >>> 1);
            moveTo(winner, tried);
            if (precedes(winner, rival)) {
                low = tried + 1;
            } else {
                high = tried;
            }
        }
        return low;
    }

    private void moveTo(int source, int row) {
        Cursor cursor = cursors[source];
        long head = cursor.prefixes.get(row);
        if (leadsWithText) {
            ColumnVector key = order.column(cursor.batch.columns(), 0);
            if (row == 0 || head != heads[source] || !key.same(row, key, cursor.row)) {
                valueNumbers[source] = nextValueNumber++;
            }
        }
        cursor.row = row;
        heads[source] = head;
    }

    /** Returns the number of turns. */
    private int takeRows(Batch out, int maxRows, long maxBytes) {
        long shortRow = maxBytes / Math.max(1, maxRows);
        int turns = 0;
        int last = -1;
        int count = 0;
        long bytes = 0;
        for (int winner = tree[0];
                count < maxRows && bytes < maxBytes && !cursors[winner].ended;
                winner = replay(winner)) {
            Cursor cursor = cursors[winner];
            if (count == places.length) {
                places = account.grow(places, Math.min(maxRows, 2L * count + 16));
            }
            places[count] = cursor.lastOutput;
            cursor.lastOutput = count++;
            turns += winner == last ? 0 : 1;
            last = winner;
            bytes += cursor.widestRow <= shortRow ? cursor.widestRow : cursor.batch.valueBytes(cursor.row);
            if (cursor.row + 1 < cursor.batch.rows()) {
                moveTo(winner, cursor.row + 1);
            } else {
                cursor.row++;
                copy(cursor, out);
                advance(winner);
            }
        }
        for (Cursor cursor : cursors) {
            copy(cursor, out);
        }
        scratch.reset(count);
        for (ColumnVector column : out.columns()) {
            Permutations.permute(column, places, scratch);
        }
        return turns;
    }

    private void copy(Cursor cursor, Batch out) {
        int first = out.rows();
        if (cursor.copied < cursor.row) {
            out.append(cursor.batch, cursor.copied, cursor.row);
            cursor.copied = cursor.row;
        }
        for (int place = out.rows() - 1, output = cursor.lastOutput; place >= first; place--) {
            int before = places[output];
            places[output] = place;
            output = before;
        }
    }

    private void advance(int source) {
        Cursor cursor = cursors[source];
        Batch batch = cursor.source.next();
        cursor.row = 0;
        cursor.copied = 0;
        if (batch == null) {
            cursor.ended = true;
            heads[source] = Long.MAX_VALUE;
            return;
        }
        cursor.batch = batch;
        cursor.widestRow = batch.widestRow();
        identity = account.identity(identity, batch.rows());
        cursor.prefixes.reset(batch.rows());
        order.prefixes(batch.columns(), 0, 0, identity, 0, batch.rows(), cursor.prefixes);
        // A source that has had ties will have more, and its batch is in the caches now.
        if (cursor.hasSeconds && !turnsAreLong) {
            takeSeconds(cursor);
        } else {
            cursor.hasSeconds = false;
        }
        moveTo(source, 0);
    }

    /** Fills the tree under a node, and returns the winner there. */
    private int play(int node) {
        if (node >= cursors.length) {
            return node - cursors.length;
        }
        int left = play(2 * node);
        int right = play(2 * node + 1);
        boolean leftWins = precedes(left, right);
        tree[node] = leftWins ? right : left;
        return leftWins ? left : right;
    }

    /** Returns the new winner, after the last one's row has changed. */
    private int replay(int source) {
        int winner = source;
        for (int node = (source + cursors.length) >>> 1; node > 0; node >>>= 1) {
            int rival = tree[node];
            boolean rivalWins = precedes(rival, winner);
            tree[node] = rivalWins ? winner : rival;
            winner = rivalWins ? rival : winner;
        }
        tree[0] = winner;
        return winner;
    }

    private long second(int source) {
        Cursor cursor = cursors[source];
        if (!cursor.hasSeconds) {
            takeSeconds(cursor);
        }

        return cursor.seconds.get(cursor.row);
    }

    private void takeSeconds(Cursor cursor) {
        cursor.seconds.reset(cursor.batch.rows());
        order.prefixes(cursor.batch.columns(), 1, 0, identity, 0, cursor.batch.rows(), cursor.seconds);
        cursor.hasSeconds = true;
    }

    private boolean precedes(int a, int b) {
        if (heads[a] != heads[b]) {
            return heads[a] < heads[b];
        }
        if (order.isDecidedBy(heads[a])) {
            return a < b;
        }
        Cursor left = cursors[a];
        Cursor right = cursors[b];
        if (left.ended || right.ended) {
            return left.ended == right.ended ? a < b : right.ended;
        }
        if (leadsWithText && valueNumbers[a] != valueNumbers[b]) {
            int byText = order.compare(left.batch.columns(), left.row, right.batch.columns(), right.row, 1);
            if (byText != 0) {
                return byText < 0;
            }
            valueNumbers[a] = Math.min(valueNumbers[a], valueNumbers[b]);
            valueNumbers[b] = valueNumbers[a];
        }
        if (leadsWithText && order.keyCount() == 1) {
            return a < b;
        }
        if ((leadsWithText || order.isWholeKey(heads[a])) && second(a) != second(b)) {
            return second(a) < second(b);
        }
        int result = order.compare(left.batch.columns(), left.row, right.batch.columns(), right.row);
        return result != 0 ? result < 0 : a < b;
    }
}
