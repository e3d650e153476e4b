package dev.runfold.engine.storage.part;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.generated.PartEntry;
import dev.runfold.engine.storage.codec.ChunkEncoder;
import dev.runfold.engine.storage.file.DurableFiles;
import dev.runfold.memory.Vec;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Turns points into as many parts as they need, which share a sequence and no point. Closing it before
 * {@link #finish()} deletes what it wrote.
 */
public final class PartSink implements AutoCloseable {
    public static final String PREFIX = "part-";

    private final Measure measure;
    private final long sequence;
    private final @Nullable Path directory;
    private final LongSupplier fileNumbers;
    private final ChunkEncoder encoder = new ChunkEncoder();
    private final ByteArrayOutputStream memory = new ByteArrayOutputStream();
    private final List<Part> parts = new ArrayList<>();
    private @Nullable PartWriter writer;
    private @Nullable FileChannel channel;
    private long fileNumber;

    /** Writes synced files, or with no directory keeps the parts in memory. */
    public PartSink(Measure measure, long sequence, @Nullable Path directory, LongSupplier fileNumbers) {
        this.measure = measure;
        this.sequence = sequence;
        this.directory = directory;
        this.fileNumbers = fileNumbers;
    }

    public static Path path(Path directory, long fileNumber) {
        return directory.resolve(String.format(Locale.ROOT, "%s%08d", PREFIX, fileNumber));
    }

    /** Adds rows of one series. Between cuts, points ascend by series and time. */
    public void append(int series, Vec[] columns, int rows) throws IOException {
        for (int next = 0; next < rows; ) {
            PartWriter open = writer == null ? start() : writer;
            next = open.append(series, columns, next, rows);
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
        PartEntry entry =
                writer.finish().setFile(fileNumber).setSequence(sequence).build();
        writer = null;
        if (directory != null && channel != null) {
            channel.force(true);
            channel.close();
            channel = null;
            parts.add(new Part(entry, path(directory, fileNumber)));
        } else {
            parts.add(Part.inMemory(entry, memory.toByteArray()));
            memory.reset();
        }
    }

    /** Hands the parts over to the caller. */
    public List<Part> finish() throws IOException {
        cut();
        List<Part> finished = List.copyOf(parts);
        parts.clear();
        return finished;
    }

    private PartWriter start() throws IOException {
        if (directory != null) {
            fileNumber = fileNumbers.getAsLong();
            channel = DurableFiles.create(path(directory, fileNumber));
        }
        writer = new PartWriter(measure, encoder, channel == null ? memory : Channels.newOutputStream(channel));
        return writer;
    }

    @Override
    public void close() throws IOException {
        parts.forEach(Part::retire);
        if (directory != null && channel != null) {
            DurableFiles.discard(path(directory, fileNumber));
            channel.close();
        }
    }
}
