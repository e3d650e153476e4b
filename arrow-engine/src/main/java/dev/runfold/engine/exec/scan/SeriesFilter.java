package dev.runfold.engine.exec.scan;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.expr.Selector;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.engine.storage.index.SeriesView;
import dev.runfold.engine.storage.index.TagReader;
import dev.runfold.engine.storage.part.IndexReader;
import dev.runfold.engine.storage.part.Part;
import dev.runfold.engine.storage.shard.TableSnapshot;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.BatchIterator;
import org.roaringbitmap.RoaringBitmap;

/** Finds the series that can match a filter, by bitmap algebra where the indexes allow. Immutable. */
final class SeriesFilter {
    private static final String CONSUMER = "the series filter";
    private static final int BATCH_SERIES = 1024;

    /** Up to so many comparisons cost less than reading a value's bitmap may. */
    private static final int FEW_COMPARISONS = 16;

    /** A smaller bitmap is not worth a small query's time to charge. */
    private static final int CHARGED_BYTES = 1 << 14;

    private final Measure measure;
    private final List<Integer> seriesTags;
    /** Null if no index answers any term. */
    private final @Nullable LookUp indexed;

    private final List<Expr> unindexed = new ArrayList<>();
    private final boolean readsParts;

    private interface LookUp {
        /** A new bitmap: exact for series tags, and a superset for other indexed tags. */
        RoaringBitmap find(SeriesView index, List<Part> parts, QueryContext context);

        /** Keeps only those of some series that {@link #find} would give. */
        default void narrow(RoaringBitmap series, SeriesView index, List<Part> parts, QueryContext context) {
            series.and(find(index, ScanPlan.partsWith(series, parts), context));
        }

        /** The look-up for which this is greatest is likely to find the fewest series. */
        default int selectivity(SeriesView index) {
            return 0;
        }
    }

    private record TagLookUp(int tag, Comparison comparison) implements LookUp {
        @Override
        public RoaringBitmap find(SeriesView index, List<Part> parts, QueryContext context) {
            try (Account account = context.budget().account(CONSUMER)) {
                return index.seriesWith(tag, comparison.vector(account));
            }
        }

        @Override
        public void narrow(RoaringBitmap series, SeriesView index, List<Part> parts, QueryContext context) {
            try (Account account = context.budget().account(CONSUMER)) {
                ColumnVector values = comparison.vector(account);
                boolean few = series.getLongCardinality() * values.size() <= FEW_COMPARISONS;
                series.and(few ? index.seriesWith(tag, values, series) : index.seriesWith(tag, values));
            }
        }

        @Override
        public int selectivity(SeriesView index) {
            return index.valueCount(tag);
        }
    }

    private record PartLookUp(int column, Comparison comparison) implements LookUp {
        @Override
        public RoaringBitmap find(SeriesView index, List<Part> parts, QueryContext context) {
            return findBetween(0, Integer.MAX_VALUE, parts, context);
        }

        @Override
        public void narrow(RoaringBitmap series, SeriesView index, List<Part> parts, QueryContext context) {
            if (!series.isEmpty()) {
                series.and(findBetween(series.first(), series.last(), ScanPlan.partsWith(series, parts), context));
            }
        }

        private RoaringBitmap findBetween(int first, int last, List<Part> parts, QueryContext context) {
            RoaringBitmap found = new RoaringBitmap();
            try (Account account = context.budget().account(CONSUMER)) {
                IndexReader reader =
                        new IndexReader(column, comparison.vector(account), account, Kernels.create(false));
                for (Part part : parts) {
                    context.check();
                    reader.addSeries(part.blocks(), first, last, found);
                }
            }
            return found;
        }
    }

    /** For the series for which all {@code seriesTerms} hold, less some that have no row for which all the others do. */
    SeriesFilter(Measure measure, List<Expr> seriesTerms, List<Expr> rowTerms) {
        this.measure = measure;
        seriesTags = measure.seriesTags();
        List<LookUp> lookUps = new ArrayList<>();
        for (Expr term : seriesTerms) {
            LookUp lookUp = lookUp(term);
            if (lookUp == null) {
                unindexed.add(term);
            } else {
                lookUps.add(lookUp);
            }
        }
        int bySeriesTags = lookUps.size();
        for (Expr term : rowTerms) {
            LookUp lookUp = lookUp(term);
            if (lookUp != null) {
                lookUps.add(lookUp);
            }
        }
        readsParts = lookUps.size() > bySeriesTags;
        indexed = lookUps.isEmpty() ? null : combine(Op.AND, lookUps);
    }

