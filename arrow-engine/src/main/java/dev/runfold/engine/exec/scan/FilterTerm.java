package dev.runfold.engine.exec.scan;

import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.expr.Callee;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.expr.Selection;
import dev.runfold.engine.expr.Selector;
import dev.runfold.engine.function.aggregate.ValueMemo;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.engine.storage.part.Statistic;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One AND term of a row filter, or all that bound one column, which a block's header can often decide. */
final class FilterTerm {
    private static final Set<Callee> CHEAP_OPS = Set.of(
            Op.AND,
            Op.OR,
            Op.NOT,
            Op.EQ,
            Op.NE,
            Op.LT,
            Op.LE,
            Op.GT,
            Op.GE,
            Op.IN,
            Op.IS_NULL,
            Op.ADD,
            Op.SUBTRACT,
            Op.MULTIPLY,
            Op.DIVIDE);
    private static final int FEW_ARGUMENTS = 6;

    private final boolean safe;
    private final int[] columns;
    private final Selector selector;
    private final Kernels kernels;

    /** The words that pass, if the term compares a bare column with a value or two. */
    private final @Nullable TimeRange range;

    /** The one word that fails, if the term is a {@code <>} of a bare column and a value that is no float. */
    private final @Nullable TimeRange excluded;

    /** By place in the list: whether the block's header shows that all of its rows pass, or none. */
    private final boolean[] decided;

    private final long[] mins;
    private final long[] maxes;

    private final int[] passing;
    private final @Nullable Boolean wantsNulls;
    private final boolean floats;
    private final boolean readsText;

    /** Null unless the term reads just one column, and is costly. A value's number is 1 if it passes. */
    private final @Nullable ValueMemo memo;

    private final @Nullable SmallDictionaryFilter smallDictionary;
    private final ValueMemo.Numbering testing = (offered, earlier, out) -> test(offered, out);
    private final Account account;
    private final Batch values;
    private int[] passed = {};
    private int[] numbers = {};

    FilterTerm(Expr term, boolean safe, BlockRun run, Account account, Kernels kernels) {
        int capacity = run.list().capacity();
        this.account = account;
        this.safe = safe;
        this.kernels = kernels;
        columns = term.columns().stream().toArray();
        selector = Selector.of(term, account);
        range = Comparison.rangeOfAll(term.conjuncts());
        excluded = Comparison.excluded(term);
        wantsNulls = passesNulls(term);
        floats = range != null && run.type(columns[0]) == DataType.FLOAT;
        decided = account.grow(new boolean[0], capacity);
        mins = account.grow(new long[0], capacity);
        maxes = account.grow(new long[0], capacity);
        passing = account.grow(new int[0], capacity);
        readsText = term.columns().stream().anyMatch(column -> run.type(column).isBytes());
        memo = !isCheap(term) && wantsNulls == null ? run.newMemo(List.of(term), account) : null;
        smallDictionary = memo != null && readsText && safe
                ? new SmallDictionaryFilter(columns[0], run.type(columns[0]), testing, account, kernels)
                : null;
        values = new Batch(new ColumnVector[memo == null ? 0 : columns[0] + 1], 0);
    }

    /** Lists the blocks in which a row may pass, going by their headers, and counts them. */
    int prune(BlockRun run, int[] places) {
        BlockList list = run.list();
        int kept = range != null && list.isStored(columns[0])
                ? pruneByRange(list, range, places)
                : wantsNulls != null && list.isStored(columns[0])
                        ? pruneByNulls(list, wantsNulls, places)
                        : pruneConstants(run, places);
        list.requireForWhole(decided);
        return kept;
    }

    /** Compacts the flags as the list was compacted, to the blocks at {@code kept[0..count)}. */
    void keep(int[] kept, int count) {
        for (int at = 0; at < count; at++) {
            decided[at] = decided[kept[at]];
        }
    }

    boolean isUndecided(BlockRun run) {
        for (int nth = 0; nth < run.blocks(); nth++) {
            if (!decided[run.place(nth)]) {
                return true;
            }
        }
        return false;
    }

    /** Whether this term reads all of a run's rows, so that it pays to remove the failed ones first. */
    boolean readsEveryRow() {
        return memo != null || readsText;
    }

