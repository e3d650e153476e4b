package dev.runfold.engine.function.aggregate;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Operand;
import dev.runfold.memory.Account;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.LongArray;
import dev.runfold.memory.SlowPath;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** For each group, the set of an expression's values. Each value is kept once for all groups, whose sets hold its number. */
final class ValueSets {
    private static final int NONE = -1;
    private static final int SEVERAL = -2;

    private final Account account;
    private final Groups values;
    private final NumberSets sets;
    private final ColumnVector[] taken;
    private int[] numbers = {};
    private int[] takenGroups = {};
    private int waiting;
    private int groupCount;

    /** While all rows go to one group, it has all values and needs no set. */
    private int soleGroup = NONE;
    /** How many of the first values are known not to be null. Null is a member like any other until sets are read. */
    private int notNull;

    ValueSets(Expr target, Account account) {
        this.account = account;
        values = new Groups(List.of(target), account);
        sets = new NumberSets(account);
        taken = new ColumnVector[] {new ColumnVector(target.type(), account)};
    }

    Operand target() {
        return values.operands()[0];
    }

    /** Adds empty sets, or with 0 forgets all. */
    void resize(int groups) {
        groupCount = groups;
        sets.resize(groups);
        if (groups == 0 && soleGroup != NONE) {
            values.clear();
            soleGroup = NONE;
            notNull = 0;
        }
    }

    /** The size of all sets. */
    long members() {
        return soleGroup >= 0 ? values.size() : sets.members();
    }

    void addRows(RowSource rows, Spans spans) {
        int count = spans.end(spans.count - 1);
        boolean needsSets = needsSets(spans.groups, spans.count);
        numbers = account.grow(numbers, count);
        values.ofRows(rows, count, numbers);
        if (needsSets) {
            sets.addAll(numbers, values.size(), spans);
        }
    }

    /** Adds the one value of each block to the groups of its spans or, with no spans, to its own of {@code groups}. */
    void addBlocks(BlockRows run, int[] groups, @Nullable Spans spans) {
        boolean needsSets = needsSets(groups, spans == null ? run.blocks() : spans.count);
        numbers = account.grow(numbers, run.blocks());
        values.ofBlocks(run, numbers);
        for (int nth = 0, span = 0; needsSets && nth < run.blocks(); nth++) {
            for (int end = spans == null ? nth + 1 : spans.after(run.end(nth), span); span < end; span++) {
                sets.add(groups[span], numbers[nth], values.size());
            }
        }
    }

    /** Adds the number of each named group's values, but for null, to {@code counts}. */
    void count(int[] groups, int count, LongArray counts) {
        if (soleGroup == NONE) {
            return;
        }
        int nullNumber = nullNumber();
        for (int nth = 0; nth < count; nth++) {
            int group = groups[nth];
            counts.add(
                    nth,
                    group == soleGroup
                            ? values.size() - (nullNumber == NONE ? 0 : 1)
                            : sets.size(group) - (nullNumber != NONE && sets.has(group, nullNumber) ? 1 : 0));
        }
    }

    /** As {@link SetAccumulator#takeMembers}. */
    void takeMembers(int maxRows, SetAccumulator.Members out) {
        fillSoleSet();
        numbers = account.grow(numbers, maxRows);
        takenGroups = account.grow(takenGroups, maxRows);
        int nullNumber = nullNumber();
        waiting = 0;
        for (int group = 0; group < groupCount; group++) {
            int owner = group;
            sets.forEach(group, number -> {
                takenGroups[waiting] = owner;
                numbers[waiting] = number;
                waiting += number == nullNumber ? 0 : 1;
                if (waiting == maxRows) {
                    passOn(out);
                }
            });
        }
        passOn(out);
        int groups = groupCount;
        resize(0);
        resize(groups);
    }

    private void passOn(SetAccumulator.Members out) {
        if (waiting > 0) {
            taken[0].gather(values.keys()[0], numbers, 0, waiting);
            out.take(takenGroups, taken, waiting);
            waiting = 0;
        }
    }

    /** Notes these groups, and returns whether rows have gone to more than one group so far. */
    private boolean needsSets(int[] groups, int count) {
        soleGroup = soleGroup == NONE ? groups[0] : soleGroup;
        for (int nth = 0; nth < count && soleGroup != SEVERAL; nth++) {
            if (groups[nth] != soleGroup) {
                SlowPath.run(this::fillSoleSet);
            }
        }
        return soleGroup == SEVERAL;
    }

    private void fillSoleSet() {
        for (int number = 0; soleGroup >= 0 && number < values.size(); number++) {
            sets.add(soleGroup, number, values.size());
        }
        soleGroup = SEVERAL;
    }

    private int nullNumber() {
        ColumnVector all = values.keys()[0];
        while (all.hasNulls() && notNull < values.size() && !all.isNull(notNull)) {
            notNull++;
        }
        return all.hasNulls() && notNull < values.size() ? notNull : NONE;
    }
}
