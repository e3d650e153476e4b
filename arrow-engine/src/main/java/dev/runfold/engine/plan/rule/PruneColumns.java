package dev.runfold.engine.plan.rule;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.SortKey;
import dev.runfold.engine.plan.logical.GapFill;
import dev.runfold.engine.plan.logical.Join;
import dev.runfold.engine.plan.logical.Plan;
import dev.runfold.engine.plan.logical.Recursion;
import dev.runfold.engine.plan.logical.Shared;
import dev.runfold.engine.plan.logical.Union;
import dev.runfold.engine.plan.logical.Unnest;
import dev.runfold.engine.plan.logical.Window;
import dev.runfold.memory.DataType;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Drops the outputs, aggregates and columns of scans that nothing above reads. What is left comes in the order in which
 * it is first read, whatever order a subquery gave it. Unlike a {@link Rule}, this works from the root down.
 */
final class PruneColumns {
    /** A narrower node, and where each column that was asked of it now is. */
    private record Pruned(Plan plan, Map<Integer, Expr> columns) {
        /** A node that read the wider input, rewritten to read this narrower one. */
        Plan under(Plan node) {
            return node.map(
                    wider -> plan, expr -> expr.mapColumns(column -> Objects.requireNonNull(columns.get(column))));
        }
    }

    private PruneColumns() {}

    static Plan apply(Plan plan) {
        List<Expr> all = Plan.columnsOf(plan.types());
        return plan instanceof Plan.Project ? prune(plan, read(all)).plan() : apply(new Plan.Project(plan, all));
    }

    private static Pruned prune(Plan node, List<Integer> needed) {
        if (node instanceof Plan.Project project) {
            List<Expr> outputs = pick(project.outputs(), needed);
            return having(
                    prune(project.input(), read(outputs)).under(new Plan.Project(project.input(), outputs)), needed);
        } else if (node instanceof Plan.Aggregate aggregate) {
            return aggregate(aggregate, needed);
        } else if (node instanceof Plan.Scan scan) {
            // A shard's frame needs a column to have rows, so the time is sent if nothing else is.
            List<Integer> sent = needed.isEmpty() ? List.of(Measure.TIME) : needed;
            return having(new Plan.Project(scan, pick(Plan.columnsOf(scan.types()), sent)), sent);
        } else if (node instanceof Plan.Filter filter) {
            return passing(filter, filter.input(), needed, List.of(filter.condition()));
        } else if (node instanceof Plan.Sort sort) {
            return passing(sort, sort.input(), needed, Lists.transform(sort.keys(), SortKey::expr));
        } else if (node instanceof Plan.Limit limit) {
            return passing(limit, limit.input(), needed, List.of());
        } else if (node instanceof Join join) {
            return join(join, needed);
        } else if (node instanceof Union union) {
            List<Expr> outputs = pick(Plan.columnsOf(union.types()), needed);
            return having(
                    union.map(input -> apply(new Plan.Project(input, outputs)), UnaryOperator.identity()), needed);
        } else if (node instanceof Unnest unnest) {
            int width = unnest.input().types().size();
            Pruned input = passing(
                    unnest,
                    unnest.input(),
                    needed.stream().filter(column -> column < width).toList(),
                    unnest.args());
            input.columns()
                    .put(width, Iterables.getLast(Plan.columnsOf(input.plan().types())));
            return input;
        } else if (node instanceof Window window) {
            return window(window, needed);
        } else if (node instanceof GapFill fill) {
            return passing(fill, fill.input(), needed, fill.expressions());
        } else if (node instanceof Recursion) {
            return having(node.map(PruneColumns::apply, UnaryOperator.identity()), read(Plan.columnsOf(node.types())));
        } else if (node instanceof Shared shared) {
            return having(new Shared(apply(shared.input()), shared.id()), read(Plan.columnsOf(node.types())));
        }
        return having(node, read(Plan.columnsOf(node.types())));
    }

