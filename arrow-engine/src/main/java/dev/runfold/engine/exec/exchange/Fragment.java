package dev.runfold.engine.exec.exchange;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.RowStream;
import dev.runfold.engine.exec.fold.Fold;
import dev.runfold.engine.exec.scan.ScanFilter;
import dev.runfold.engine.exec.window.WindowColumns;
import dev.runfold.engine.exec.window.WindowRunner;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.ExprText;
import dev.runfold.engine.expr.SortKey;
import dev.runfold.engine.function.aggregate.StateSpec;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.frame.Frames;
import dev.runfold.frame.generated.PartialColumn;
import dev.runfold.frame.generated.PartialHeader;
import dev.runfold.frame.generated.PartialIdentity;
import dev.runfold.frame.generated.Role;
import dev.runfold.memory.DataType;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * One shard's share of a query. Its expressions are bound, and read the measure's own columns.
 *
 * @param range within the times that the stage owns
 * @param siblings how many fragments share the query's memory and threads
 */
public record Fragment(
        PartialIdentity identity,
        long catalogRevision,
        Measure measure,
        TimeRange range,
        ScanFilter filter,
        Work work,
        int siblings) {
    public sealed interface Work {}

    /**
     * Raw rows.
     *
     * @param order by columns of the outputs
     * @param limit how many of the first rows can matter
     */
    public record RowsWork(List<Expr> outputs, List<SortKey> order, long limit) implements Work {}

    /** Rows with the answers of a window, which computes its columns from the measure's and needs them in {@code order}. */
    public record WindowWork(WindowColumns window, List<SortKey> order) implements Work {
        /** What the window reads. */
        public RowsWork rows() {
            return new RowsWork(window.columns(), order, Long.MAX_VALUE);
        }

        /** Runs the window on its {@link #rows}. */
        public WindowRunner over(RowStream rows, Measure measure, long share, QueryContext context) {
            Supplier<List<String>> names = () -> {
                List<String> own = IntStream.range(0, measure.columns().size())
                        .mapToObj(measure::columnName)
                        .toList();
                return Lists.transform(window.columns(), column -> ExprText.of(column, own));
            };
            return new WindowRunner(rows, window, names, share, context);
        }
    }

    public record FoldWork(Fold fold) implements Work {}

    /** Reads a shard's live points whole, with every column at its position, and nulls for the dropped ones. */
    public static Fragment allPoints(Measure measure, String stage, int shard, TimeRange range, long catalogRevision) {
        List<DataType> types = measure.types();
        List<Expr> columns = IntStream.range(0, types.size())
                .<Expr>mapToObj(column -> measure.isDropped(column)
                        ? new Expr.Literal(types.get(column), null)
                        : new Expr.ColumnRef(column, types.get(column)))
                .toList();
        return new Fragment(
                PartialIdentity.newBuilder()
                        .setGroup(measure.name().group())
                        .setStage(stage)
                        .setShard(shard)
                        .build(),
                catalogRevision,
                measure,
                range,
                new ScanFilter(measure, Expr.Literal.TRUE),
                new RowsWork(columns, List.of(), Long.MAX_VALUE),
                1);
    }

    /** The header of this fragment's partial. */
    public PartialHeader header() {
        List<PartialColumn> columns = work instanceof FoldWork folding
                ? folding.fold().partial().columns()
                : Collections.nCopies(
                        types().size(),
                        PartialColumn.newBuilder().setRole(Role.ROW_VALUE).build());
        return PartialHeader.newBuilder()
                .setVersion(Frames.VERSION)
                .setIdentity(identity)
                .setCatalogRevision(catalogRevision)
                .addAllColumns(columns)
                .build();
    }

    /** The column types of this fragment's partial. */
    public List<DataType> types() {
        return work instanceof FoldWork folding
                ? folding.fold().partialTypes()
                : work instanceof WindowWork windowed
                        ? windowed.window().types()
                        : Lists.transform(((RowsWork) work).outputs(), Expr::type);
    }

    /** Whether the fragment is a fold on a shard of the stage, and its keys say which shard a group is on. */
    boolean keysTellShardIn(PartialIdentity stage) {
        return work instanceof FoldWork folding
                && Iterables.all(measure.routingTags(), folding.fold()::groupsBy)
                && identity.getGroup().equals(stage.getGroup())
                && identity.getStage().equals(stage.getStage());
    }

    /**
     * Refuses to read a column that was dropped after the query was planned, whose erased values would read as nulls.
     * The catalog must be no older than the snapshot that the fragment is to read.
     */
    public void requireColumns(Catalog current) {
        Measure newest = current.measuresById().getOrDefault(measure.id(), measure);
        if (newest.hasDroppedColumns() && columnsRead().stream().anyMatch(newest::isDropped)) {
            throw new RunfoldException(
                    ErrorCode.UNKNOWN_NAME,
                    "a column of " + measure.name() + " that the query reads was dropped while it ran");
        }
    }

    private BitSet columnsRead() {
        BitSet read = filter.condition().columns();
        if (work instanceof FoldWork folding) {
            folding.fold().keys().forEach(key -> read.or(key.columns()));
            for (StateSpec state : folding.fold().states()) {
                state.inputs().forEach(input -> read.or(input.columns()));
                state.order().forEach(key -> read.or(key.expr().columns()));
            }
        } else {
            rows().outputs().forEach(output -> read.or(output.columns()));
        }
        return read;
    }

    /** The raw rows that work other than a fold reads. */
    public RowsWork rows() {
        return work instanceof WindowWork windowed ? windowed.rows() : (RowsWork) work;
    }

    /** The same work on a range of its times. A window needs all times, so then only its input rows are read. */
    public Fragment over(TimeRange times) {
        return new Fragment(
                identity,
                catalogRevision,
                measure,
                times,
                filter,
                work instanceof WindowWork ? rows() : work,
                siblings);
    }
}
