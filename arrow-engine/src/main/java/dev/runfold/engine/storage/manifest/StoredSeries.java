package dev.runfold.engine.storage.manifest;

import dev.runfold.engine.generated.SeriesFileEntry;
import dev.runfold.engine.storage.index.Segment;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/**
 * What the manifest lists of a measure's series index.
 *
 * @param segments the largest first, since a look-up tries them in turn
 * @param oldFiles the series files of a format that had no segments; a measure never has both
 * @param removedRows the rows that have left the parts since the last sweep, and so a bound on the series that none holds
 */
public record StoredSeries(List<Segment> segments, List<SeriesFileEntry> oldFiles, long removedRows) {
    public static final StoredSeries NONE = new StoredSeries(List.of(), List.of(), 0);

    public StoredSeries {
        removedRows = segments.isEmpty() ? 0 : removedRows;
    }

    /** The series that are not known to be dead. */
    public long count() {
        return segments.stream()
                        .mapToLong(segment -> segment.seriesCount() - segment.deadCount())
                        .sum()
                + oldFiles.stream().mapToLong(SeriesFileEntry::getSeries).sum();
    }

    /** Replaces segments, and drops any old series files: a measure's first segments hold all their series. */
    public StoredSeries replace(Collection<Segment> removed, List<Segment> added) {
        return new StoredSeries(
                Stream.concat(segments.stream().filter(segment -> !removed.contains(segment)), added.stream())
                        .sorted(Comparator.comparingInt(Segment::seriesCount).reversed())
                        .toList(),
                List.of(),
                removedRows);
    }

    /** Adds to the removed rows, or takes from them. */
    public StoredSeries plusRemoved(long rows) {
        return rows == 0 ? this : new StoredSeries(segments, oldFiles, Math.max(0, removedRows + rows));
    }
}