    private static Pruned join(Join join, List<Integer> needed) {
        int width = join.leftWidth();
        Stream<Integer> handedOn =
                needed.stream().filter(column -> column < width || join.kind().pairs());
        List<Integer> all = Stream.concat(read(join.expressions()).stream(), handedOn)
                .distinct()
                .toList();
        Pruned left =
                prune(join.left(), all.stream().filter(column -> column < width).toList());
        Pruned right = prune(
                join.right(),
                all.stream()
                        .filter(column -> column >= width)
                        .map(column -> column - width)
                        .toList());
        int narrow = left.plan().types().size();
        Map<Integer, Expr> columns = new HashMap<>(left.columns());
        right.columns().forEach((column, moved) -> columns.put(width + column, moved.shift(narrow)));
        Plan pruned = join.over(left.plan(), right.plan())
                .map(
                        UnaryOperator.identity(),
                        expr -> expr.mapColumns(column -> Objects.requireNonNull(columns.get(column))));
        if (!join.kind().pairs()) {
            columns.keySet().removeIf(column -> column >= width);
        }
        if (join.kind() == Join.Kind.MARK) {
            columns.put(width, new Expr.ColumnRef(narrow, DataType.BOOL));
        }
        return new Pruned(pruned, columns);
    }

    private static Pruned window(Window window, List<Integer> needed) {
        int width = window.input().types().size();
        List<Integer> calls = needed.stream().filter(column -> column >= width).toList();
        if (calls.isEmpty()) {
            return prune(window.input(), needed);
        }
        Window narrow = new Window(
                window.input(),
                window.partition(),
                window.order(),
                calls.stream().map(column -> window.calls().get(column - width)).toList());
        Pruned pruned = passing(
                narrow,
                window.input(),
                needed.stream().filter(column -> column < width).toList(),
                narrow.expressions());
        List<Expr> columns = Plan.columnsOf(pruned.plan().types());
        for (int nth = 0; nth < calls.size(); nth++) {
            pruned.columns().put(calls.get(nth), columns.get(columns.size() - calls.size() + nth));
        }
        return pruned;
    }

    /** Every key stays, since the keys decide the rows. */
    private static Pruned aggregate(Plan.Aggregate aggregate, List<Integer> needed) {
        int keys = aggregate.keys().size();
        List<Integer> calls = needed.stream().filter(column -> column >= keys).toList();
        Plan.Aggregate narrow = new Plan.Aggregate(
                aggregate.input(),
                aggregate.keys(),
                calls.stream()
                        .map(column -> aggregate.calls().get(column - keys))
                        .toList());
        return having(
                prune(aggregate.input(), read(narrow.expressions())).under(narrow),
                Stream.concat(IntStream.range(0, keys).boxed(), calls.stream()).toList());
    }

    /** For a node that hands on the columns of its input, and itself reads {@code own}. */
    private static Pruned passing(Plan node, Plan input, List<Integer> needed, List<Expr> own) {
        Pruned pruned = prune(
                input,
                Stream.concat(needed.stream(), read(own).stream()).distinct().toList());
        return new Pruned(pruned.under(node), pruned.columns());
    }

    /** {@code kept} says which of the wider node's columns each column of {@code narrow} is. */
    private static Pruned having(Plan narrow, List<Integer> kept) {
        List<Expr> columns = Plan.columnsOf(narrow.types());
        Map<Integer, Expr> moved = new HashMap<>();
        for (int column = 0; column < kept.size(); column++) {
            moved.put(kept.get(column), columns.get(column));
        }
        return new Pruned(narrow, moved);
    }

    private static List<Expr> pick(List<Expr> exprs, List<Integer> positions) {
        return positions.stream().map(exprs::get).toList();
    }

    /** The columns that some expressions read, in the order of their first use. */
    private static List<Integer> read(List<Expr> exprs) {
        Set<Integer> columns = new LinkedHashSet<>();
        exprs.forEach(expr -> expr.columns().stream().forEach(columns::add));
        return List.copyOf(columns);
    }
}
