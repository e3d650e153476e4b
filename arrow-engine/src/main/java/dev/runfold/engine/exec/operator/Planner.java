package dev.runfold.engine.exec.operator;

import com.google.common.base.Suppliers;
import com.google.common.collect.Iterables;
import com.google.common.math.LongMath;
import dev.runfold.engine.exec.fold.BucketOrder;
import dev.runfold.engine.expr.Binder;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.ExprText;
import dev.runfold.engine.expr.SortKey;
import dev.runfold.engine.function.aggregate.AggregateCall;
import dev.runfold.engine.function.aggregate.StateLayout;
import dev.runfold.engine.plan.logical.Plan;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns a plan into steps, binding its expressions and leaving to the shards whatever they can do. */
final class Planner {
    private static final long ALL_ROWS = Long.MAX_VALUE;

    private final QueryInputs inputs;
    /** The aggregations of which a sort above keeps only the first or the last buckets. */
    private final IdentityHashMap<Plan.Aggregate, BucketOrder> bucketOrders = new IdentityHashMap<>();

    private boolean servesAnyRun = true;

    /**
     * A step, and each of its plan node's columns as an expression over that step. Columns that the nodes above do
     * not read are null literals.
     */
    private record Planned(Step step, List<Expr> columns) {
        Expr over(Expr expr) {
            return expr.mapColumns(columns::get);
        }

        Planned with(Step next) {
            return new Planned(next, columns);
        }
    }

    Planner(QueryInputs inputs) {
        this.inputs = inputs;
    }

    /** Whether the steps planned so far serve runs with other parameters and at other times too. */
    boolean servesAnyRun() {
        return servesAnyRun;
    }

    Step plan(Plan plan) {
        BitSet all = new BitSet();
        all.set(0, plan.types().size());
        Planned planned = plan(plan, all, ALL_ROWS);
        return project(planned.step(), planned.columns());
    }

    /** Only the {@code needed} columns of the first {@code limit} rows are read by the nodes above. */
    private Planned plan(Plan plan, BitSet needed, long limit) {
        if (plan instanceof Plan.Scan scan) {
            return scan(scan, needed, List.of(), limit);
        } else if (plan instanceof Plan.Project project) {
            return project(project, needed, limit);
        } else if (plan instanceof Plan.Filter filter) {
            Expr condition = bind(filter.condition());
            return filter(plan(filter.input(), union(needed, Stream.of(condition)), ALL_ROWS), condition);
        } else if (plan instanceof Plan.Aggregate aggregate) {
            return aggregate(aggregate);
        } else if (plan instanceof Plan.Sort sort) {
            return sort(sort, needed, limit);
        } else if (plan instanceof Plan.Limit cut) {
            return limit(cut, needed, limit);
        } else if (plan instanceof Plan.Listing listing) {
            return constants(plan.types(), run -> run.listings().apply(listing.table()), listing.table()::names);
        }
        Plan.Rows rows = (Plan.Rows) plan;
        return constants(
                rows.types(),
                run -> rows.rows(),
                () -> IntStream.rangeClosed(1, rows.types().size())
                        .mapToObj(column -> "column" + column)
                        .toList());
    }

    /** Rows are bound as they are read, since an INSERT may have very many. */
    private static Planned constants(
            List<DataType> types, Function<QueryInputs, List<List<Expr>>> rows, Supplier<List<String>> names) {
        return whole(new Step(
                wiring -> new ConstantRows(
                        types, rows.apply(wiring.inputs()).iterator(), wiring.inputs(), wiring.account("the values")),
                types,
                names,
                -1,
                run -> {
                    int count = rows.apply(run).size();
                    return List.of("Values: " + count + (count == 1 ? " row" : " rows"));
                }));
    }

