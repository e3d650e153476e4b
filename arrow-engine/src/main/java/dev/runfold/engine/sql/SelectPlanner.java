package dev.runfold.engine.sql;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Sets;
import dev.runfold.engine.catalog.Column;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.SortKey;
import dev.runfold.engine.plan.logical.Plan;
import dev.runfold.engine.sql.analyze.Aggregates;
import dev.runfold.engine.sql.analyze.Analysis;
import dev.runfold.engine.sql.analyze.Correlation;
import dev.runfold.engine.sql.analyze.DistinctRefusals;
import dev.runfold.engine.sql.analyze.Exprs;
import dev.runfold.engine.sql.analyze.GapFills;
import dev.runfold.engine.sql.analyze.Grouping;
import dev.runfold.engine.sql.analyze.Randoms;
import dev.runfold.engine.sql.analyze.Recursions;
import dev.runfold.engine.sql.analyze.Relation;
import dev.runfold.engine.sql.analyze.ResolvedSelect;
import dev.runfold.engine.sql.analyze.Scope;
import dev.runfold.engine.sql.analyze.SelectList;
import dev.runfold.engine.sql.analyze.SelectNames;
import dev.runfold.engine.sql.analyze.Subqueries;
import dev.runfold.engine.sql.analyze.TableFunctions;
import dev.runfold.engine.sql.analyze.TermBinder;
import dev.runfold.engine.sql.analyze.Unnester;
import dev.runfold.engine.sql.analyze.Windows;
import dev.runfold.engine.sql.ast.Order;
import dev.runfold.engine.sql.ast.Position;
import dev.runfold.engine.sql.ast.Select;
import dev.runfold.engine.sql.ast.Source;
import dev.runfold.engine.sql.ast.Term;
import dev.runfold.engine.sql.bydbql.Bydbql;
import dev.runfold.engine.sql.parse.Limits;
import dev.runfold.error.ErrorCode;
import dev.runfold.memory.DataType;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Plans one query as it is written: WHERE, GROUP BY, the gap fill, HAVING, windows, QUALIFY, DISTINCT, ORDER BY and LIMIT. */
final class SelectPlanner {
    private final Analysis analysis;
    private final @Nullable SelectPlanner outer;
    private final Map<String, Relation> named = new HashMap<>();
    /** The named queries that have been looked up. */
    private final Set<Relation> read = Sets.newIdentityHashSet();

    /** How many queries this one lies within, those of views included. */
    private final int level;

    private final Subqueries subqueries;

    private SelectPlanner(
            Analysis analysis, @Nullable SelectPlanner outer, int level, @Nullable Correlation correlation) {
        subqueries = new Subqueries(correlation, this::subquery);
        this.level = level;
        this.analysis = analysis;
        this.outer = outer;
    }

    /** {@code targets} are the columns that the outputs are stored in; none if they are returned. */
    static Relation outermost(Select select, Analysis analysis, List<Column> targets) {
        Relation rows = new SelectPlanner(analysis, null, 0, null).plan(select, targets);
        return new Relation(
                Unnester.apply(rows.plan(), analysis, select.at()), rows.names(), rows.depth(), rows.time());
    }

    /** Binds the condition of a statement that is no query. Its subqueries are still to be unnested. */
    static Expr condition(Term where, Scope scope, Analysis analysis) {
        TermBinder binder =
                new TermBinder(analysis, scope, false, new SelectPlanner(analysis, null, 0, null).subqueries);
        return binder.bind(SelectNames.resolve(where, binder), DataType.BOOL, "WHERE");
    }

    /** A subquery that cannot see the WITH names around it. */
    static Relation ofView(Select select, Analysis analysis, int outerLevel) {
        return new SelectPlanner(analysis, null, outerLevel + 1, null).plan(select, List.of());
    }

    Relation subquery(Select select, @Nullable Correlation correlation) {
        return new SelectPlanner(analysis, this, level + 1, correlation).plan(select, List.of());
    }

    private Relation plan(Select select, List<Column> targets) {
        define(select.with());
        return clauses(select, new FromPlanner(analysis, level, subqueries, this).open(select.from()), targets);
    }

    private void define(List<Select.Named> with) {
        for (Select.Named query : with) {
            Relation rows = query.mayRecur() && Recursions.isUnion(query.query())
                    ? new SelectPlanner(analysis, this, level + 1, null).recursive(query)
                    : subquery(query.query(), null);
            if (named.put(query.name().text(), withColumns(rows, query)) != null) {
                throw query.name()
                        .at()
                        .error(
                                ErrorCode.INVALID_STATEMENT,
                                "WITH names " + query.name().text() + " twice");
            }
        }
    }

    /** The rows under the names that WITH gives their columns. */
    private Relation withColumns(Relation rows, Select.Named query) {
        if (query.columns().isEmpty()) {
            return rows;
        }
        Select all = Select.all(query.name().at(), new Source.Nested(query.query(), null));
        return new SelectPlanner(analysis, this, level + 1, null)
                .clauses(all, Scope.of(rows, List.of()).renamed(query.columns()), List.of());
    }

