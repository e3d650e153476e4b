package dev.runfold.engine.exec.operator;

import dev.runfold.engine.catalog.Group;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.exec.fragment.Fragment;
import dev.runfold.engine.exec.scan.Comparison;
import dev.runfold.engine.exec.scan.ScanFilter;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.ExprText;
import dev.runfold.engine.expr.Times;
import dev.runfold.engine.plan.logical.Plan;
import dev.runfold.engine.storage.codec.StableHash;
import dev.runfold.frame.generated.PartialIdentity;
import dev.runfold.memory.Vec;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A scan with a bound condition: which times of which shards it reads, and the filter that is left for their rows. */
final class BoundScan {
    private final Plan.Scan scan;
    private final TimeRange range;
    private final Expr filter;
    private final List<Source> sources = new ArrayList<>();

    /** Some shards of one stage of the scan's {@code member}th member. */
    private record Source(int member, String stage, int firstShard, int shards, ScanFilter filter) {}

    /** {@code condition} stands in for the scan's own. */
    BoundScan(Plan.Scan scan, Expr condition) {
        this.scan = scan;
        TimeRange times = TimeRange.ALL;
        List<Expr> rest = new ArrayList<>();
        for (Expr term : condition.conjuncts()) {
            Comparison comparison = Comparison.of(term);
            TimeRange bounds =
                    comparison != null && comparison.column().index() == Measure.TIME ? comparison.range() : null;
            if (bounds != null) {
                times = times.intersect(bounds);
            } else if (term instanceof Expr.Literal literal && !Boolean.TRUE.equals(literal.value())) {
                times = TimeRange.NONE;
            } else {
                rest.add(term);
            }
        }
        range = times;
        filter = Expr.allOf(rest);
        addSources();
    }

    /** A fragment for each shard that has live times in the range. {@code work} has each member's. */
    List<Fragment> fragments(List<Fragment.Work> work, QueryInputs inputs) {
        int siblings = shardCount(inputs.now());
        List<Fragment> fragments = new ArrayList<>(siblings);
        for (Source source : sources) {
            Plan.Member member = scan.members().get(source.member());
            TimeRange times = times(source, inputs.now());
            for (int nth = 0; nth < source.shards() && !times.isEmpty(); nth++) {
                PartialIdentity identity = PartialIdentity.newBuilder()
                        .setGroup(member.group().name())
                        .setStage(source.stage())
                        .setShard(source.firstShard() + nth)
                        .build();
                fragments.add(new Fragment(
                        identity,
                        inputs.catalogRevision(),
                        member.measure(),
                        times,
                        source.filter(),
                        work.get(source.member()),
                        siblings,
                        false));
            }
        }
        return fragments;
    }

    /** EXPLAIN's line. */
    String describe(long now) {
        String measures = scan.members().stream()
                .map(member -> member.measure().name() + " (" + String.join(", ", member.stages()) + ")")
                .collect(Collectors.joining(", "));
        int shards = shardCount(now);
        return "Scan " + measures + ": " + shards + (shards == 1 ? " shard" : " shards")
                + (range.isEmpty() || range.first() == Long.MIN_VALUE ? "" : ", from " + Times.format(range.first()))
                + (range.isEmpty() || range.last() == Long.MAX_VALUE ? "" : ", to " + Times.format(range.last()))
                + (filter.equals(Expr.Literal.TRUE) ? "" : ", where " + ExprText.of(filter, names(scan)));
    }

    static List<String> names(Plan.Scan scan) {
        return IntStream.range(0, scan.types().size())
                .mapToObj(column -> name(scan, column))
                .toList();
    }

    private static String name(Plan.Scan scan, int column) {
        for (Plan.Member member : scan.members()) {
            int own = member.columns().get(column).columns().nextSetBit(0);
            if (own >= 0) {
                // A hidden column is read only to give rows to a query that needs no values.
                return member.measure().columns().get(own).isHidden()
                        ? "no column"
                        : member.measure().columnName(own);
            }
        }
        return "NULL";
    }

    private int shardCount(long now) {
        int count = 0;
        for (Source source : sources) {
            count += times(source, now).isEmpty() ? 0 : source.shards();
        }
        return count;
    }

    private TimeRange times(Source source, long now) {
        Plan.Member member = scan.members().get(source.member());
        return member.group().timesOf(source.stage(), member.measure(), now).intersect(range);
    }

    /** Each shard is asked once, however often a query names its group or stage. */
    private void addSources() {
        Set<List<String>> seen = new HashSet<>();
        for (int nth = 0; nth < scan.members().size(); nth++) {
            Plan.Member member = scan.members().get(nth);
            Group group = member.group();
            ScanFilter own = new ScanFilter(member.measure(), filter.mapColumns(member.columns()::get));
            int only = onlyShard(member, own.pinned());
            for (String stage : member.stages()) {
                if (seen.add(List.of(group.name(), stage))) {
                    sources.add(new Source(nth, stage, Math.max(0, only), only < 0 ? group.shards() : 1, own));
                }
            }
        }
    }

    /** -1 unless every routing tag is pinned. */
    private static int onlyShard(Plan.Member member, Map<Integer, Vec> pinned) {
        List<Integer> routing = member.measure().routingTags();
        return pinned.keySet().containsAll(routing)
                ? StableHash.shard(
                        routing.stream().map(pinned::get).toArray(Vec[]::new),
                        0,
                        member.group().shards())
                : -1;
    }
}
