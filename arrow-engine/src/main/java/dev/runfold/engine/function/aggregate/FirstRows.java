package dev.runfold.engine.function.aggregate;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Operand;
import dev.runfold.engine.expr.RowOrder;
import dev.runfold.engine.expr.SortKey;
import dev.runfold.engine.storage.part.Statistic;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.Floats;
import dev.runfold.memory.LongArray;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Each group's first row in some order: its place in that order, then its values. Rows of a series that tie come in the
 * order of their writing, and the later counts as the later in time.
 */
final class FirstRows implements Accumulator {
    private static final int GARBAGE_BYTES = 1 << 12;

    private final Account account;
    private final Operand[] operands;
    private final int ranks;
    private final boolean skipsNulls;
    private final List<SortKey> keys = new ArrayList<>();
    private final RowOrder order;
    /** A later row wins if its comparison with the kept one is below this: 1 if it wins ties, else 0. */
    private final int winsBelow;

    private final GroupArray found;
    private final ColumnVector[] kept;
    private final ColumnVector[] offered;

    /** For each kept vector, the dictionary's size at which the bytes of replaced values are dropped. */
    private final long[] compactAt;

    /** The rows that are on offer, and the group of each. */
    private int[] offerRows = {};

    private int[] offerGroups = {};
    private int offers;
    private boolean[] lastIsZero = {};

    /** Null unless one text column is both the order and the value, as for its MIN. */
    private final @Nullable NewValues newValues;

    FirstRows(StateSpec spec, Account account) {
        this.account = account;
        List<Expr> exprs = new ArrayList<>();
        for (SortKey key : spec.order()) {
            keys.add(key.with(new Expr.ColumnRef(exprs.size(), key.expr().type())));
            exprs.add(key.expr());
        }
        ranks = exprs.size();
        exprs.addAll(spec.inputs());
        operands = Operand.of(exprs, account);
        skipsNulls = spec.function().skipsNulls();
        order = new RowOrder(keys);
        winsBelow = wantsLast() ? 1 : 0;
        found = new GroupArray(account, 0);
        kept = Batch.empty(exprs.stream().map(Expr::type).toList(), account).columns();
        offered = kept.clone();
        compactAt = new long[kept.length];
        boolean isOneText =
                ranks > 0 && exprs.get(0).type().isBytes() && exprs.stream().allMatch(exprs.get(0)::equals);
        newValues = isOneText ? new NewValues(operands[0], this::foldValues, account) : null;
    }

    @Override
    public void resize(int groups) {
        found.resize(groups);
        if (groups == 0 && newValues != null) {
            newValues.forget();
        }
        for (int column = 0; column < kept.length; column++) {
            if (groups == 0) {
                kept[column].clear();
                compactAt[column] = 0;
            }
            kept[column].resize(groups);
        }
    }

    @Override
    public void fold(RowSource rows, Spans spans) {
        if (newValues != null && newValues.fold(rows, spans)) {
            return;
        }
        offered[0] = rows.values(operands[0]);
        boolean byWord = spans.byRow
                && ranks > 0
                && !offered[0].type().isBytes()
                && !offered[0].hasNulls()
                && !kept[0].hasNulls();
        if (byWord) {
            offerUnbeaten(spans);
        }
        for (int column = 1; column < operands.length; column++) {
            // A computed operand is evaluated even if no row is offered, since it may fail on any row.
            if (!byWord || offers > 0 || operands[column].column() < 0) {
                offered[column] = rows.values(operands[column]);
            }
        }
        if (!byWord) {
            BlockRows run = rows.asBlocks();
            foldOffered(spans, run != null && run.isInTimeOrder() && isTime(0));
        } else if (offers > 0) {
            dropUncounted();
            keepWinners();
        }
    }

    /** Offers the rows that their groups' rows do not beat on the first key. Soon those are few, and no value is decoded. */
    private void offerUnbeaten(Spans byRow) {
        beginOffers(byRow.count);
        LongArray words = offered[0].words();
        LongArray best = kept[0].words();
        LongArray isFound = found.words();
        boolean floats = offered[0].type() == DataType.FLOAT;
        long flip = keys.get(0).descending() ? -1 : 0;
        for (int row = 0; row < byRow.count; row++) {
            int group = byRow.groups[row];
            long word = floats ? Floats.sortable(words.get(row)) : words.get(row);
            long bound = floats ? Floats.sortable(best.get(group)) : best.get(group);
            if ((word ^ flip) <= (bound ^ flip) || isFound.get(group) == 0) {
                offer(group, row);
            }
        }
    }

