package dev.runfold.engine.exec.scan;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.storage.SeriesIndex;
import dev.runfold.engine.storage.part.BlockReader;
import dev.runfold.engine.storage.part.Blocks;
import dev.runfold.engine.storage.part.ColumnHeaders;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.DataType;
import dev.runfold.memory.Vec;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The selected rows of the block that a scan is at. A column is decoded when it is first asked for. */
final class BlockColumns implements RowSource {
    private final SeriesIndex.View index;
    private final BlockReader reader;
    private final int measureColumns;
    /** For each column, its place among the series tags, or -1. */
    private final int[] seriesTag;

    private final Vec[] decoded;
    private final Vec[] narrowed;
    private final Batch rows;
    private final Batch edges;
    /** Stamps: a column is current when its stamp equals the counter. */
    private final long[] decodedAt;

    private final long[] loadedAt;
    private final long[] edgesAt;
    private long blockStamp;
    private long selectionStamp;
    private @Nullable Blocks blocks;
    private int block;
    private int series;
    private int[] selection = {};
    private boolean allSelected;

    BlockColumns(ScanPlan plan, BlockReader reader, Account account) {
        this.reader = reader;
        index = plan.index();
        List<DataType> types = new ArrayList<>(plan.measure().types());
        List<Integer> tags = plan.measure().seriesTags();
        measureColumns = types.size();
        tags.forEach(tag -> types.add(DataType.INT));
        seriesTag = new int[types.size()];
        Arrays.setAll(seriesTag, column -> column < measureColumns ? tags.indexOf(column) : column - measureColumns);
        decoded = Batch.empty(types, account).columns();
        narrowed = Batch.empty(types, account).columns();
        rows = new Batch(decoded.clone(), 0);
        edges = Batch.empty(types, account);
        edges.setRows(2);
        decodedAt = new long[types.size()];
        loadedAt = new long[types.size()];
        edgesAt = new long[types.size()];
    }

    /** Follows the reader to another block. */
    void moveTo(Blocks part, int block, int series) {
        if (blocks != part) {
            blocks = part;
        }
        this.block = block;
        this.series = series;
        blockStamp++;
    }

    /** Selects all {@code count} rows of the reader's range. */
    void selectAll(int count) {
        allSelected = true;
        rows.setRows(count);
        selectionStamp++;
    }

    /** Of the selected rows keeps {@code kept[0..count)}. Takes that array, and returns another for the next call. */
    int[] narrow(int[] kept, int count) {
        return count == rows.rows() ? kept : choose(kept, count);
    }

    /** As {@link #narrow}, for rows in any order. */
    int[] choose(int[] kept, int count) {
        for (int i = 0; i < count && !allSelected; i++) {
            kept[i] = selection[kept[i]];
        }
        int[] spare = selection;
        selection = kept;
        allSelected = false;
        rows.setRows(count);
        selectionStamp++;
        return spare;
    }

    /** The selected rows, with at least these columns. */
    Batch load(int[] columns) {
        for (int column : columns) {
            load(column);
        }
        return rows;
    }

    Vec load(int column) {
        if (loadedAt[column] == selectionStamp) {
            return rows.column(column);
        }
        loadedAt[column] = selectionStamp;
        Vec values = decoded[column];
        if (seriesTag[column] >= 0) {
            repeatSeriesTag(column, rows.rows(), values);
        } else {
            if (decodedAt[column] != blockStamp) {
                decodedAt[column] = blockStamp;
                reader.read(column, values);
            }
            if (!allSelected) {
                narrowed[column].gather(values, selection, 0, rows.rows());
                values = narrowed[column];
            }
        }
        if (rows.column(column) != values) {
            rows.columns()[column] = values;
        }
        return values;
    }

    boolean areConstant(int[] columns) {
        for (int column : columns) {
            ColumnHeaders headers = headers(column);
            if (headers != null && !headers.isConstant(block)) {
                return false;
            }
        }
        return true;
    }

    /** The block's first and last point, with at least these columns, which are constant or the time. */
    Batch loadEdges(int[] columns) {
        for (int column : columns) {
            if (edgesAt[column] == blockStamp) {
                continue;
            }
            edgesAt[column] = blockStamp;
            Vec out = edges.column(column);
            if (seriesTag[column] >= 0) {
                repeatSeriesTag(column, 2, out);
            } else if (column == Measure.TIME) {
                long[] times = out.reset(2);
                times[0] = blocks().firstTime(block);
                times[1] = blocks().lastTime(block);
            } else {
                reader.readConstant(column, 2, out);
            }
        }
        return edges;
    }

    @Nullable
    ColumnHeaders headers(int column) {
        return seriesTag[column] >= 0 ? null : blocks().column(column);
    }

    @Override
    public Vec values(Operand operand) {
        return operand.evaluate(load(operand.columns()));
    }

    @Override
    public boolean isConstant(Operand operand) {
        return areConstant(operand.columns());
    }

    @Override
    public boolean isTime(Operand operand) {
        return operand.column() == Measure.TIME;
    }

    @Override
    public Vec edges(Operand operand) {
        return operand.evaluate(loadEdges(operand.columns()));
    }

    @Override
    public @Nullable ColumnHeaders headers(Operand operand) {
        return operand.column() < 0 ? null : headers(operand.column());
    }

    @Override
    public int block() {
        return block;
    }

    @Override
    public int series() {
        return series;
    }

    private void repeatSeriesTag(int column, int count, Vec out) {
        Vec values = index.values()[seriesTag[column]];
        int code = index.code(seriesTag[column], series);
        if (column < measureColumns) {
            out.repeat(values, code, count);
        } else if (values.isNull(code)) {
            out.repeatNull(count);
        } else {
            Arrays.fill(out.reset(count), 0, count, code);
        }
    }

    private Blocks blocks() {
        return Objects.requireNonNull(blocks);
    }
}
