package dev.runfold.engine.storage.index;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Picks the segments that are merged into one. */
public final class SegmentPolicy {
    /** Merges a segment only with as many series as it has itself, about, so that each is rewritten a few times. */
    public static final int TIERED = 2;

    /** Leaves a segment alone only if the smaller ones are tiny beside it. */
    public static final int SETTLED = 32;

    /** Makes as few segments as their largest size allows. */
    public static final int FEWEST = Integer.MAX_VALUE;

    /** With {@link #MAX_BYTES}, this bounds the heap and the time that a merge takes. */
    private static final int MAX_SERIES = 1 << 20;

    private static final int MAX_BYTES = 256 << 20;
    private static final int TINY_SERIES = 1 << 10;

    private SegmentPolicy() {}

    /** Puts every segment in a group. A segment joins the smaller ones if it has at most {@code ratio} times their series. */
    public static List<List<Segment>> group(List<Segment> segments, int ratio) {
        List<Segment> bySize = new ArrayList<>(segments);
        bySize.sort(Comparator.comparingInt(Segment::seriesCount));
        List<List<Segment>> groups = new ArrayList<>();
        long series = 0;
        long bytes = 0;
        for (Segment segment : bySize) {
            if (groups.isEmpty()
                    || segment.seriesCount() > Math.max(TINY_SERIES, series * ratio)
                    || series + segment.seriesCount() > MAX_SERIES
                    || bytes + segment.bytes() > MAX_BYTES) {
                groups.add(new ArrayList<>());
                series = 0;
                bytes = 0;
            }
            groups.get(groups.size() - 1).add(segment);
            series += segment.seriesCount();
            bytes += segment.bytes();
        }
        return groups;
    }
}
