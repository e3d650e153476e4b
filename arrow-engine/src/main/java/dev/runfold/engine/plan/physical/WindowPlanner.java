package dev.runfold.engine.plan.physical;

import com.google.common.collect.Streams;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.SortKey;
import dev.runfold.engine.function.window.WindowCall;
import dev.runfold.engine.function.window.WindowFrame;
import dev.runfold.engine.function.window.WindowFunctions;
import dev.runfold.engine.plan.logical.GapFill;
import dev.runfold.engine.plan.logical.Partitioning;
import dev.runfold.engine.plan.logical.Plan;
import dev.runfold.engine.plan.logical.Window;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Gives windows and gap fills their rows by partition, with as little sorting as the input's order allows. */
final class WindowPlanner {

    private WindowPlanner() {}

    /** The window runs in the shards if no partition lies in two. */
    static PhysicalPlan window(PhysicalPlan input, Window window, Expr condition) {
        if (input instanceof BucketFilling filling
                && filling.carried().isEmpty()
                && isAlongGroups(window, filling.fill())) {
            return alongGroups(filling, window, condition);
        }
        List<SortKey> keys = keys(input.ordering(), window.partition(), window.order());
        if (input.partitioning() instanceof Partitioning.ByColumns shards
                && window.partition().containsAll(shards.columns())
                && !keys.isEmpty()
                && keys.stream().allMatch(key -> key.expr() instanceof Expr.ColumnRef)) {
            return new PhysicalPlan.Exchange(
                    new Windowing(new PhysicalPlan.Sort(input, keys, Plan.ALL_ROWS, false), window, condition, false));
        }
        int top = PartitionTop.rows(
                window.order(),
                window.calls(),
                condition,
                window.input().types().size());
        PhysicalPlan candidates = top > 0 && !input.ordering().satisfies(keys)
                ? new PartitionTop(
                        PhysicalPlanner.sorted(input, List.of()),
                        window.partition(),
                        window.order().get(0),
                        top)
                : input;
        return new Windowing(PhysicalPlanner.sorted(candidates, keys), window, condition, true);
    }

    /** If the shards compute a window in the order that is wanted, has the exchange keep that order. */
    static PhysicalPlan inOrder(PhysicalPlan input, List<SortKey> wanted) {
        return input instanceof PhysicalPlan.Exchange exchange
                        && exchange.input() instanceof Windowing inShards
                        && inShards.input().ordering().satisfies(wanted)
                ? new PhysicalPlan.Exchange(
                        new Windowing(inShards.input(), inShards.source(), inShards.condition(), true))
                : input;
    }

    /** Rows that come by bucket are filled so, if each value is one word. */
    static PhysicalPlan gapFill(PhysicalPlan input, GapFill fill) {
        boolean streams = input.ordering().bucketsFollow(byTime(fill))
                && Plan.columnsOf(fill.types()).stream()
                        .allMatch(column ->
                                fill.keys().contains(column) || !column.type().isBytes());
        return streams
                ? new BucketFilling(
                        input,
                        fill,
                        List.of(),
                        PhysicalPlanner.sorted(fillByGroup(new Spool(input, BucketFilling.SPOOL), fill), byTime(fill)))
                : fillByGroup(input, fill);
    }

    private static boolean isAlongGroups(Window window, GapFill fill) {
        return window.partition().equals(fill.keys()) && window.order().equals(byTime(fill));
    }

    /** Plans a window over a gap fill. LOCF needs only each group's last value; other calls need rows by group. */
    private static PhysicalPlan alongGroups(BucketFilling filling, Window window, Expr condition) {
        GapFill fill = filling.fill();
        List<WindowCall.Positional> carried = window.calls().stream()
                .flatMap(call -> call instanceof WindowCall.Positional own && carriesForward(own)
                        ? Stream.of(own)
                        : Stream.empty())
                .toList();
        if (carried.size() < window.calls().size()) {
            return window(fillByGroup(filling.input(), fill), window, condition);
        }
        PhysicalPlan byGroup =
                window(fillByGroup(new Spool(filling.input(), BucketFilling.SPOOL), fill), window, Expr.Literal.TRUE);
        PhysicalPlan filled =
                new BucketFilling(filling.input(), fill, carried, PhysicalPlanner.sorted(byGroup, byTime(fill)));
        return condition.equals(Expr.Literal.TRUE) ? filled : new PhysicalPlan.Filter(filled, condition);
    }

    private static boolean carriesForward(WindowCall.Positional call) {
        return call.function().equals(WindowFunctions.LAST_VALUE)
                && call.ignoresNulls()
                && call.frame().equals(WindowFrame.DEFAULT)
                && !call.type().isBytes();
    }

    private static List<SortKey> byTime(GapFill fill) {
        return List.of(new SortKey(fill.time(), false, false));
    }

    private static PhysicalPlan fillByGroup(PhysicalPlan input, GapFill fill) {
        List<SortKey> keys = keys(input.ordering(), fill.keys(), byTime(fill));
        return new GapFilling(PhysicalPlanner.sorted(input, keys), fill, new Ordering(keys, false));
    }

    /** The window's sort keys. The partition's may come in any order, so those that are sorted already go first. */
    private static List<SortKey> keys(Ordering given, List<Expr> partition, List<SortKey> order) {
        Set<Expr> seen = new HashSet<>();
        return Streams.concat(
                        given.keys().stream().takeWhile(key -> partition.contains(key.expr())),
                        partition.stream().map(key -> new SortKey(key, false, false)),
                        order.stream())
                .filter(key -> !key.expr().columns().isEmpty() && seen.add(key.expr()))
                .toList();
    }
}
