package dev.runfold.engine.exec.fold;

import com.google.common.collect.Lists;
import dev.runfold.engine.exec.scan.BlockRun;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Operand;
import dev.runfold.engine.function.aggregate.BlockRows;
import dev.runfold.engine.function.aggregate.RowSource;
import dev.runfold.engine.function.aggregate.Spans;
import dev.runfold.engine.function.aggregate.ValueMemo;
import dev.runfold.memory.Account;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.IntArray;
import dev.runfold.memory.KeyTable;
import dev.runfold.memory.LongArray;
import dev.runfold.memory.LongRuns;
import dev.runfold.memory.WordMemo;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Numbers the groups that rows fall in, by the values of some key expressions. */
public final class Groups {

    private final Operand[] keys;
    private final KeyTable table;
    private final ColumnVector[] tuple;
    private final WordMemo memo = new WordMemo();

    /** By code, the group plus one, or 0. Empty unless the groups are found by code; they are then not in the table. */
    private final IntArray groupOfCode;

    private final ColumnVector[] codes;

    private final Account account;
    private final LongArray hashes;
    private final ValueMemo.Numbering numbering = this::ofValues;

    /** For a shard's one key, if that is a text column. Made on first use. */
    private @Nullable ValueMemo partCodes;

    private boolean skipsLookUps;

    public Groups(List<Expr> keys, Account account) {
        this(keys, 0, account);
    }

    /** If {@code codeCount} is not 0, the one key is constant in each block, and a code under that, which is 0 just for null. */
    Groups(List<Expr> keys, int codeCount, Account account) {

        this.keys = Operand.of(keys, account);
        table = new KeyTable(Lists.transform(keys, Expr::type), account);
        this.account = account;
        hashes = new LongArray(account);
        tuple = table.keys().clone();
        groupOfCode = new IntArray(account, codeCount);
        codes = new ColumnVector[] {new ColumnVector(DataType.INT, account)};
    }

    public int size() {
        return groupOfCode.length() == 0 ? table.size() : codes[0].size();
    }

    /** Each key's value by group. */
    public ColumnVector[] keys() {
        return groupOfCode.length() == 0 ? table.keys() : codes;
    }

    Operand[] operands() {
        return keys;
    }

    /** Whether {@link #ofRows} makes each row a group of its own, which is faster where few rows share one. */
    boolean skipsLookUps() {
        return skipsLookUps;
    }

    void skipLookUps(boolean skip) {
        skipsLookUps = skip;
    }

    void clear() {
        for (int group = 0; group < codes[0].size(); group++) {
            groupOfCode.set((int) codes[0].word(group), 0);
        }
        table.clear();
        codes[0].clear();
        if (partCodes != null) {
            partCodes.forget();
        }
    }

    /** Fills {@code groups} with the one group of each block, whose keys are constant. */
    void ofBlocks(BlockRun run, int[] groups) {
        for (int key = 0; key < keys.length; key++) {
            tuple[key] = run.perBlock(keys[key]);
        }
        if (groupOfCode.length() > 0) {
            ofCodes(tuple[0], run.blocks(), groups);
            return;
        }
        for (int nth = 0; nth < run.blocks(); nth++) {
            groups[nth] = nth > 0 && repeats(nth) ? groups[nth - 1] : table.intern(tuple, nth);
        }
    }

    /** Fills {@code groups} with each row's group. */
    public void ofRows(RowSource rows, int count, int[] groups) {
        BlockRows run = rows.asBlocks();
        if (partCodes == null && run != null && keys.length == 1) {
            partCodes = run.newMemo(keys[0].column(), account);
        }
        if (partCodes == null || !partCodes.lookUp(numbering, groups)) {
            load(rows);
            ofLoaded(count, groups);
        }
    }

    private void ofValues(ColumnVector values, int earlier, int[] groups) {
        tuple[0] = values;
        if (earlier == table.size()) {
            table.appendDistinct(tuple, values.size(), groups);
            return;
        }
        memo.clear();
        ofLoaded(values.size(), groups);
    }

    private void ofLoaded(int count, int[] groups) {
        if (skipsLookUps) {
            table.appendAll(tuple, count, groups);
            return;
        }
        if (table.size() > KeyTable.FEW_KEYS && count > 1 && !repeats(count / 2) && !repeats(count - 1)) {
            hashes.reset(count);
            table.internShuffled(tuple, count, hashes, groups);
            return;
        }
        if (keys.length == 1 && !tuple[0].hasNulls()) {
            LongArray words = tuple[0].words();
            for (int row = 0; row < count; row++) {
                groups[row] = ofRow(words, row);
            }
            return;
        }
        for (int row = 0; row < count; row++) {
            groups[row] = row > 0 && repeats(row) ? groups[row - 1] : table.intern(tuple, row);
        }
    }

    /** Cuts rows into spans of one group. They are single rows, unless the keys come in long runs. */
    public void intoSpans(RowSource rows, int count, LongRuns runs, Spans spans) {
        load(rows);
        if (!runs.find(tuple, tuple.length, 0, count)) {
            ofLoaded(count, spans.ofRows(count));
            return;
        }
        spans.begin(runs.count());
        for (int run = 0; run < runs.count(); run++) {
            spans.add(table.intern(tuple, runs.starts()[run]), runs.starts()[run + 1]);
        }
    }

    /** Fills {@code groups} with the groups of the first {@code count} rows of these keys. */
    void ofKeys(ColumnVector[] values, int count, int[] groups) {
        System.arraycopy(values, 0, tuple, 0, tuple.length);
        memo.clear();
        ofLoaded(count, groups);
    }

    /** Turns the row that each span has in place of its group into that row's group. Only one key varies within a block, and has no null. */
    void ofSpans(BlockRun run, int varying, Spans spans) {
        load(run);
        LongArray words = tuple[varying].words();
        int[] rows = spans.groups;
        for (int nth = 0, span = 0; nth < run.blocks(); nth++) {
            if (keys.length > 1) {
                memo.clear();
            }
            for (int end = run.end(nth); span < spans.count && rows[span] < end; span++) {
                rows[span] = ofRow(words, rows[span]);
            }
        }
    }

    private void load(RowSource rows) {
        for (int key = 0; key < keys.length; key++) {
            tuple[key] = rows.values(keys[key]);
        }
        memo.clear();
    }

    /** A loaded row's group, given the words of the one key that varies, which has no null. */
    private int ofRow(LongArray words, int row) {
        long word = words.get(row);
        int slot = WordMemo.slot(word);
        return (int) (memo.has(slot, word) ? memo.get(slot) : memo.put(slot, word, table.intern(tuple, row)));
    }

    private void ofCodes(ColumnVector values, int count, int[] groups) {
        LongArray offered = values.words();
        int missing = 0;
        for (int nth = 0; nth < count; nth++) {
            groups[nth] = groupOfCode.get((int) offered.get(nth)) - 1;
            missing |= groups[nth];
        }
        for (int nth = 0; nth < count && missing < 0; nth++) {
            if (groups[nth] < 0) {
                int code = (int) offered.get(nth);
                if (groupOfCode.get(code) == 0) {
                    codes[0].append(values, nth);
                    groupOfCode.set(code, codes[0].size());
                }
                groups[nth] = groupOfCode.get(code) - 1;
            }
        }
    }

    private boolean repeats(int row) {
        for (ColumnVector key : tuple) {
            if (key.word(row) != key.word(row - 1) || key.isNull(row) != key.isNull(row - 1)) {
                return false;
            }
        }
        return true;
    }
}
