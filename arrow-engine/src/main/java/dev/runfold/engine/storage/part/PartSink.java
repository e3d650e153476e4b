package dev.runfold.engine.storage.part;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.generated.PartEntry;
import dev.runfold.engine.storage.codec.ChunkEncoder;
import dev.runfold.engine.storage.file.FileKind;
import dev.runfold.engine.storage.file.Region;
import dev.runfold.engine.storage.file.RegionWriter;
import dev.runfold.memory.Account;
import dev.runfold.memory.ColumnVector;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Turns points into as many parts as they need, which share a sequence and no point. Closing it before
 * {@link #finish()} retires what it wrote.
 */
public final class PartSink implements AutoCloseable {
    private final Measure measure;
    private final long sequence;
    private final long segmentNanos;
    private final RegionWriter regions;
    private final ChunkEncoder encoder;

    private final List<Part> parts = new ArrayList<>();
    private final Account account = Account.unlimited();
    private @Nullable PartWriter writer;

    /** The parts can be read once {@code regions} is synced.  */
    public PartSink(Measure measure, long sequence, long segmentNanos, RegionWriter regions, ChunkEncoder encoder) {
        this.measure = measure;
        this.sequence = sequence;
        this.segmentNanos = segmentNanos;
        this.regions = regions;
        this.encoder = encoder;
    }

    /** Adds rows of one series. Between cuts, points ascend by series and time. */
    public void append(int series, ColumnVector[] columns, int rows) throws IOException {
        append(series, columns, 0, rows);
    }

    /** The same for rows [from, to). */
    public void append(int series, ColumnVector[] columns, int from, int to) throws IOException {
        for (int next = from; next < to; ) {
            PartWriter open = writer == null ? start() : writer;
            next = open.append(series, columns, next, to);
            if (open.isFull()) {
                cut();
            }
        }
    }

    /** Ends the part being written. */
    public void cut() throws IOException {
        if (writer == null) {
            return;
        }
        int root = writer.finish();
        PartEntry.Builder entry = writer.entry().setSequence(sequence);
        writer = null;
        account.close();
        Region region = regions.finish(
                root, measure.changesStage() ? PartWindows.busySegment(entry, segmentNanos) : OptionalLong.empty());
        parts.add(new Part(entry.setBytes(region.bytes()).build(), region, null));
    }

    /** Hands the parts over to the caller. */
    public List<Part> finish() throws IOException {
        cut();
        List<Part> finished = List.copyOf(parts);
        parts.clear();
        return finished;
    }

    private PartWriter start() throws IOException {

        writer = new PartWriter(measure, encoder, regions.start(FileKind.PART), account);
        return writer;
    }

    @Override
    public void close() {
        account.close();
        parts.forEach(part -> part.region().retire());
    }
}