    /** Plans a union whose last query may read the rows of the round before, by the name that is being defined. */
    private Relation recursive(Select.Named query) {
        Select select = query.query();
        define(select.with());
        Recursions recursion = new Recursions(query, operand -> subquery(operand, null));
        Relation before = withColumns(recursion.previous(), query);
        named.putIfAbsent(query.name().text(), before);
        Relation step = subquery(recursion.step(), null);
        return clauses(select, Scope.of(recursion.plan(step, read.contains(before)), List.of()), List.of());
    }

    /** Plans all but WITH and FROM. */
    Relation clauses(Select written, Scope from, List<Column> targets) {
        Scope scope = Aggregates.needOrder(written) ? from.withOrder() : from;
        Limits.checkNesting(scope.depth(), written.at());
        TermBinder binder = new TermBinder(analysis, scope, false, subqueries);
        Select select = SelectNames.resolve(written, binder);
        TermBinder filters = new TermBinder(analysis, scope, scope.isBydbql(), subqueries);
        ResolvedSelect resolved =
                select.isBydbql() ? Bydbql.resolve(select, binder, level > 0) : ResolvedSelect.ofSql(select, binder);
        if (resolved.outputs().isEmpty()) {
            throw select.at().error(ErrorCode.INVALID_STATEMENT, "the query selects no column");
        }
        List<String> names =
                resolved.outputs().stream().map(SelectList.Output::name).toList();
        Inserts.checkStar(written, names, targets);
        Term condition = Randoms.part(select.where(), false);
        Expr where = condition == null
                ? Expr.Literal.TRUE
                : InfluxSchema.inWhere(filters.bind(condition, DataType.BOOL, "WHERE"), scope, analysis);
        Plan plan = sampled(
                condition == null ? scope.plan() : new Plan.Filter(scope.plan(), where),
                Randoms.part(select.where(), true),
                filters);
        Grouping grouping = resolved.grouping();
        plan = grouping == null ? plan : grouping.plan(plan);
        Term having = resolved.having();
        GapFills fills = GapFills.of(select, grouping, where, plan, binder);
        if (fills != null) {
            resolved = resolved.map(fills::lift);
            having = having == null ? null : fills.lift(having);
            plan = fills.plan();
        }
        TermBinder inWindows = grouping == null ? binder : binder.overGroups();
        Windows peers = new Windows(filtered(plan, having, binder, "HAVING"));
        resolved =
                scope.isBydbql() ? resolved : resolved.map(term -> peers.numberPeers(Randoms.seeded(term), inWindows));
        Windows windows = new Windows(peers.plan());
        resolved = scope.isBydbql() ? resolved : resolved.map(term -> windows.lift(term, inWindows));
        plan = filtered(windows.plan(), resolved.picking().qualify(), binder, "QUALIFY");
        List<Expr> outputs = targets.isEmpty()
                ? resolved.outputs().stream()
                        .map(output -> binder.bind(output.term()))
                        .toList()
                : Inserts.values(
                        resolved.outputs().stream().map(SelectList.Output::term).toList(),
                        targets,
                        binder,
                        select.at());
        if (grouping != null) {
            DistinctRefusals.check(select, grouping, filters);
        }
        Limits.checkColumns(select.orderBy().size(), select.at());
        Plan expanded = TableFunctions.expand(plan, outputs, select.at());
        // UNNEST would repeat a row's seed for RANDOM, so its rows draw new ones.
        int seed = expanded.types().size() > plan.types().size() ? windows.seedColumn() : -1;
        plan = seed < 0 ? expanded : Randoms.withSeeds(expanded);
        UnaryOperator<Expr> overExpanded = expr -> withNewSeed(seed, TableFunctions.over(expanded, expr), expanded);
        outputs = outputs.stream().map(overExpanded).toList();
        List<SortKey> order = resolved.order().stream()
                .map(term -> Aggregates.sortKey(term, binder))
                .map(key -> key.with(overExpanded.apply(key.expr())))
                .toList();
        if (!resolved.picking().distinctOn().isEmpty()) {
            List<Expr> keys = resolved.picking().distinctOn().stream()
                    .map(term -> overExpanded.apply(
                            Aggregates.sortKey(Order.ascending(term), binder).expr()))
                    .toList();
            plan = Windows.firstOfEach(plan, keys, order);
        } else if (select.distinct()) {
            Map<Expr, Expr> keys = distinctKeys(outputs, resolved);
            plan = new Plan.Aggregate(plan, List.copyOf(keys.keySet()), List.of());
            outputs = outputs.stream()
                    .map(output -> overKeys(output, keys, select.at()))
                    .toList();
            order = order.stream()
                    .map(key -> key.with(overKeys(key.expr(), keys, select.at())))
                    .toList();
        }
        plan = select.keepsTies() ? withTies(plan, order, select) : plan;
        plan = limited(Plan.Sort.of(plan, order), resolved.top(), null, "TOP");
        if (resolved.afterTop() != null) {
            plan = Plan.Sort.of(plan, List.of(Aggregates.sortKey(resolved.afterTop(), binder)));
        }
        plan = limited(plan, select.keepsTies() ? null : select.limit(), select.offset(), "LIMIT");
        // The outer query's time is a column called time, or else the time of this query's source.
        int named = names.indexOf(Column.TIME.name());
        boolean hasNamedTime = named >= 0 && outputs.get(named).type() == DataType.TIMESTAMP;
        String time =
                hasNamedTime ? Column.TIME.name() : scope.timeName(select.at()).text();
        return new Relation(
                new Plan.Project(plan, outputs),
                names,
                subqueries.depth(scope) + peers.depth() + windows.depth(),
                time);
    }