    boolean readsParts() {
        return readsParts;
    }

    RoaringBitmap select(TableSnapshot snapshot, List<Part> parts, QueryContext context) {
        SeriesView index = snapshot.series();
        RoaringBitmap selected = indexed == null
                ? RoaringBitmap.bitmapOfRange(index.firstId(), index.endId())
                : indexed.find(index, parts, context);
        // Leaves out series with a tag that is newer than the plan, which would look like other series without it.
        index.removeSeriesWithTagsFrom(seriesTags.size(), selected);
        if (!unindexed.isEmpty()) {
            selected = evaluate(index, selected, context);
        }
        if (selected.getLongSizeInBytes() >= CHARGED_BYTES) {
            // The account stays open for as long as the query.
            context.budget().account(CONSUMER).charge(selected.getLongSizeInBytes());
        }
        return selected;
    }

    /** Null if no index answers the whole term. */
    private @Nullable LookUp lookUp(Expr term) {
        if (term instanceof Expr.Call call && (call.op() == Op.AND || call.op() == Op.OR)) {
            List<LookUp> operands = new ArrayList<>();
            for (Expr arg : call.args()) {
                LookUp operand = lookUp(arg);
                if (operand == null) {
                    return null;
                }
                operands.add(operand);
            }
            return combine((Op) call.op(), operands);
        }
        Comparison comparison = Comparison.of(term);
        if (comparison == null || !comparison.isLookUp()) {
            return null;
        }
        int column = comparison.column().index();
        int tag = seriesTags.indexOf(column);
        if (tag < 0 && !measure.columns().get(column).indexed()) {
            return null;
        }
        return tag < 0 ? new PartLookUp(column, comparison) : new TagLookUp(tag, comparison);
    }

    private static LookUp combine(Op op, List<LookUp> operands) {
        if (operands.size() == 1) {
            return operands.get(0);
        }
        return op == Op.AND
                ? (index, parts, context) -> findAll(operands, index, parts, context)
                : (index, parts, context) -> {
                    RoaringBitmap any = new RoaringBitmap();
                    operands.forEach(operand -> any.or(operand.find(index, parts, context)));
                    return any;
                };
    }

    private static RoaringBitmap findAll(
            List<LookUp> operands, SeriesView index, List<Part> parts, QueryContext context) {
        int first = 0;
        for (int nth = 1; nth < operands.size(); nth++) {
            first = operands.get(nth).selectivity(index) > operands.get(first).selectivity(index) ? nth : first;
        }
        RoaringBitmap all = operands.get(first).find(index, parts, context);
        for (int nth = 0; nth < operands.size(); nth++) {
            if (nth != first) {
                operands.get(nth).narrow(all, index, parts, context);
            }
        }
        return all;
    }

    private RoaringBitmap evaluate(SeriesView index, RoaringBitmap candidates, QueryContext context) {
        Expr condition = Expr.allOf(unindexed);
        RoaringBitmap selected = new RoaringBitmap();
        int[] columns = condition.columns().stream().toArray();
        int[] ids = new int[(int) Math.min(BATCH_SERIES, 1 + Batch.FULL_BYTES / (1 + index.keyBytes()))];
        int[] rows = new int[BATCH_SERIES];
        TagReader tags = new TagReader(index, seriesTags.size());
        try (Account account = context.budget().account("the series filter")) {
            Selector selector = Selector.of(condition, account);
            Batch batch = Batch.empty(measure.types(), account);
            for (BatchIterator batches = candidates.getBatchIterator(); batches.hasNext(); ) {
                context.check();
                int known = 0;
                for (int i = 0, listed = batches.nextBatch(ids); i < listed; i++) {
                    ids[known] = ids[i];
                    known += tags.has(ids[i]) ? 1 : 0;
                }
                batch.setRows(known);
                for (int column : columns) {
                    System.arraycopy(ids, 0, rows, 0, known);
                    tags.readValues(seriesTags.indexOf(column), rows, known, batch.column(column));
                }
                for (int i = 0, count = selector.select(batch, rows); i < count; i++) {
                    selected.add(ids[rows[i]]);
                }
            }
        }
        return selected;
    }
}
