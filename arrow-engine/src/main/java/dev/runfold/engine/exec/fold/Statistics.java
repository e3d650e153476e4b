package dev.runfold.engine.exec.fold;

import dev.runfold.engine.exec.scan.BlockList;
import dev.runfold.engine.exec.scan.BlockRun;
import dev.runfold.engine.exec.scan.RowSource;
import dev.runfold.engine.expr.Operand;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.engine.plan.AggregateCall.Function;
import dev.runfold.engine.storage.part.ColumnHeaders;
import dev.runfold.engine.storage.part.Statistic;
import dev.runfold.memory.Account;
import dev.runfold.memory.DataType;
import dev.runfold.memory.Vec;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** COUNT, SUM, AVG, MIN and MAX of one argument. It counts nulls rather than values, which is mostly no work. */
final class Statistics implements Accumulator {
    private final Operand argument;
    private final boolean countOnly;
    private final CellArray nulls;
    private final @Nullable Sums sums;
    private final @Nullable Extremes least;
    private final @Nullable Extremes greatest;
    private final Vec counts;

    Statistics(StateSpec spec, Account account, Kernels kernels) {
        argument = new Operand(spec.inputs().get(0), account);
        DataType type = argument.type();
        countOnly = !spec.sum() && !spec.min() && !spec.max();
        nulls = new CellArray(account, 0);
        sums = !spec.sum()
                ? null
                : type == DataType.FLOAT ? new FloatSums(account, kernels) : new IntSums(account, kernels);
        least = spec.min() ? new Extremes(false, type, account, kernels) : null;
        greatest = spec.max() ? new Extremes(true, type, account, kernels) : null;
        counts = new Vec(DataType.INT, account);
    }

    @Override
    public void resize(int cells) {
        nulls.resize(cells);
        if (sums != null) {
            sums.resize(cells);
        }
        if (least != null) {
            least.resize(cells);
        }
        if (greatest != null) {
            greatest.resize(cells);
        }
    }

    @Override
    public void fold(RowSource rows, Spans spans) {
        BlockRun run = rows.asBlocks();
        if (countOnly && run != null && run.holdsInParts(argument, ColumnHeaders::hasNoNulls)) {
            return;
        }
        Vec values = rows.values(argument);
        if (values.hasNulls()) {
            countNulls(values.nulls(), spans);
        }
        if (sums != null) {
            sums.fold(values.words(), spans, run != null && run.holdsInParts(argument, IntSums::isNarrow));
        }
        if (least != null) {
            least.fold(values, spans);
        }
        if (greatest != null) {
            greatest.fold(values, spans);
        }
    }

    @Override
    public void ruleOutHeaders(BlockList list, boolean[] possible) {
        if (list.isStored(argument.column())) {
            if (sums != null) {
                sums.ruleOutHeaders(list, argument.column(), possible);
            }
        } else if (countOnly) {
            list.requireConstant(argument, possible);
        } else {
            Arrays.fill(possible, 0, list.count(), false);
        }
    }

    @Override
    public void foldHeaders(BlockRun run, int[] cells) {
        int column = argument.column();
        long[] nullRows = counts.reset(run.blocks());
        if (run.list().isStored(column)) {
            run.statistic(column, Statistic.NULLS, nullRows);
        } else {
            Vec constants = run.perBlock(argument);
            for (int nth = 0; nth < run.blocks(); nth++) {
                nullRows[nth] = constants.isNull(nth) ? run.list().rows(run.place(nth)) : 0;
            }
        }
        for (int nth = 0; nth < run.blocks(); nth++) {
            if (nullRows[nth] > 0) {
                nulls.words()[cells[nth]] += nullRows[nth];
            }
        }
        if (sums != null) {
            sums.foldHeaders(run, column, cells);
        }
        if (least != null) {
            least.foldHeaders(run, column, nullRows, cells);
        }
        if (greatest != null) {
            greatest.foldHeaders(run, column, nullRows, cells);
        }
    }

    @Override
    public void writePartial(int[] cells, Vec rows, Vec[] out, int at) {
        writeCounts(cells, rows, out[at]);
        int next = at + 1;
        if (sums != null) {
            sums.writePartial(cells, rows.size(), out[next], out[next + 1]);
            next += 2;
        }
        if (least != null) {
            least.write(cells, out[at], out[next++]);
        }
        if (greatest != null) {
            greatest.write(cells, out[at], out[next]);
        }
    }

    @Override
    public void merge(Vec[] partial, int at, Vec rows, int from, int to, int[] cells) {
        long[] all = rows.words();
        long[] present = partial[at].words();
        for (int row = Arrays.equals(all, from, to, present, from, to) ? to : from; row < to; row++) {
            long missing = all[row] - present[row];
            if (missing != 0) {
                nulls.words()[cells[row - from]] += missing;
            }
        }
        int next = at + 1;
        if (sums != null) {
            sums.merge(partial[next].words(), partial[next + 1].words(), from, to, cells);
            next += 2;
        }
        if (least != null) {
            least.merge(partial[next++], from, to, cells);
        }
        if (greatest != null) {
            greatest.merge(partial[next], from, to, cells);
        }
    }

    @Override
    public void finish(StateLayout.Answer answer, int[] cells, Vec rows, Vec out) {
        Function function = answer.call().function();
        writeCounts(cells, rows, function == Function.COUNT ? out : counts);
        if (function == Function.MIN || function == Function.MAX) {
            Objects.requireNonNull(function == Function.MIN ? least : greatest).write(cells, counts, out);
        } else if (function != Function.COUNT) {
            Sums totals = Objects.requireNonNull(sums);
            long[] words = out.reset(counts.size());
            for (int i = 0; i < counts.size(); i++) {
                if (counts.word(i) == 0) {
                    out.setNull(i);
                } else if (function == Function.SUM) {
                    words[i] = totals.sum(cells[i], answer);
                } else {
                    words[i] = Double.doubleToLongBits(totals.average(cells[i], counts.word(i)));
                }
            }
        }
    }

    private void countNulls(boolean[] flags, Spans spans) {
        long[] own = nulls.words();
        for (int span = 0, row = 0; span < spans.count; span++) {
            int count = 0;
            for (int end = spans.end(span); row < end; row++) {
                count += flags[row] ? 1 : 0;
            }
            own[spans.cells[span]] += count;
        }
    }

    private void writeCounts(int[] cells, Vec rows, Vec out) {
        long[] words = nulls.gather(cells, rows.size(), out);
        for (int i = 0; i < rows.size(); i++) {
            words[i] = rows.word(i) - words[i];
        }
    }
}
