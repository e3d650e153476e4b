package dev.runfold.engine.exec.operator;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.exec.fragment.Fragment;
import dev.runfold.engine.exec.scan.Comparison;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.ExprText;
import dev.runfold.engine.expr.Times;
import dev.runfold.engine.plan.Plan;
import dev.runfold.engine.storage.codec.StableHash;
import dev.runfold.frame.generated.PartialIdentity;
import dev.runfold.memory.Vec;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A scan for one run of a query: which times of which shards it reads, and the filter that is left for their rows. */
final class BoundScan {
    private final Plan.Scan scan;
    private final TimeRange range;
    private final Expr filter;
    /** Keyed so that each shard is asked once, however often a query names its group or stage. */
    private final Map<PartialIdentity, Target> targets = new LinkedHashMap<>();

    private record Target(Plan.Member member, TimeRange range, Expr filter) {}

    /** {@code condition} is bound, and stands in for the scan's own. */
    BoundScan(Plan.Scan scan, Expr condition, long now) {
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
        scan.members().forEach(member -> addTargets(member, now));
    }

    /** A fragment for each shard. {@code work} is given the mapping from the scan's columns to a measure's own. */
    List<Fragment> fragments(long catalogRevision, Function<UnaryOperator<Expr>, Fragment.Work> work) {
        List<Fragment> fragments = new ArrayList<>();
        Map<String, Fragment.Work> byGroup = new HashMap<>();
        targets.forEach((identity, target) -> {
            Plan.Member member = target.member();
            Fragment.Work own = byGroup.computeIfAbsent(
                    identity.getGroup(), group -> work.apply(expr -> expr.mapColumns(member.columns()::get)));
            fragments.add(new Fragment(
                    identity,
                    catalogRevision,
                    member.measure(),
                    target.range(),
                    target.filter(),
                    own,
                    targets.size(),
                    false));
        });
        return fragments;
    }

    List<String> names() {
        return IntStream.range(0, scan.types().size()).mapToObj(this::name).toList();
    }

    @Override
    public String toString() {
        String measures = scan.members().stream()
                .map(member -> member.measure().name() + " (" + String.join(", ", member.stages()) + ")")
                .collect(Collectors.joining(", "));
        return "Scan " + measures + ": " + targets.size() + (targets.size() == 1 ? " shard" : " shards")
                + (range.isEmpty() || range.first() == Long.MIN_VALUE ? "" : ", from " + Times.format(range.first()))
                + (range.isEmpty() || range.last() == Long.MAX_VALUE ? "" : ", to " + Times.format(range.last()))
                + (filter.equals(Expr.Literal.TRUE) ? "" : ", where " + ExprText.of(filter, names()));
    }

    private String name(int column) {
        for (Plan.Member member : scan.members()) {
            int own = member.columns().get(column).columns().nextSetBit(0);
            if (own >= 0) {
                return member.measure().columnName(own);
            }
        }
        return "NULL";
    }

    private void addTargets(Plan.Member member, long now) {
        Measure measure = member.measure();
        Expr own = filter.mapColumns(member.columns()::get);
        Map<Integer, Vec> pinned = Comparison.pinned(own);
        int onlyShard = pinned.keySet().containsAll(measure.routingTags())
                ? StableHash.shard(
                        measure.routingTags().stream().map(pinned::get).toArray(Vec[]::new),
                        0,
                        member.group().shards())
                : -1;
        for (String stage : member.stages()) {
            TimeRange times =
                    member.group().timesOf(stage, measure.indexMode(), now).intersect(range);
            for (int shard = 0; shard < member.group().shards() && !times.isEmpty(); shard++) {
                if (onlyShard < 0 || shard == onlyShard) {
                    PartialIdentity identity = PartialIdentity.newBuilder()
                            .setGroup(member.group().name())
                            .setStage(stage)
                            .setShard(shard)
                            .build();
                    targets.putIfAbsent(identity, new Target(member, times, own));
                }
            }
        }
    }
}
