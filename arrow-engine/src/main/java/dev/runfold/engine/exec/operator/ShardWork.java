package dev.runfold.engine.exec.operator;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.exec.exchange.Fragment;
import dev.runfold.engine.exec.exchange.PartialInput;
import dev.runfold.engine.exec.fold.Fold;
import dev.runfold.engine.exec.window.WindowColumns;
import dev.runfold.engine.expr.Binder;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.plan.logical.Plan;
import dev.runfold.engine.plan.physical.PhysicalPlan;
import dev.runfold.engine.plan.physical.Windowing;
import dev.runfold.memory.DataType;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The nodes below an exchange, as the work of a fragment for each shard of their scan. Thread-safe. */
final class ShardWork {
    private final Plan.Scan scan;
    private final List<Fragment.Work> byMember;
    /** Null if the filter differs between runs; it is then all that each run binds. */
    private final @Nullable BoundScan fixed;

    /** {@code work} is given the mapping from the scan's columns to a member's own. */
    private ShardWork(Plan.Scan scan, Function<UnaryOperator<Expr>, Fragment.Work> work, QueryInputs first) {
        this.scan = scan;
        byMember = scan.members().stream()
                .map(member -> work.apply(expr -> expr.mapColumns(member.columns()::get)))
                .toList();
        Binder.Bound filter = Binder.bound(scan.filter(), first.parameters(), first.now());
        fixed = filter.keepable() ? new BoundScan(scan.with(filter.expr())) : null;
    }

    static ShardWork fold(Plan.Scan scan, Fold fold, QueryInputs first) {
        return new ShardWork(scan, own -> new Fragment.FoldWork(fold.map(own)), first);
    }

    /** {@code top} is a limit on a sort on a projection on a scan, any but the last of which may be missing. */
    static ShardWork rows(PhysicalPlan top, QueryInputs first) {
        long limit = top instanceof PhysicalPlan.Limit cut ? cut.kept() : Plan.ALL_ROWS;
        PhysicalPlan sorted = top instanceof PhysicalPlan.Limit cut ? cut.input() : top;
        PhysicalPlan projected = sorted instanceof PhysicalPlan.Sort sort ? sort.input() : sorted;
        PhysicalPlan scan = projected instanceof PhysicalPlan.Project project ? project.input() : projected;
        List<Expr> outputs =
                projected instanceof PhysicalPlan.Project project ? project.outputs() : Plan.columnsOf(scan.types());
        return new ShardWork(
                ((PhysicalPlan.Scan) scan).source(),
                own -> new Fragment.RowsWork(
                        outputs.stream().map(own).toList(), top.ordering().keys(), limit),
                first);
    }

    /** The window's input is a sort on a scan, perhaps with a projection between them. */
    static ShardWork window(Windowing node, QueryInputs first) {
        PhysicalPlan.Sort sort = (PhysicalPlan.Sort) node.input();
        WindowColumns columns = WindowColumns.of(node.source(), node.condition());
        PhysicalPlan scan = sort.input() instanceof PhysicalPlan.Project project ? project.input() : sort.input();
        WindowColumns overScan = sort.input() instanceof PhysicalPlan.Project project
                ? columns.map(expr -> expr.mapColumns(project.outputs()::get))
                : columns;
        return new ShardWork(
                ((PhysicalPlan.Scan) scan).source(),
                own -> new Fragment.WindowWork(overScan.map(own), sort.keys()),
                first);
    }

    /** Reads no row, but has each shard of the scan take its snapshot for the query. */
    static ShardWork snapshot(Plan.Scan scan, QueryInputs first) {
        List<Expr> time = List.of(new Expr.ColumnRef(Measure.TIME, DataType.TIMESTAMP));
        return new ShardWork(scan, own -> new Fragment.RowsWork(time, List.of(), 0), first);
    }

    /** The inputs of the exchange in one run. */
    List<PartialInput> connect(Wiring wiring) {
        Expr added = wiring.narrowed().get(scan);
        BoundScan bound = added == null && fixed != null
                ? fixed
                : BoundScan.of(
                        added == null ? scan : scan.with(Expr.allOf(List.of(scan.filter(), added))), wiring.inputs());
        List<Fragment> fragments = bound.fragments(byMember, wiring.inputs());
        return wiring.connect(
                byMember.get(0) instanceof Fragment.FoldWork work && work.fold().takesSteps()
                        ? acrossStages(fragments)
                        : fragments);
    }

    /** One fragment for each shard over all stages, which adjoin, since a counter's series runs on through them. */
    private static List<Fragment> acrossStages(List<Fragment> fragments) {
        Map<Integer, Fragment> byShard = new TreeMap<>();
        fragments.forEach(fragment -> byShard.merge(
                fragment.identity().getShard(),
                fragment,
                (one, other) -> one.over(one.range().hull(other.range()))));
        return List.copyOf(byShard.values());
    }
}
