package dev.runfold.engine.storage;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.engine.storage.part.BlockReader;
import dev.runfold.engine.storage.part.Blocks;
import dev.runfold.engine.storage.part.Part;
import dev.runfold.engine.storage.part.PartSink;
import dev.runfold.engine.storage.part.SeriesCursor;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.Vec;
import java.io.IOException;
import java.util.List;
import org.roaringbitmap.RoaringBitmap;

/** Rewrites parts as fewer, without their superseded and expired points. It holds a block of each input at a time. */
final class PartMerger {
    private final Measure measure;
    private final List<Part> inputs;
    private final Runnable checkStillWanted;
    private final Account account = Account.unlimited();
    /** Scalar: decoding is a small part of a merge, and compiling the vector kernels would hold up a load. */
    private final BlockReader reader = new BlockReader(account, Kernels.create(false));

    private final int[] stored;
    private final Batch decoded;
    private final Batch pending;
    private final VersionResolver resolver;

    /** Takes the inputs in order of sequence. */
    PartMerger(Measure measure, List<Part> inputs, Runnable checkStillWanted) {
        this.measure = measure;
        this.inputs = inputs;
        this.checkStillWanted = checkStillWanted;
        stored = measure.pointColumns();
        decoded = Batch.empty(measure.types(), account);
        pending = Batch.empty(measure.types(), account);
        resolver = new VersionResolver(pending.columns());
    }

    void merge(TimeRange live, PartWindows cuts, PartSink sink) throws IOException {
        for (TimeRange window : measure.changesStage() ? windows(cuts) : List.of(live)) {
            TimeRange range = window.intersect(live);
            List<Part> parts =
                    inputs.stream().filter(part -> part.times().overlaps(range)).toList();
            SeriesCursor cursor = new SeriesCursor(parts, RoaringBitmap.bitmapOfRange(0, maxSeries() + 1L), range);
            while (cursor.next()) {
                checkStillWanted.run();
                mergeSeries(
                        cursor,
                        measure.kind().keepsOnlyLatest() ? cursor.lastTime() : range.first(),
                        range.last(),
                        sink);
            }
            sink.cut();
        }
    }

    private int maxSeries() {
        return inputs.stream()
                .map(Part::blocks)
                .mapToInt(blocks -> blocks.series(blocks.count() - 1))
                .max()
                .orElse(0);
    }

    private List<TimeRange> windows(PartWindows cuts) {
        Vec times = decoded.column(Measure.TIME);
        for (Part part : inputs) {
            if (part.times().last() <= cuts.segmentOf(part.times().first()).last()) {
                cuts.add(part.times().first(), part.rows());
                continue;
            }
            Blocks blocks = part.blocks();
            for (int block = 0; block < blocks.count(); block++) {
                reader.open(blocks, block, Long.MIN_VALUE, Long.MAX_VALUE);
                reader.read(Measure.TIME, times);
                cuts.add(times.words(), times.size());
            }
        }
        return cuts.windows();
    }

    /** Goes through time in steps that end where an input's block does. */
    private void mergeSeries(SeriesCursor cursor, long from, long last, PartSink sink) throws IOException {
        for (long first = from, stepLast; ; first = stepLast + 1) {
            stepLast = last;
            for (int nth = 0; nth < cursor.partCount(); nth++) {
                int part = cursor.part(nth);
                int block = cursor.firstBlockFrom(part, first);
                if (block < cursor.endBlock(part)) {
                    stepLast = Math.min(stepLast, cursor.blocks(part).lastTime(block));
                }
            }
            for (int nth = 0; nth < cursor.partCount(); nth++) {
                int part = cursor.part(nth);
                int block = cursor.firstBlockFrom(part, first);
                if (block < cursor.endBlock(part) && cursor.blocks(part).firstTime(block) <= stepLast) {
                    read(cursor.blocks(part), block, first, stepLast);
                }
            }
            writePending(cursor.series(), sink);
            if (stepLast == last) {
                return;
            }
        }
    }

    private void read(Blocks blocks, int block, long first, long last) {
        int count = reader.open(blocks, block, first, last);
        for (int column : stored) {
            reader.read(column, decoded.column(column));
            pending.column(column).append(decoded.column(column), 0, count);
        }
        pending.setRows(pending.rows() + count);
    }

    private void writePending(int series, PartSink sink) throws IOException {
        if (resolver.isResolved()) {
            sink.append(series, pending.columns(), pending.rows());
        } else {
            int winners = resolver.resolve();
            for (int column : stored) {
                decoded.column(column).gather(pending.column(column), resolver.rows(), 0, winners);
            }
            sink.append(series, decoded.columns(), winners);
        }
        pending.clear();
    }
}