    private void dropUncounted() {
        int all = offers;
        offers = 0;
        for (int i = 0; i < all; i++) {
            if (counts(offerRows[i])) {
                offer(offerGroups[i], offerRows[i]);
            }
        }
    }

    private void foldValues(ColumnVector values, Spans ofGroup) {
        Arrays.fill(offered, values);
        foldOffered(ofGroup, false);
    }

    private void foldOffered(Spans spans, boolean byTime) {
        beginOffers(spans.count);
        for (int span = 0, from = 0; span < spans.count; from = spans.end(span++)) {
            int best = byTime ? firstInTime(from, spans.end(span)) : firstInOrder(from, spans.end(span));
            if (best >= 0) {
                offer(spans.groups[span], best);
            }
        }
        keepWinners();
    }

    @Override
    public void ruleOutHeaders(BlockHeaders list, boolean[] possible) {
        boolean lastWins = isTime(0) && wantsLast();
        for (int column = 0; column < operands.length; column++) {
            Operand operand = operands[column];
            if (operand.column() == Measure.TIME) {
                continue;
            }
            // The header's last value will do only if no other key can pick among the rows of the last time.
            if (!lastWins || column < ranks || !list.isStored(operand.column())) {
                list.requireConstant(operand, possible);
                continue;
            }
            requireKnownLast(list, operand, possible);
        }
    }

    /** A header has 0 for a null last value. So this rules out blocks with some nulls whose last is 0 or a code. */
    private void requireKnownLast(BlockHeaders list, Operand operand, boolean[] possible) {
        lastIsZero = account.grow(lastIsZero, list.count());
        long[] lasts = list.read(operand.column(), Statistic.LAST);
        for (int at = 0; at < list.count(); at++) {
            lastIsZero[at] = lasts[at] == 0 || operand.type().isBytes();
        }
        long[] nulls = list.read(operand.column(), Statistic.NULLS);
        for (int at = 0; at < list.count(); at++) {
            possible[at] &= nulls[at] == 0 || nulls[at] == list.rows(at) || !lastIsZero[at];
        }
    }

    @Override
    public void foldHeaders(BlockRows run, int[] groups) {
        for (int column = 0; column < operands.length; column++) {
            Operand operand = operands[column];
            offered[column] =
                    operand.column() == Measure.TIME && !wantsLast() ? run.firstTimes() : run.perBlock(operand);
        }
        beginOffers(run.blocks());
        for (int nth = 0; nth < run.blocks(); nth++) {
            if (counts(nth)) {
                offer(groups[nth], nth);
            }
        }
        keepWinners();
    }

    @Override
    public void writePartial(int[] groups, ColumnVector rows, ColumnVector[] out, int at) {
        found.gather(groups, rows.size(), out[at]);
        for (int column = 0; column < kept.length; column++) {
            out[at + 1 + column].gatherCopy(kept[column], groups, rows.size());
        }
    }

    @Override
    public void merge(ColumnVector[] partial, int at, ColumnVector rows, int from, int to, int[] groups) {
        System.arraycopy(partial, at + 1, offered, 0, offered.length);
        beginOffers(to - from);
        for (int row = from; row < to; row++) {
            if (partial[at].word(row) != 0) {
                offer(groups[row - from], row);
            }
        }
        keepWinners();
    }

    @Override
    public void finish(StateLayout.Answer answer, int[] groups, ColumnVector rows, ColumnVector out) {
        out.gather(kept[ranks + answer.input()], groups, 0, rows.size());
        for (int i = 0; i < rows.size(); i++) {
            if (found.get(groups[i]) == 0) {
                out.setNull(i);
            }
        }
    }

    private boolean isTime(int rank) {
        return rank < ranks && operands[rank].column() == Measure.TIME;
    }

    /** Whether the later of two rows that tie comes first. The time's key decides, which a subquery may have moved. */
    private boolean wantsLast() {
        int deciding = ranks - 1;
        for (int rank = ranks - 1; rank >= 0; rank--) {
            if (operands[rank].type() == DataType.TIMESTAMP) {
                if (isTime(rank)) {
                    return keys.get(rank).descending();
                }
                deciding = rank;
            }
        }
        return deciding >= 0 && keys.get(deciding).descending();
    }

    private boolean counts(int row) {
        return !skipsNulls || !(offered[ranks].isNull(row) || offered[offered.length - 1].isNull(row));
    }

    private int firstInTime(int from, int to) {
        boolean descending = keys.get(0).descending();
        for (int i = 0; i < to - from; i++) {
            int row = descending ? to - 1 - i : from + i;
            if (counts(row)) {
                return ranks == 1 ? row : firstOfTime(row, from, to);
            }
        }
        return -1;
    }

