package dev.runfold.engine.storage;

import dev.runfold.engine.generated.MeasureFiles;
import dev.runfold.engine.generated.SeriesFileEntry;
import dev.runfold.engine.storage.part.Part;
import dev.runfold.engine.storage.part.PartSink;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;

/** What the manifest lists for one measure. Parts are in order of sequence, and {@code held} is for {@link HeldWrites}. */
record TableFiles(List<SeriesFileEntry> series, List<Part> parts, boolean held) {
    static final TableFiles NONE = new TableFiles(List.of(), List.of(), false);
    static final String SERIES_PREFIX = "series-";

    static TableFiles of(MeasureFiles listed, Path directory) {
        return new TableFiles(
                listed.getSeriesList(),
                listed.getPartsList().stream()
                        .map(entry -> new Part(entry, PartSink.path(directory, entry.getFile())))
                        .toList(),
                listed.getHeld());
    }

    static Path seriesPath(Path directory, long fileNumber) {
        return directory.resolve(String.format(Locale.ROOT, "%s%08d", SERIES_PREFIX, fileNumber));
    }

    MeasureFiles toListing(long measureId) {
        return MeasureFiles.newBuilder()
                .setMeasureId(measureId)
                .setHeld(held)
                .addAllSeries(series)
                .addAllParts(parts.stream().map(Part::entry).toList())
                .build();
    }

    int seriesCount() {
        return series.stream().mapToInt(SeriesFileEntry::getSeries).sum();
    }

    TableFiles withSeries(List<SeriesFileEntry> files) {
        return new TableFiles(files, parts, held);
    }

    TableFiles withHeld(boolean holds) {
        return new TableFiles(series, parts, holds);
    }

    TableFiles replace(Collection<Part> removed, List<Part> added) {
        return new TableFiles(
                series,
                Stream.concat(parts.stream().filter(part -> !removed.contains(part)), added.stream())
                        .sorted(Comparator.comparingLong(Part::sequence))
                        .toList(),
                held);
    }

    TableFiles without(TableFiles other) {
        return replace(Set.copyOf(other.parts), List.of())
                .withHeld(held && !other.held)
                .withSeries(series.stream()
                        .filter(file -> !other.series.contains(file))
                        .toList());
    }

    /** The files that are read whole, and so can be deleted while queries run. */
    Stream<Path> unmappedPaths(Path directory, long measureId) {
        return Stream.concat(
                series.stream().map(entry -> seriesPath(directory, entry.getFile())),
                held ? Stream.of(HeldWrites.path(directory, measureId)) : Stream.empty());
    }
}