    /** Keeps those of some of a run's rows that pass. */
    void narrow(BlockRun run, Selection rows) {
        if (smallDictionary != null && smallDictionary.narrow(run, rows)) {
            return;
        }
        numbers = memo == null ? numbers : account.grow(numbers, run.rows());
        if (memo != null && memo.lookUp(testing, numbers)) {
            for (int from = 0; from < run.rows(); from += Long.SIZE) {
                rows.keep(from, bits(numbers, from, Math.min(Long.SIZE, run.rows() - from)));
            }
            return;
        }
        TimeRange tested = excluded == null ? range : excluded;
        long[] words = tested == null || tested.isEmpty() ? null : run.wordsWithoutNulls(columns[0], kernels);
        if (tested == null || words == null) {
            selector.narrow(run.load(columns), rows);
            return;
        }
        if (floats) {
            Kernels.makeSortable(words, run.rows());
        }
        for (int from = 0; from < run.rows(); from += Long.SIZE) {
            long within = kernels.within(words, from, tested.first(), tested.last());
            rows.keep(from, excluded == null ? within : ~within);
        }
    }

    private void test(ColumnVector unknown, int[] out) {
        values.columns()[columns[0]] = unknown;
        values.setRows(unknown.size());
        passed = account.grow(passed, unknown.size());
        Arrays.fill(out, 0, unknown.size(), 0);
        for (int i = selector.select(values, passed) - 1; i >= 0; i--) {
            out[passed[i]] = 1;
        }
    }

    /** Packs up to 64 numbers that are 0 or 1. */
    private static long bits(int[] flags, int from, int count) {
        long bits = 0;
        for (int i = 0; i < count; i++) {
            bits |= (long) flags[from + i] << i;
        }
        return bits;
    }

    /** Whether an expression is a few loops over words, which cost less than finding each value in a memo. */
    private static boolean isCheap(Expr expr) {
        return !expr.type().isBytes()
                && (!(expr instanceof Expr.Call call)
                        || (CHEAP_OPS.contains(call.op())
                                && call.args().size() <= FEW_ARGUMENTS
                                && call.args().stream().allMatch(FilterTerm::isCheap)));
    }

    private int pruneByRange(BlockList list, TimeRange wanted, int[] places) {
        list.read(columns[0], Statistic.MIN, 0, list.count(), mins);
        list.read(columns[0], Statistic.MAX, 0, list.count(), maxes);
        long[] nulls = list.read(columns[0], Statistic.NULLS);
        int kept = 0;
        for (int at = 0; at < list.count(); at++) {
            decided[at] = mins[at] >= wanted.first() && maxes[at] <= wanted.last() && nulls[at] == 0;
            places[kept] = at;
            kept += maxes[at] >= wanted.first() && mins[at] <= wanted.last() && nulls[at] < list.rows(at) ? 1 : 0;
        }
        return kept;
    }

    private int pruneByNulls(BlockList list, boolean wanted, int[] places) {
        long[] nulls = list.read(columns[0], Statistic.NULLS);
        int kept = 0;
        for (int at = 0; at < list.count(); at++) {
            long passing = wanted ? nulls[at] : list.rows(at) - nulls[at];
            decided[at] = passing == list.rows(at);
            places[kept] = at;
            kept += passing > 0 ? 1 : 0;
        }
        return kept;
    }

    /** Whether a term {@code column IS [NOT] NULL} passes nulls; null for any other term. */
    private static @Nullable Boolean passesNulls(Expr term) {
        boolean negated = term instanceof Expr.Call call && call.op() == Op.NOT;
        Expr test = negated ? ((Expr.Call) term).args().get(0) : term;
        boolean isTest = test instanceof Expr.Call call
                && call.op() == Op.IS_NULL
                && call.args().get(0) instanceof Expr.ColumnRef;
        return isTest ? !negated : null;
    }

    /** Tries a term that cannot fail on one point of each block, which decides the blocks where it is constant. */
    private int pruneConstants(BlockRun run, int[] places) {
        BlockList list = run.list();
        Arrays.fill(decided, 0, list.count(), safe);
        list.requireConstant(columns, decided);
        boolean anyConstant = false;
        for (int at = 0; at < list.count(); at++) {
            anyConstant |= decided[at];
        }
        int passed = 0;
        if (anyConstant) {
            run.open(0, list.count());
            passed = selector.select(run.loadPerBlock(columns), passing);
        }
        int kept = 0;
        for (int at = 0, next = 0; at < list.count(); at++) {
            boolean passes = next < passed && passing[next] == at;
            next += passes ? 1 : 0;
            places[kept] = at;
            kept += passes || !decided[at] ? 1 : 0;
        }
        return kept;
    }
}
