package dev.runfold.engine.exec.fold;

import dev.runfold.engine.exec.scan.Operand;
import dev.runfold.engine.exec.scan.RowSource;
import dev.runfold.engine.expr.Expr;
import dev.runfold.memory.Account;
import dev.runfold.memory.KeyTable;
import dev.runfold.memory.Vec;
import dev.runfold.memory.WordMemo;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Numbers the groups that rows fall in, by the values of some key expressions. */
public final class Groups {
    private final Operand[] keys;
    private final KeyTable table;
    private final Vec[] tuple;
    private final WordMemo memo = new WordMemo();
    private int lastGroup = -1;

    public Groups(List<Expr> keys, Account account) {
        this.keys = Operand.of(keys, account);
        table = new KeyTable(keys.stream().map(Expr::type).toList(), account);
        tuple = table.keys().clone();
    }

    public int size() {
        return table.size();
    }

    /** Each key's value by group. */
    public Vec[] keys() {
        return table.keys();
    }

    void clear() {
        table.clear();
        lastGroup = -1;
    }

    boolean areConstant(RowSource block) {
        for (Operand key : keys) {
            if (!block.isConstant(key)) {
                return false;
            }
        }
        return true;
    }

    /** The one group of a block whose keys are constant. */
    int ofBlock(RowSource block) {
        for (int key = 0; key < keys.length; key++) {
            Vec value = block.edges(keys[key]);
            if (tuple[key] != value) {
                tuple[key] = value;
            }
        }
        if (lastGroup < 0 || !table.matches(lastGroup, tuple, 0)) {
            lastGroup = table.intern(tuple, 0);
        }
        return lastGroup;
    }

    /** Fills {@code groups} with each row's group. */
    public void ofRows(RowSource rows, int count, int[] groups) {
        ofLoadedRows(load(rows), count, groups);
    }

    /** The same for rows that are loaded, given what {@link #load} returned. */
    void ofLoadedRows(long @Nullable [] words, int count, int[] groups) {
        for (int row = 0; row < count; row++) {
            groups[row] = words == null ? table.intern(tuple, row) : ofRow(words, row);
        }
    }

    /** Evaluates the keys. If only one varies, and has no null, its words alone tell the groups and are returned. */
    long @Nullable [] load(RowSource rows) {
        int varying = 0;
        int lastVarying = 0;
        for (int key = 0; key < keys.length; key++) {
            tuple[key] = rows.values(keys[key]);
            if (!rows.isConstant(keys[key])) {
                varying++;
                lastVarying = key;
            }
        }
        memo.clear();
        return varying == 1 && !tuple[lastVarying].hasNulls() ? tuple[lastVarying].words() : null;
    }

    /** A loaded row's group, given the words that {@link #load} returned. */
    int ofRow(long[] words, int row) {
        long word = words[row];
        int slot = WordMemo.slot(word);
        return (int) (memo.has(slot, word) ? memo.get(slot) : memo.put(slot, word, table.intern(tuple, row)));
    }
}
