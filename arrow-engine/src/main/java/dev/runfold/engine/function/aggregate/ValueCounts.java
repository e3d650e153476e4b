package dev.runfold.engine.function.aggregate;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Operand;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ByteArray;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.LongArray;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Each group's values and how often each came, from which the {@link OrderStatistic}s are picked. Subclasses keep the values. */
abstract class ValueCounts implements Accumulator, ValueCollector {
    final Account account;
    final Operand argument;

    /** The number of each group's values, those that were taken included. */
    final GroupArray totals;

    /** One group's values at {@link #ranks}, then the least and the greatest of its most frequent values. */
    private final ColumnVector picked;

    /** The places, ascending and from 0, of the values that one group's answers need. */
    private long[] ranks = {};

    private @Nullable Distribution distribution;
    private int rankCount;
    private int groupCount;

    /** Each call's answers by group, if they were worked out from sorted counts. */
    private final Map<AggregateCall, ColumnVector> known = new HashMap<>();

    ValueCounts(Expr argument, Account account) {
        this.account = account;
        this.argument = new Operand(argument, account);
        totals = new GroupArray(account, 0);
        picked = new ColumnVector(argument.type(), account);
    }

    /** Forgets the values of all groups. */
    abstract void clear();

    final int groupCount() {
        return groupCount;
    }

    abstract void resizeGroups(int groups);

    /** Adds a piece that {@link #appendPiece} wrote, which is not empty, and counts its values. */
    abstract long mergePiece(int group, ByteArray piece, int from, int length);

    /** As {@link #writePiece}, but appends the row. */
    abstract int appendPiece(int group, int cursor, int maxBytes, ColumnVector out);

    /** Appends the group's value at each of {@code ranks[0..count)}, which ascend. */
    abstract void pickRanks(int group, long[] ranks, int count, ColumnVector out);

    /** Appends the least and then the greatest of the group's most frequent values. */
    abstract void pickModes(int group, ColumnVector out);

    /** Appends each of the group's values to {@code values}, and then gives its count to {@code counts}. */
    abstract void forEachValue(int group, ColumnVector values, LongConsumer counts);

    @Override
    public final ValueCollector collector() {
        return this;
    }

    @Override
    public final DataType valueType() {
        return argument.type();
    }

    @Override
    public final void resize(int groups) {
        groupCount = groups;
        totals.resize(groups);
        resizeGroups(groups);
        if (groups == 0) {
            clear();
            known.clear();
        }
    }

    @Override
    public final void writePartial(int[] groups, ColumnVector rows, ColumnVector[] out, int at) {
        out[at].clear();
        for (int i = 0; i < rows.size(); i++) {
            appendPiece(groups[i], 0, Integer.MAX_VALUE, out[at]);
        }
    }

    @Override
    public final int writePiece(int group, int cursor, int maxBytes, ColumnVector out) {
        out.clear();
        return appendPiece(group, cursor, maxBytes, out);
    }

    @Override
    public final void merge(ColumnVector[] partial, int at, ColumnVector rows, int from, int to, int[] groups) {
        ColumnVector pieces = partial[at];
        LongArray own = totals.words();
        for (int row = from; row < to; row++) {
            if (pieces.length(row) > 0) {
                own.add(
                        groups[row - from],
                        mergePiece(groups[row - from], pieces.data(), pieces.start(row), pieces.length(row)));
            }
        }
    }

    @Override
    public final void finish(StateLayout.Answer answer, int[] groups, ColumnVector rows, ColumnVector out) {
        finish(List.of(answer), groups, rows.size(), new ColumnVector[] {out});
    }

    @Override
    public final void finish(List<StateLayout.Answer> answers, int[] groups, int count, ColumnVector[] out) {
        if (!known.isEmpty()) {
            for (int nth = 0; nth < out.length; nth++) {
                out[nth].gather(
                        Objects.requireNonNull(known.get(answers.get(nth).call())), groups, 0, count);
            }
            return;
        }
        boolean wantsMode = answers.stream()
                .anyMatch(answer -> OrderStatistic.of(answer.call()).isMode());
        Distribution all = distributionFor(answers);
        for (int nth = 0; nth < out.length; nth++) {
            startEmpty(answers.get(nth), count, out[nth]);
        }
        for (int i = 0; i < count; i++) {
            long total = totals.get(groups[i]);
            if (total > 0) {
                chooseRanks(answers, total);
                if (rankCount > 0) {
                    pickRanks(groups[i], ranks, rankCount, picked);
                }
                if (wantsMode) {
                    pickModes(groups[i], picked);
                }
                if (all != null) {
                    forEachValue(groups[i], all.values, all::count);
                }
                writeAnswers(answers, total, out, i);
            }
        }
    }