    private Planned scan(Plan.Scan scan, BitSet needed, List<SortKey> order, long limit) {
        Expr lateFilter = inputs.shortcuts() ? Expr.Literal.TRUE : bind(scan.filter());
        BitSet read = union(needed, Stream.of(lateFilter));
        List<Expr> outputs = new ArrayList<>();
        List<Expr> columns = new ArrayList<>();
        for (DataType type : scan.types()) {
            int column = columns.size();
            // A frame needs a column to have rows, so the time is sent if nothing else is.
            boolean sent = read.get(column) || (read.isEmpty() && column == 0);
            columns.add(sent ? place(new Expr.ColumnRef(column, type), outputs) : new Expr.Literal(type, null));
        }
        List<SortKey> keys =
                order.stream().map(key -> key.with(place(key.expr(), outputs))).toList();
        if (inputs.shortcuts()) {
            return new Planned(new ScanPlanner(scan, scan.filter(), inputs).rows(outputs, keys, limit), columns);
        }
        return filter(
                new Planned(new ScanPlanner(scan, Expr.Literal.TRUE, inputs).rows(outputs, keys, ALL_ROWS), columns),
                lateFilter);
    }

    private Planned project(Plan.Project project, BitSet needed, long limit) {
        List<Expr> outputs = new ArrayList<>();
        for (Expr output : project.outputs()) {
            outputs.add(needed.get(outputs.size()) ? bind(output) : new Expr.Literal(output.type(), null));
        }
        Planned input = plan(project.input(), union(new BitSet(), outputs.stream()), limit);
        List<Expr> columns = outputs.stream().map(input::over).toList();
        // Computed columns are made here, once; passing their expressions up would copy them at every use.
        return columns.stream().noneMatch(Expr.Call.class::isInstance)
                ? new Planned(input.step(), columns)
                : whole(project(input.step(), columns));
    }

    private static Step project(Step input, List<Expr> outputs) {
        if (outputs.equals(whole(input).columns())) {
            return input;
        }
        int ascending = input.ascendingColumn() < 0
                ? -1
                : outputs.indexOf(new Expr.ColumnRef(input.ascendingColumn(), DataType.TIMESTAMP));
        Supplier<List<String>> names =
                Suppliers.memoize(() -> Step.texts(outputs, input.names().get()));
        return new Step(
                wiring -> new ProjectOperator(input.open(wiring), outputs, wiring.account("the projection")),
                outputs.stream().map(Expr::type).toList(),
                names,
                ascending,
                input.under(() -> "Project " + String.join(", ", names.get())));
    }

    private static Planned filter(Planned input, Expr condition) {
        if (condition.equals(Expr.Literal.TRUE)) {
            return input;
        }
        Step step = input.step();
        Expr own = input.over(condition);
        return input.with(step.then(
                wiring -> new FilterOperator(step.open(wiring), step.types(), own, wiring.account("the filter")),
                step.ascendingColumn(),
                () -> "Filter " + ExprText.of(own, step.names().get())));
    }

    private Planned aggregate(Plan.Aggregate aggregate) {
        List<Expr> keys = aggregate.keys().stream().map(this::bind).toList();
        List<AggregateCall> calls =
                aggregate.calls().stream().map(call -> call.map(this::bind)).toList();
        if (aggregate.input() instanceof Plan.Scan scan && inputs.shortcuts()) {
            List<Integer> positions = new ArrayList<>();
            Step step = new ScanPlanner(scan, scan.filter(), inputs)
                    .fold(keys, calls, bucketOrders.getOrDefault(aggregate, BucketOrder.ALL_ASCENDING), positions);
            IntStream.range(step.types().size() - calls.size(), step.types().size())
                    .forEach(positions::add);
            return new Planned(
                    step, positions.stream().map(whole(step).columns()::get).toList());
        }
        Stream<Expr> read = Stream.concat(keys.stream(), calls.stream().flatMap(AggregateCall::expressions));
        Planned input = plan(aggregate.input(), union(new BitSet(), read), ALL_ROWS);
        Step below = input.step();
        List<DataType> types = aggregate.types();
        List<Expr> ownKeys = keys.stream().map(input::over).toList();
        StateLayout layout =
                StateLayout.of(calls.stream().map(call -> call.map(input::over)).toList(), below.names());
        return whole(new Step(
                wiring -> new AggregateOperator(below.open(wiring), ownKeys, layout, types, wiring.context()),
                types,
                Suppliers.memoize(() -> Stream.concat(
                                Step.texts(ownKeys, below.names().get()).stream(), layout.texts().stream())
                        .toList()),
                -1,
                below.under(() -> "Aggregate "
                        + ScanPlanner.aggregateText(
                                ownKeys, layout, below.names().get()))));
    }

