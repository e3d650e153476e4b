package dev.runfold.engine.exec.scan;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.engine.storage.part.Blocks;
import dev.runfold.engine.storage.part.IndexReader;
import dev.runfold.engine.storage.part.Statistic;
import dev.runfold.memory.Account;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.IntConsumer;

/** Skips the blocks that parts' indexes show to have none of the values that a filter term asks for. */
final class IndexFilter {
    /** A look-up of one value costs about as much as checking so many rows. */
    private static final int ROWS_PER_LOOK_UP = 128;

    /** A look-up passes over all blocks between the first and the last that it is asked about. */
    private static final int WIDEST_GAP = 64;

    private static final int MANY_VALUES = 256;

    /** The term holds only where one of these finds a value. */
    private final List<IndexReader> alternatives = new ArrayList<>();

    private final BitSet found = new BitSet();
    private int firstBlock;
    /** Whether a look-up of many values has found some in every block, as the next ones are then likely to. */
    private boolean isFutile;

    private final IntConsumer noteFound = this::noteFound;

    private IndexFilter() {}

    private void noteFound(int block) {
        found.set(block - firstBlock);
    }

    /** A filter for each of the terms that indexes can answer. */
    static List<IndexFilter> of(Measure measure, List<Expr> terms, Account account, Kernels kernels) {
        List<IndexFilter> filters = new ArrayList<>();
        for (Expr term : terms) {
            List<Comparison> lookUps = new ArrayList<>();
            if (addLookUps(measure, term, lookUps)) {
                IndexFilter filter = new IndexFilter();
                for (Comparison lookUp : lookUps) {
                    filter.alternatives.add(
                            new IndexReader(lookUp.column().index(), lookUp.vector(account), account, kernels));
                }
                filters.add(filter);
            }
        }
        return filters;
    }

    static boolean answers(Measure measure, Expr term) {
        return addLookUps(measure, term, new ArrayList<>());
    }

    /** Lists the blocks in which a row may pass, and counts them. */
    int prune(BlockList list, int[] places) {
        int kept = 0;
        for (int from = 0, to; from < list.count(); from = to) {
            to = endOfNeighbours(list, from);
            boolean known = !isFutile
                    && isWorthwhile(list, from, to)
                    && lookUp(list.blocks(from), list.block(from), list.block(to - 1) + 1);
            int keptBefore = kept;
            for (int at = from; at < to; at++) {
                places[kept] = at;
                kept += !known || found.get(list.block(at) - firstBlock) ? 1 : 0;
            }
            isFutile |= known
                    && kept - keptBefore == to - from
                    && alternatives.get(0).size() > MANY_VALUES;
        }
        return kept;
    }

    private static boolean addLookUps(Measure measure, Expr term, List<Comparison> lookUps) {
        if (term instanceof Expr.Call call && call.op() == Op.OR) {
            return call.args().stream().allMatch(arg -> addLookUps(measure, arg, lookUps));
        }
        Comparison comparison = Comparison.of(term);
        return comparison != null
                && comparison.isLookUp()
                && measure.columns().get(comparison.column().index()).indexed()
                && lookUps.add(comparison);
    }

    private static int endOfNeighbours(BlockList list, int from) {
        int to = from + 1;
        while (to < list.count()
                && list.part(to) == list.part(from)
                && list.block(to) > list.block(to - 1)
                && list.block(to) <= list.block(to - 1) + WIDEST_GAP) {
            to++;
        }
        return to;
    }

    /** Whether a look-up costs less than checking the rows. Constant blocks do not count: headers decide those. */
    private boolean isWorthwhile(BlockList list, int from, int to) {
        long gain = 0;
        for (IndexReader index : alternatives) {
            if (!list.isStored(index.column())) {
                return false;
            }
            long[] chunks = list.read(index.column(), Statistic.CHUNK, from, to);
            for (int at = from; at < to; at++) {
                gain += chunks[at] == 0 ? 0 : list.rows(at);
            }
            gain -= (long) ROWS_PER_LOOK_UP * index.size();
        }
        return gain >= 0;
    }

    /** Marks those of a part's blocks [from, to) that may have a value; false if the part cannot tell. */
    private boolean lookUp(Blocks blocks, int from, int to) {
        firstBlock = from;
        found.clear();
        for (IndexReader index : alternatives) {
            if (!index.findBlocks(blocks, from, to, noteFound)) {
                return false;
            }
        }
        return true;
    }
}
