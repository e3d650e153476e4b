package dev.runfold.engine.exec.scan;

import com.google.common.collect.Iterables;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.storage.index.SeriesView;
import dev.runfold.engine.storage.index.TagReader;
import dev.runfold.engine.storage.part.Part;
import dev.runfold.engine.storage.shard.TableSnapshot;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.TreeMap;
import java.util.TreeSet;
import org.roaringbitmap.RoaringBitmap;

/**
 * What a scan of one shard reads. After the measure's own columns, a scan offers each series tag's dictionary code.
 *
 * @param snapshotParts all that the measure has in the shard
 * @param parts those that can matter, later ones winning ties
 * @param series the series that can match, and perhaps ids that no series has
 * @param range the times asked for, narrowed to those that the parts have
 * @param safeTerms filter terms left for the rows, which raise no error and so may be tried on a header
 * @param fallibleTerms the rest, tried in order and only on live rows that passed all before
 */
public record ScanPlan(
        Measure measure,
        SeriesView index,
        List<Part> snapshotParts,
        List<Part> parts,
        RoaringBitmap series,
        TimeRange range,
        List<Expr> safeTerms,
        List<Expr> fallibleTerms) {
    public static ScanPlan of(
            Measure measure, TableSnapshot snapshot, TimeRange asked, ScanFilter filter, QueryContext context) {
        List<Part> parts = partsFor(measure, snapshot.parts(), asked);
        TimeRange stored = TimeRange.NONE;
        for (Part part : parts) {
            stored = stored.hull(part.times());
        }
        TimeRange range = stored.intersect(asked);
        RoaringBitmap series =
                range.isEmpty() ? new RoaringBitmap() : filter.series().select(snapshot, parts, context);
        return new ScanPlan(
                measure,
                snapshot.series(),
                snapshot.parts(),
                partsWith(series, parts),
                series,
                range,
                filter.safeTerms(),
                filter.fallibleTerms());
    }

    /** In index mode a later row, even outside the range, hides the series' earlier ones. */
    static List<Part> partsFor(Measure measure, List<Part> parts, TimeRange range) {
        TimeRange reach = reach(measure, range);
        List<Part> reached = new ArrayList<>();
        for (Part part : parts) {
            if (part.times().overlaps(reach)) {
                reached.add(part);
            }
        }
        return reached;
    }

    /** The parts that may hold any of some series. */
    static List<Part> partsWith(RoaringBitmap series, List<Part> parts) {
        List<Part> holding = new ArrayList<>();
        for (Part part : parts) {
            if (series.intersects(part.firstSeries(), part.lastSeries() + 1L)) {
                holding.add(part);
            }
        }
        return holding;
    }

    static TimeRange reach(Measure measure, TimeRange range) {
        return measure.kind().keepsOnlyLatest() ? new TimeRange(range.first(), Long.MAX_VALUE) : range;
    }

    public boolean isEmpty() {
        return parts.isEmpty();
    }

    /** About how many series can match. */
    public int seriesCount() {
        return Math.min(series.getCardinality(), index.count());
    }

    /** For one thread. */
    public TagReader newTagReader() {
        return new TagReader(index, measure.seriesTags().size());
    }

    /** The place of a bare series tag among the series tags, or -1 for any other expression. */
    public int seriesTag(Expr expr) {
        return expr instanceof Expr.ColumnRef ref ? measure.seriesTags().indexOf(ref.index()) : -1;
    }

    /** A bare series tag's code, which is null when the tag is and cheaper to compare; any other expression as it is. */
    public Expr coded(Expr expr) {
        int tag = seriesTag(expr);
        return tag < 0 ? expr : new Expr.ColumnRef(measure.columns().size() + tag, DataType.INT);
    }

    /** Whether an expression reads only the series and the time, and so is the same for all versions of a point. */
    public boolean isOfPoint(Expr expr) {
        BitSet columns = expr.columns();
        for (int column = columns.nextSetBit(0); column >= 0; column = columns.nextSetBit(column + 1)) {
            if (column != Measure.TIME && !measure.seriesTags().contains(column)) {
                return false;
            }
        }
        return true;
    }

    /** Whether an expression reads only series tags. */
    public boolean isOfSeries(Expr expr) {
        return isOfPoint(expr) && !expr.columns().get(Measure.TIME);
    }

    /**
     * The same scan for a caller that needs only one row of each series. It leaves out the parts whose series an earlier
     * one is known to supply: one that lies in the range, and has a live point of every id from its first to its last.
     */
    public ScanPlan withoutRepeatedSeries() {
        if (!safeTerms.isEmpty() || !fallibleTerms.isEmpty() || measure.kind().keepsOnlyLatest()) {
            return this;
        }
        List<Part> needed = new ArrayList<>();
        RoaringBitmap supplied = new RoaringBitmap();
        for (Part part : parts) {
            long end = part.lastSeries() + 1L;
            if (!supplied.contains(part.firstSeries(), end)) {
                needed.add(part);
                if (part.entry().getSeries() == end - part.firstSeries()
                        && part.maskRegion() == null
                        && part.times().intersect(range).equals(part.times())) {
                    supplied.add(part.firstSeries(), end);
                }
            }
        }
        return new ScanPlan(measure, index, snapshotParts, needed, series, range, safeTerms, fallibleTerms);
    }

    /** Whether the filter looks values up in an index, and so is likely to leave few rows. */
    public boolean looksUpRows() {
        return safeTerms.stream().anyMatch(term -> IndexFilter.answers(measure, term));
    }

    /** Whether the filter passes all versions of a point, or none. */
    public boolean filtersByPoint() {
        return Iterables.all(Iterables.concat(safeTerms, fallibleTerms), this::isOfPoint);
    }

    /** A guess at the points in the range, as if they were spread evenly over series and time. */
    public long estimatedPoints() {
        double points = 0;
        for (Part part : parts) {
            points += estimatedPoints(part);
        }
        return (long) points;
    }

    /**
     * Times at which parts end, or begin if {@code descending}, with at least about so many points between two. An edge that
     * would cut more points of other parts than it closes is left out.
     */
    public NavigableSet<Long> partEdges(long points, boolean descending) {
        NavigableMap<Long, Double> opened =
                new TreeMap<>(descending ? Comparator.<Long>reverseOrder() : Comparator.<Long>naturalOrder());
        NavigableMap<Long, Double> closed = new TreeMap<>(opened);
        for (Part part : parts) {
            (descending ? closed : opened).merge(part.times().first(), estimatedPoints(part), Double::sum);
            (descending ? opened : closed).merge(part.times().last(), estimatedPoints(part), Double::sum);
        }
        NavigableSet<Long> edges = new TreeSet<>();
        double since = 0;
        double cut = 0;
        for (Map.Entry<Long, Double> edge : closed.entrySet()) {
            for (Map<Long, Double> begun = opened.headMap(edge.getKey(), true); !begun.isEmpty(); ) {
                cut += opened.pollFirstEntry().getValue();
            }
            cut -= edge.getValue();
            since += edge.getValue();
            if (since >= points && cut <= edge.getValue()) {
                edges.add(edge.getKey());
                since = 0;
            }
        }
        return edges;
    }

    private double estimatedPoints(Part part) {
        double inRange = length(part.times().intersect(range)) / length(part.times());
        long end = part.lastSeries() + 1L;
        double wanted = (double) series.rangeCardinality(part.firstSeries(), end)
                / Math.max(1, Math.min(index.count(), end - part.firstSeries()));
        return part.rows() * inRange * Math.min(1, wanted);
    }

    /** Scans of disjoint series that together are this one. */
    public List<ScanPlan> split(int lanes) {
        List<ScanPlan> plans = new ArrayList<>();
        long ids = (long) index.endId() - index.firstId();
        for (int lane = 0; lane < lanes; lane++) {
            RoaringBitmap own = series.selectRange(
                    index.firstId() + ids * lane / lanes, index.firstId() + ids * (lane + 1) / lanes);
            plans.add(new ScanPlan(
                    measure, index, snapshotParts, partsWith(own, parts), own, range, safeTerms, fallibleTerms));
        }
        return plans;
    }

    /** The nanoseconds in a range, which may be more than a long holds. */
    public static double length(TimeRange range) {
        long difference = range.last() - range.first();
        return range.isEmpty() ? 0 : difference >= 0 ? difference + 1.0 : 0x1p64 + (double) difference;
    }
}
