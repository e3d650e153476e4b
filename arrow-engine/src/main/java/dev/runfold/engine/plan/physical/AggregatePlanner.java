package dev.runfold.engine.plan.physical;

import com.google.common.collect.Iterables;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.function.aggregate.AggregateCall;
import dev.runfold.engine.plan.logical.Partitioning;
import dev.runfold.engine.plan.logical.Plan;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Plans an aggregation that shards begin. It groups twice if their answers to some distinct calls would not add up. Each thing that those
 * read gets a scan of its own, as one grouping by all would have their combinations. So does a distinct call with a FILTER, which then
 * becomes that scan's and leaves a bare column to count.
 */
final class AggregatePlanner {
    /**
     * One input of the second grouping: the points that meet a condition, by some keys.
     *
     * @param givesValues whether sets read its keys, for which each group must come in one row
     */
    private record Grouping(Expr condition, List<Expr> keys, boolean givesValues) {}

    private AggregatePlanner() {}

    static PhysicalPlan inShards(Plan.Aggregate whole) {
        Plan.Scan scan = (Plan.Scan) whole.input();
        Predicate<AggregateCall> addsUp =
                call -> call.function().foldsInShards() && Partitioning.of(scan).mergesExactly(whole.keys(), call);
        List<AggregateCall> plain = whole.calls().stream()
                .filter(call -> condition(call).equals(Expr.Literal.TRUE) && addsUp.test(call))
                .toList();
        if (plain.size() == whole.calls().size()) {
            return merged(scan, whole.keys(), plain);
        }
        List<Expr> keys = whole.keys().stream().distinct().toList();
        // Plain calls can share a finer grouping, unless its keys would split their sets or collected values.
        boolean ridesAlong = plain.stream()
                .map(AggregateCall::function)
                .noneMatch(function -> function.needsPartitionedValues() || function.collectsValues());
        Grouping first = whole.calls().stream()
                .filter(call -> ridesAlong && condition(call).equals(Expr.Literal.TRUE) && !addsUp.test(call))
                .map(call -> new Grouping(Expr.Literal.TRUE, finerKeys(keys, call), true))
                .findFirst()
                .orElse(new Grouping(Expr.Literal.TRUE, keys, false));

        Map<Grouping, List<AggregateCall>> groupings = new LinkedHashMap<>(Map.of(first, new ArrayList<>()));
        List<SecondAggregate.Source> sources = new ArrayList<>();
        for (AggregateCall call : whole.calls()) {
            AggregateCall bare = withoutCondition(call);
            Grouping grouping = plain.contains(call)
                    ? first
                    : new Grouping(
                            condition(call), addsUp.test(bare) ? keys : finerKeys(keys, bare), !addsUp.test(bare));
            List<AggregateCall> folded = groupings.computeIfAbsent(grouping, absent -> new ArrayList<>());
            if (addsUp.test(bare)) {
                folded.add(bare);
            }
            sources.add(new SecondAggregate.Source(
                    Iterables.indexOf(groupings.keySet(), grouping::equals), bare.argument(), addsUp.test(bare)));
        }
        List<PhysicalPlan.FinalAggregate> inputs = new ArrayList<>();
        groupings.forEach((grouping, calls) -> inputs.add(merged(
                grouping.condition().equals(Expr.Literal.TRUE)
                        ? scan
                        : scan.with(Expr.allOf(List.of(scan.filter(), grouping.condition()))),
                grouping.keys(),
                calls)));
        return new SecondAggregate(inputs, whole.keys(), whole.calls(), sources);
    }

    private static PhysicalPlan.FinalAggregate merged(Plan.Scan scan, List<Expr> keys, List<AggregateCall> calls) {
        return PhysicalPlanner.merged(
                new PhysicalPlan.PartialAggregate(PhysicalPlanner.scan(scan), keys, calls, false, Plan.ALL_ROWS));
    }

    /** The keys and what the call reads. It is never empty, or a grouping of no points would still give a row. */
    private static List<Expr> finerKeys(List<Expr> keys, AggregateCall call) {
        List<Expr> finer =
                Stream.concat(keys.stream(), varying(call)).distinct().toList();
        return finer.isEmpty() ? List.of(Expr.Literal.TRUE) : finer;
    }

    /** What a point must meet to count for a distinct call of {@code CASE WHEN condition THEN value END} alone; else TRUE. */
    private static Expr condition(AggregateCall call) {
        return call.function().needsPartitionedValues()
                        && call.function().foldsInShards()
                        && !call.function().collectsValues()
                        && call.argument() instanceof Expr.Call choice
                        && choice.op() == Op.CASE
                        && choice.args().size() == 3
                        && choice.args().get(2) instanceof Expr.Literal otherwise
                        && otherwise.value() == null
                        && varying(call).allMatch(choice::equals)
                ? choice.args().get(0)
                : Expr.Literal.TRUE;
    }

    private static AggregateCall withoutCondition(AggregateCall call) {
        return condition(call).equals(Expr.Literal.TRUE)
                ? call
                : call.map(expr ->
                        expr.equals(call.argument()) ? ((Expr.Call) expr).args().get(1) : expr);
    }

    private static Stream<Expr> varying(AggregateCall call) {
        return call.expressions().filter(expr -> !expr.columns().isEmpty());
    }
}
