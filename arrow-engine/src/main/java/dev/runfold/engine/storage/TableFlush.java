package dev.runfold.engine.storage;

import dev.runfold.engine.generated.SeriesFileEntry;
import dev.runfold.engine.storage.file.DurableFiles;
import dev.runfold.engine.storage.file.FileKind;
import dev.runfold.engine.storage.part.Part;
import dev.runfold.engine.storage.part.PartSink;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The files that one frozen memtable becomes. */
final class TableFlush {
    private final ShardFiles files;
    private List<Part> parts = List.of();
    private List<SeriesFileEntry> seriesFiles = List.of();
    private @Nullable Path newSeriesFile;

    TableFlush(ShardFiles files) {
        this.files = files;
    }

    void write(MemtableRows rows, SeriesIndex index, long sequence, long segmentNanos) throws IOException {
        TableFiles stored = files.of(rows.measure().id());
        try (PartSink sink = new PartSink(rows.measure(), sequence, files.directory(), files::nextFileNumber)) {
            rows.write(new PartWindows(segmentNanos, stored.parts()), sink);
            parts = sink.finish();
        }
        writeNewSeries(index, stored);
    }

    TableFiles addTo(TableFiles stored) {
        return stored.replace(List.of(), parts).withSeries(seriesFiles);
    }

    /** Deletes what was written. */
    void abandon() {
        parts.forEach(Part::retire);
        if (newSeriesFile != null) {
            DurableFiles.discard(newSeriesFile);
        }
    }

    private void writeNewSeries(SeriesIndex index, TableFiles stored) throws IOException {
        seriesFiles = new ArrayList<>(stored.series());
        int from = stored.seriesCount();
        int to = index.view().count();
        if (from == to) {
            return;
        }
        // Taking in older files of like size keeps their number logarithmic.
        while (!seriesFiles.isEmpty() && seriesFiles.get(seriesFiles.size() - 1).getSeries() <= 2 * (to - from)) {
            from -= seriesFiles.remove(seriesFiles.size() - 1).getSeries();
        }
        long number = files.nextFileNumber();
        newSeriesFile = TableFiles.seriesPath(files.directory(), number);
        DurableFiles.write(newSeriesFile, FileKind.SERIES, index.encode(from, to));
        seriesFiles.add(SeriesFileEntry.newBuilder()
                .setFile(number)
                .setSeries(to - from)
                .build());
    }
}