    /** The query that a WITH here or further out gives this name, or null. */
    @Nullable
    Relation named(Term.Name name, boolean exactly) {
        String spelled = exactly ? name.text() : name.among(named.keySet());
        Relation query = spelled == null ? null : named.get(spelled);
        if (query != null) {
            read.add(query);
        }
        return query != null || outer == null ? query : outer.named(name, exactly);
    }

    private static Plan filtered(Plan input, @Nullable Term condition, TermBinder binder, String clause) {
        return condition == null ? input : new Plan.Filter(input, binder.bind(condition, DataType.BOOL, clause));
    }

    /** The rows that pass a condition with RANDOM. They gain a column. */
    private static Plan sampled(Plan input, @Nullable Term condition, TermBinder binder) {
        if (condition == null) {
            return input;
        }
        if (Windows.occurIn(condition)) {
            throw condition
                    .at()
                    .error(ErrorCode.INVALID_STATEMENT, "a window cannot stand in WHERE; QUALIFY filters by one");
        }
        Windows seeds = new Windows(input);
        Term lifted = seeds.lift(Randoms.seeded(condition), binder);
        return filtered(seeds.plan(), lifted, binder, "WHERE");
    }

    /** Has an expression read the column that follows those of {@code rows} in place of the column {@code seed}, unless that is -1. */
    private static Expr withNewSeed(int seed, Expr expr, Plan rows) {
        if (seed < 0) {
            return expr;
        }
        List<DataType> types = rows.types();
        return expr.mapColumns(column -> new Expr.ColumnRef(column == seed ? types.size() : column, types.get(column)));
    }

    private Plan withTies(Plan input, List<SortKey> order, Select select) {
        Term limit = requireNonNull(select.limit());
        if (order.isEmpty()) {
            throw limit.at().error(ErrorCode.INVALID_STATEMENT, "WITH TIES needs an ORDER BY");
        }
        Expr count = requireNonNull(count(limit.args().get(0), "FETCH FIRST"));
        Expr offset = count(select.offset(), "OFFSET");
        return Windows.upToRank(input, order, count, offset == null ? Exprs.integer(0) : offset);
    }

    private Plan limited(Plan input, @Nullable Term limit, @Nullable Term offset, String clause) {
        return limit == null && offset == null
                ? input
                : new Plan.Limit(input, count(limit, clause), count(offset, "OFFSET"));
    }

    private @Nullable Expr count(@Nullable Term term, String clause) {
        if (term == null) {
            return null;
        }
        TermBinder binder = new TermBinder(analysis, Scope.EMPTY, false, new Subqueries(null, this::subquery));
        // As in DuckDB, a computed count is rounded.
        boolean rounds = !(term instanceof Term.Literal || term instanceof Term.Parameter)
                && binder.bind(term).type() == DataType.FLOAT;
        Expr count = binder.bind(rounds ? new Term.Cast(term.at(), term, "int") : term, DataType.INT, clause);
        if (Unnester.needsJoin(count)) {
            throw term.at().error(ErrorCode.UNSUPPORTED, clause + " takes only a subquery that stands for one value");
        }
        if (count instanceof Expr.Literal literal && literal.value() instanceof Long value && value < 0) {
            throw term.at().error(ErrorCode.INVALID_STATEMENT, clause + " cannot be negative");
        }
        return count;
    }

    /** Each output once, with the column that it becomes. */
    private static Map<Expr, Expr> distinctKeys(List<Expr> outputs, ResolvedSelect resolved) {
        Map<Expr, Expr> keys = new LinkedHashMap<>();
        for (int index = 0; index < outputs.size(); index++) {
            Expr output = outputs.get(index);
            if (output.type().isArray()) {
                SelectList.Output written = resolved.outputs().get(index);
                throw written.term()
                        .at()
                        .error(
                                ErrorCode.TYPE_MISMATCH,
                                written.name() + " is " + output.type()
                                        + ", and SELECT DISTINCT cannot compare arrays");
            }
            keys.putIfAbsent(output, new Expr.ColumnRef(keys.size(), output.type()));
        }
        return keys;
    }

    private static Expr overKeys(Expr expr, Map<Expr, Expr> keys, Position at) {
        Expr key = keys.get(expr);
        if (key != null) {
            return key;
        } else if (expr instanceof Expr.ColumnRef) {
            throw at.error(ErrorCode.INVALID_STATEMENT, "SELECT DISTINCT can be ordered only by what it selects");
        }
        return expr instanceof Expr.Call call
                ? new Expr.Call(
                        call.op(),
                        call.args().stream().map(arg -> overKeys(arg, keys, at)).toList(),
                        call.type())
                : expr;
    }
}