    private Planned sort(Plan.Sort sort, BitSet needed, long limit) {
        List<SortKey> order =
                sort.keys().stream().map(key -> key.with(bind(key.expr()))).toList();
        if (sort.input() instanceof Plan.Scan scan && inputs.shortcuts()) {
            return scan(scan, needed, order, limit);
        }
        if (limit != ALL_ROWS && !order.isEmpty()) {
            noteBucketOrder(
                    sort.input(),
                    order.get(0).expr(),
                    new BucketOrder(order.get(0).descending(), limit));
        }
        Planned input = plan(sort.input(), union(needed, order.stream().map(SortKey::expr)), ALL_ROWS);
        List<Expr> outputs = new ArrayList<>(whole(input.step()).columns());
        List<SortKey> keys = order.stream()
                .map(key -> key.with(place(input.over(key.expr()), outputs)))
                .toList();
        Step step = project(input.step(), outputs);
        boolean leads = !keys.isEmpty()
                && !keys.get(0).descending()
                && ((Expr.ColumnRef) keys.get(0).expr()).index() == step.ascendingColumn();
        if (keys.size() == (leads ? 1 : 0)) {
            return input;
        }
        int ascending = leads ? step.ascendingColumn() : -1;
        return input.with(step.then(
                wiring -> new SortOperator(step.open(wiring), step.types(), keys, limit, ascending, wiring.context()),
                ascending,
                () -> (limit == ALL_ROWS ? "Sort" : "Top " + limit) + (leads ? " within each bucket" : "") + " by "
                        + Step.orderText(keys, step.names().get())));
    }

    /** Notes the order if {@code key} is the bucket of an aggregation, all of whose rows reach the node's output. */
    private void noteBucketOrder(Plan plan, Expr key, BucketOrder order) {
        if (!(key instanceof Expr.ColumnRef column)) {
            return;
        }
        if (plan instanceof Plan.Project project) {
            noteBucketOrder(project.input(), project.outputs().get(column.index()), order);
        } else if (plan instanceof Plan.Aggregate aggregate
                && column.index() == Iterables.indexOf(aggregate.keys(), other -> ScanPlanner.isBucket(bind(other)))) {
            bucketOrders.put(aggregate, order);
        }
    }

    private Planned limit(Plan.Limit cut, BitSet needed, long outerLimit) {
        long offset = count(cut.offset(), "OFFSET", 0);
        long limit = Math.min(outerLimit, count(cut.limit(), "LIMIT", ALL_ROWS));
        Planned input = plan(cut.input(), needed, limit == 0 ? 0 : LongMath.saturatedAdd(offset, limit));
        Step step = input.step();
        return input.with(step.then(
                wiring ->
                        new LimitOperator(step.open(wiring), step.types(), offset, limit, wiring.account("the limit")),
                step.ascendingColumn(),
                () -> "Limit " + (limit == ALL_ROWS ? "all" : limit) + (offset == 0 ? "" : " offset " + offset)));
    }

    private long count(@Nullable Expr expr, String clause, long absent) {
        if (expr == null || !(((Expr.Literal) bind(expr)).value() instanceof Long count)) {
            return absent;
        }
        if (count < 0) {
            throw new RunfoldException(ErrorCode.INVALID_STATEMENT, clause + " must not be negative, but is " + count);
        }
        return count;
    }

    private Expr bind(Expr expr) {
        Binder.Bound bound = Binder.bound(expr, inputs.parameters(), inputs.now());
        servesAnyRun &= bound.keepable();
        return bound.expr();
    }

    /** The column of {@code outputs} that holds an expression, which is added if need be. */
    private static Expr place(Expr expr, List<Expr> outputs) {
        if (!outputs.contains(expr)) {
            outputs.add(expr);
        }
        return new Expr.ColumnRef(outputs.indexOf(expr), expr.type());
    }

    private static Planned whole(Step step) {
        List<DataType> types = step.types();
        return new Planned(
                step,
                IntStream.range(0, types.size())
                        .<Expr>mapToObj(column -> new Expr.ColumnRef(column, types.get(column)))
                        .toList());
    }

    private static BitSet union(BitSet columns, Stream<Expr> exprs) {
        BitSet all = (BitSet) columns.clone();
        exprs.forEach(expr -> all.or(expr.columns()));
        return all;
    }
}
