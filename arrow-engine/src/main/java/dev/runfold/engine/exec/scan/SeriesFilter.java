package dev.runfold.engine.exec.scan;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.expr.Selector;
import dev.runfold.engine.storage.SeriesIndex;
import dev.runfold.engine.storage.TableSnapshot;
import dev.runfold.engine.storage.codec.StableHash;
import dev.runfold.engine.storage.part.Blocks;
import dev.runfold.engine.storage.part.ColumnHeaders;
import dev.runfold.engine.storage.part.Part;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.Vec;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.BatchIterator;
import org.roaringbitmap.RoaringBitmap;

/** Finds the series that can match a filter, by bitmap algebra where the indexes allow. */
final class SeriesFilter {
    private static final int BATCH_SERIES = 1024;

    private final Measure measure;
    private final List<Integer> seriesTags;
    private final TableSnapshot snapshot;
    private final List<Part> parts;
    private final QueryContext context;

    SeriesFilter(Measure measure, TableSnapshot snapshot, List<Part> parts, QueryContext context) {
        this.measure = measure;
        this.snapshot = snapshot;
        this.parts = parts;
        this.context = context;
        seriesTags = measure.seriesTags();
    }

    /** The series for which all {@code seriesTerms} hold, less some that have no row for which all the others do. */
    RoaringBitmap select(List<Expr> seriesTerms, List<Expr> rowTerms) {
        RoaringBitmap selected =
                RoaringBitmap.bitmapOfRange(0, snapshot.series().count());
        List<Expr> unindexed = new ArrayList<>();
        for (Expr term : seriesTerms) {
            RoaringBitmap found = lookUp(term);
            if (found == null) {
                unindexed.add(term);
            } else {
                selected.and(found);
            }
        }
        for (Expr term : rowTerms) {
            RoaringBitmap found = lookUp(term);
            if (found != null) {
                selected.and(found);
            }
        }
        return unindexed.isEmpty() ? selected : evaluate(Expr.allOf(unindexed), selected);
    }

    /** Exact for series tags and a superset for other indexed tags; null if no index answers the whole term. */
    private @Nullable RoaringBitmap lookUp(Expr term) {
        if (term instanceof Expr.Call call && (call.op() == Op.AND || call.op() == Op.OR)) {
            RoaringBitmap combined = lookUp(call.args().get(0));
            for (Expr arg : call.args().subList(1, call.args().size())) {
                RoaringBitmap found = combined == null ? null : lookUp(arg);
                if (combined == null || found == null) {
                    return null;
                } else if (call.op() == Op.AND) {
                    combined.and(found);
                } else {
                    combined.or(found);
                }
            }
            return combined;
        }
        Comparison comparison = Comparison.of(term);
        if (comparison == null || !comparison.isLookUp()) {
            return null;
        }
        int column = comparison.column().index();
        if (seriesTags.contains(column)) {
            return snapshot.index().seriesWith(seriesTags.indexOf(column), comparison.vector());
        }
        return measure.columns().get(column).indexed() ? lookUpInParts(column, comparison.vector()) : null;
    }

    private RoaringBitmap lookUpInParts(int column, Vec values) {
        RoaringBitmap found = new RoaringBitmap();
        for (Part part : parts) {
            context.check();
            Blocks blocks = part.blocks();
            ColumnHeaders headers = blocks.column(column);
            if (headers != null && headers.hasIndex()) {
                for (int row = 0; row < values.size(); row++) {
                    found.or(headers.seriesWith(StableHash.of(values, row)).toRoaringBitmap());
                }
            } else if (headers != null) {
                // The part is older than the index, so any of its series may match.
                for (int block = 0; block < blocks.count(); block = blocks.seek(blocks.series(block) + 1, block)) {
                    found.add(blocks.series(block));
                }
            }
        }
        return found;
    }

    private RoaringBitmap evaluate(Expr condition, RoaringBitmap candidates) {
        SeriesIndex.View index = snapshot.series();
        RoaringBitmap selected = new RoaringBitmap();
        int[] columns = condition.columns().stream().toArray();
        int[] ids = new int[BATCH_SERIES];
        int[] rows = new int[BATCH_SERIES];
        try (Account account = context.budget().account("the series filter")) {
            Selector selector = Selector.of(condition, account);
            Batch batch = Batch.empty(measure.types(), account);
            for (BatchIterator batches = candidates.getBatchIterator(); batches.hasNext(); ) {
                context.check();
                batch.setRows(batches.nextBatch(ids));
                for (int column : columns) {
                    int tag = seriesTags.indexOf(column);
                    for (int row = 0; row < batch.rows(); row++) {
                        rows[row] = index.code(tag, ids[row]);
                    }
                    batch.column(column).gather(index.values()[tag], rows, 0, batch.rows());
                }
                for (int i = 0, count = selector.select(batch, rows); i < count; i++) {
                    selected.add(ids[rows[i]]);
                }
            }
        }
        return selected;
    }
}