    @Override
    public final void takeCounts(Batch rows, int maxRows, Runnable full) {
        Runnable flush = () -> {
            rows.setRows(rows.column(0).size());
            full.run();
            rows.clear();
        };
        rows.clear();
        for (int next = 0; next < groupCount; next++) {
            int group = next;
            forEachValue(group, rows.column(1), count -> {
                rows.column(0).append(group);
                rows.column(2).append(count);
                if (rows.column(0).size() == maxRows || rows.column(1).dataSize() > Batch.FULL_BYTES) {
                    flush.run();
                }
            });
        }
        flush.run();
        resizeGroups(0);
        clear();
        resizeGroups(groupCount);
    }

    @Override
    public final void answerFrom(List<StateLayout.Answer> answers, Supplier<@Nullable Batch> sorted) {
        ColumnVector[] out = new ColumnVector[answers.size()];
        for (int nth = 0; nth < out.length; nth++) {
            out[nth] = new ColumnVector(answers.get(nth).call().type(), account);
            startEmpty(answers.get(nth), groupCount, out[nth]);
            known.put(answers.get(nth).call(), out[nth]);
        }
        ModeTracker modes = new ModeTracker(valueType(), account);
        boolean wantsMode = answers.stream()
                .anyMatch(answer -> OrderStatistic.of(answer.call()).isMode());
        Distribution all = distributionFor(answers);
        long passed = 0;
        for (Batch rows = sorted.get(); rows != null; rows = sorted.get()) {
            for (int row = 0; row < rows.rows(); row++) {
                int group = (int) rows.column(0).word(row);
                long total = totals.get(group);
                if (passed == 0) {
                    chooseRanks(answers, total);
                }
                passed += rows.column(2).word(row);
                while (picked.size() < rankCount && ranks[picked.size()] < passed) {
                    picked.append(rows.column(1), row);
                }
                if (wantsMode) {
                    modes.add(rows.column(1), row, rows.column(2).word(row));
                }
                if (all != null) {
                    all.add(rows.column(1), row, rows.column(2).word(row));
                }
                if (passed == total) {
                    if (wantsMode) {
                        modes.takeModes(picked);
                    }
                    writeAnswers(answers, total, out, group);
                    passed = 0;
                }
            }
        }
    }

    private static void startEmpty(StateLayout.Answer answer, int groups, ColumnVector out) {
        out.repeatNull(groups);
        if (answer.call().function().isZeroWithoutRows()) {
            out.zeroNulls();
        }
    }

    /** Null unless some answer needs it. */
    private @Nullable Distribution distributionFor(List<StateLayout.Answer> answers) {
        if (answers.stream()
                .noneMatch(answer -> OrderStatistic.of(answer.call()).needsDistribution())) {
            return null;
        }
        if (distribution == null) {
            distribution = new Distribution(valueType(), account);
        }
        return distribution;
    }

    private void chooseRanks(List<StateLayout.Answer> answers, long total) {
        ranks = account.grow(ranks, 2L * answers.size());
        rankCount = 0;
        for (int nth = 0; nth < answers.size(); nth++) {
            AggregateCall call = answers.get(nth).call();
            if (!OrderStatistic.of(call).isMode() && !OrderStatistic.of(call).needsDistribution()) {
                double position = OrderStatistic.of(call).position(call, total);
                ranks[rankCount++] = (long) position;
                ranks[rankCount++] = (long) Math.ceil(position);
            }
        }
        Arrays.sort(ranks, 0, rankCount);
        picked.clear();
        if (distribution != null) {
            distribution.clear();
        }
    }

    private void writeAnswers(List<StateLayout.Answer> answers, long total, ColumnVector[] out, int row) {
        for (int nth = 0; nth < out.length; nth++) {
            AggregateCall call = answers.get(nth).call();
            OrderStatistic function = OrderStatistic.of(call);
            if (function.isMode()) {
                out[nth].set(row, picked, rankCount + (function.isDescending() ? 1 : 0));
                continue;
            } else if (function.needsDistribution()) {
                out[nth].set(row, function.answer(call, Objects.requireNonNull(distribution), out[nth]));
                continue;
            }
            double position = function.position(call, total);
            int low = Arrays.binarySearch(ranks, 0, rankCount, (long) position);
            int high = Arrays.binarySearch(ranks, 0, rankCount, (long) Math.ceil(position));
            if (low == high && out[nth].type() == valueType()) {
                out[nth].set(row, picked, low);
            } else {
                out[nth].set(
                        row,
                        OrderStatistic.between(
                                valueType(), picked.word(low), picked.word(high), position - Math.floor(position)));
            }
        }
    }
}
