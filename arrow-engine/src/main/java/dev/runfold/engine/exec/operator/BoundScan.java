package dev.runfold.engine.exec.operator;

import dev.runfold.engine.catalog.Group;
import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.exec.exchange.Fragment;
import dev.runfold.engine.exec.scan.ScanFilter;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.ExprText;
import dev.runfold.engine.expr.Times;
import dev.runfold.engine.expr.Values;
import dev.runfold.engine.plan.logical.Plan;
import dev.runfold.engine.storage.codec.StableHash;
import dev.runfold.frame.generated.PartialIdentity;
import dev.runfold.memory.Account;
import dev.runfold.memory.ColumnVector;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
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

    /** The scan's filter must be bound. */
    BoundScan(Plan.Scan scan) {
        this.scan = scan;
        TimeRange times = TimeRange.ALL;
        List<Expr> rest = new ArrayList<>();
        for (Expr term : scan.filter().conjuncts()) {
            TimeBounds bounds = TimeBounds.of(term);
            times = times.intersect(bounds.span());
            if (!bounds.isSpan()) {
                rest.add(term);
            }
        }
        range = times;
        filter = Expr.allOf(rest);
        addSources();
    }

    static BoundScan of(Plan.Scan scan, QueryInputs inputs) {
        return new BoundScan(scan.with(inputs.bind(scan.filter())));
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
                        siblings));
            }
        }
        return fragments;
    }

    /** The delete of the rows of a scan of one measure in all its stages. */
    Deletion deletion(long now) {
        Plan.Member member = scan.members().get(0);
        Source any = sources.get(0);
        return new Deletion(
                member.measure(),
                IntStream.range(any.firstShard(), any.firstShard() + any.shards())
                        .boxed()
                        .toList(),
                range.intersect(new TimeRange(member.group().oldestLiveTime(member.measure(), now), Long.MAX_VALUE)),
                any.filter().condition());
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
                + (filter.equals(Expr.Literal.TRUE) ? "" : ", where " + ExprText.of(filter, scan.names()));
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

    /** The one shard that can hold the rows, or -1 unless every routing tag is pinned. */
    private static int onlyShard(Plan.Member member, Map<Integer, Expr.Literal> pinned) {
        List<Integer> routing = member.measure().routingTags();
        if (!pinned.keySet().containsAll(routing)) {
            return -1;
        }
        try (Account account = Account.unlimited()) {
            ColumnVector[] tags = routing.stream()
                    .map(tag -> Values.vector(Objects.requireNonNull(pinned.get(tag)), account))
                    .toArray(ColumnVector[]::new);
            return StableHash.shard(
                    tags, member.measure().firstRoutingTags(), 0, member.group().shards());
        }
    }
}