    /** The first among the rows of [from, to) that have the time of {@code row}. */
    private int firstOfTime(int row, int from, int to) {
        LongArray times = offered[0].words();
        int start = row;
        int end = row + 1;
        while (start > from && times.get(start - 1) == times.get(row)) {
            start--;
        }
        while (end < to && times.get(end) == times.get(row)) {
            end++;
        }
        return firstInOrder(start, end);
    }

    /** As {@link #firstInOrder}, but a row that loses on a first key of words costs one comparison. */
    private int firstByWord(int from, int to) {
        LongArray words = offered[0].words();
        boolean floats = offered[0].type() == DataType.FLOAT;
        long flip = keys.get(0).descending() ? -1 : 0;
        long bound = Long.MAX_VALUE;
        int best = -1;
        for (int row = from; row < to; row++) {
            long word = (floats ? Floats.sortable(words.get(row)) : words.get(row)) ^ flip;
            if (word <= bound
                    && counts(row)
                    && (best < 0 || word < bound || order.compare(offered, row, offered, best) < winsBelow)) {
                bound = word;
                best = row;
            }
        }
        return best;
    }

    private int firstInOrder(int from, int to) {
        if (ranks > 0 && to - from > 1 && !offered[0].type().isBytes() && !offered[0].hasNulls()) {
            return firstByWord(from, to);
        }
        int best = -1;
        for (int row = from; row < to; row++) {
            if (counts(row) && (best < 0 || order.compare(offered, row, offered, best) < winsBelow)) {
                best = row;
            }
        }
        return best;
    }

    private void beginOffers(int most) {
        offerRows = account.grow(offerRows, most);
        offerGroups = account.grow(offerGroups, most);
        offers = 0;
    }

    private void offer(int group, int row) {
        offerRows[offers] = row;
        offerGroups[offers++] = group;
    }

    /** Places are settled a row at a time, and the winners' values are then copied a column at a time. */
    private void keepWinners() {
        int winners =
                ranks == 1 && offered[0].type() == DataType.TIMESTAMP && !offered[0].hasNulls() && !kept[0].hasNulls()
                        ? rankByTime()
                        : rankInOrder();
        for (int column = ranks; column < kept.length; column++) {
            ColumnVector values = kept[column];
            if (!values.type().isBytes()) {
                values.scatter(offerGroups, offered[column], offerRows, winners);
                continue;
            }
            for (int i = 0; i < winners; i++) {
                keep(column, offerGroups[i], offerRows[i]);
            }
        }
    }

    /** Keeps the places of the offers that come before their group's, moves those to the front, and counts them. */
    private int rankInOrder() {
        LongArray isFound = found.words();
        int winners = 0;
        for (int i = 0; i < offers; i++) {
            int row = offerRows[i];
            int group = offerGroups[i];
            if (isFound.get(group) == 0 || order.compare(offered, row, kept, group) < winsBelow) {
                isFound.set(group, 1);
                for (int rank = 0; rank < ranks; rank++) {
                    keep(rank, group, row);
                }
                offerRows[winners] = row;
                offerGroups[winners++] = group;
            }
        }
        return winners;
    }

    /** As {@link #rankInOrder}, where the order is one time that is never null. */
    private int rankByTime() {
        LongArray isFound = found.words();
        LongArray times = offered[0].words();
        LongArray keptTimes = kept[0].words();
        long flip = keys.get(0).descending() ? -1 : 0;
        boolean winsTie = winsBelow > 0;
        int[] rows = offerRows;
        int[] groups = offerGroups;
        int winners = 0;
        for (int i = 0; i < offers; i++) {
            int row = rows[i];
            int group = groups[i];
            if (isFound.get(group) == 0
                    || (times.get(row) ^ flip) < (keptTimes.get(group) ^ flip)
                    || (winsTie && times.get(row) == keptTimes.get(group))) {
                isFound.set(group, 1);
                keptTimes.set(group, times.get(row));
                rows[winners] = row;
                groups[winners++] = group;
            }
        }
        return winners;
    }

    private void keep(int column, int group, int row) {
        ColumnVector values = kept[column];
        // Skips copying equal bytes, as those of a series' tags mostly are when its later rows win.
        if (values.type().isBytes() && values.same(group, offered[column], row)) {
            return;
        }
        values.set(group, offered[column], row);
        if (values.dataSize() > compactAt[column] + GARBAGE_BYTES) {
            values.compactDictionary();
            compactAt[column] = 2L * values.dataSize() + values.size();
        }
    }
}
