package dev.runfold.engine.sql;

import dev.runfold.engine.catalog.Lookup;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.plan.logical.Plan;
import dev.runfold.engine.plan.logical.Unnest;
import dev.runfold.engine.sql.analyze.Analysis;
import dev.runfold.engine.sql.analyze.Correlation;
import dev.runfold.engine.sql.analyze.Joins;
import dev.runfold.engine.sql.analyze.Pivots;
import dev.runfold.engine.sql.analyze.Relation;
import dev.runfold.engine.sql.analyze.Scope;
import dev.runfold.engine.sql.analyze.SelectNames;
import dev.runfold.engine.sql.analyze.SetOperations;
import dev.runfold.engine.sql.analyze.Subqueries;
import dev.runfold.engine.sql.analyze.Summaries;
import dev.runfold.engine.sql.analyze.TableFunctions;
import dev.runfold.engine.sql.analyze.TermBinder;
import dev.runfold.engine.sql.ast.Position;
import dev.runfold.engine.sql.ast.Select;
import dev.runfold.engine.sql.ast.Source;
import dev.runfold.engine.sql.ast.Term;
import dev.runfold.engine.sql.parse.Limits;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Plans the FROM clause of one query. */
final class FromPlanner {
    private final Analysis analysis;
    private final int level;
    private final Subqueries subqueries;
    private final SelectPlanner query;

    /** {@code query} is the one that has the clause. */
    FromPlanner(Analysis analysis, int level, Subqueries subqueries, SelectPlanner query) {
        this.analysis = analysis;
        this.level = level;
        this.subqueries = subqueries;
        this.query = query;
    }

    Scope open(@Nullable Source source) {
        if (source instanceof Source.InGroups groups) {
            return Sources.inGroups(groups, analysis);
        } else if (source instanceof Source.Nested nested) {
            return called(nested.alias(), nested(nested.query()));
        } else if (source instanceof Source.Pivot pivot) {
            Scope rows = open(pivot.source());
            return called(pivot.alias(), query.clauses(Pivots.asQuery(pivot, binder(rows)), rows, List.of()));
        } else if (source instanceof Source.Unpivot unpivot) {
            return called(unpivot.alias(), Pivots.unpivot(unpivot, binder(open(unpivot.source()))));
        } else if (source instanceof Source.Summary summary) {
            TermBinder rows = binder(called(null, nested(summary.query())));
            Position at = summary.query().at();
            if (!summary.statistics()) {
                return called(summary.alias(), Summaries.described(rows, at));
            }
            Relation structs = query.clauses(Summaries.asStructs(rows, at), rows.scope(), List.of());
            return called(summary.alias(), query.clauses(Summaries.asColumns(at), called(null, structs), List.of()));
        } else if (source instanceof Source.ByName byName) {
            return byName(byName);
        } else if (source instanceof Source.Joined join) {
            return join(join);
        } else if (source instanceof Source.Renamed renamed) {
            return open(renamed.source()).renamed(renamed.columns());
        } else if (source instanceof Source.TableFunction function) {
            return rowsOf(function, call(function, Scope.EMPTY));
        } else if (source instanceof Source.ValueRows values) {
            return Scope.of(TableFunctions.values(values, new TermBinder(analysis, Scope.EMPTY, false)), List.of());
        } else if (source instanceof Source.SetOperation operation) {
            return Scope.of(
                    SetOperations.plan(
                            operation,
                            operation.operands().stream().map(this::nested).toList()),
                    List.of());
        }
        return Scope.EMPTY;
    }

    private Scope byName(Source.ByName source) {
        String name = source.name().text();
        Relation rows = source.name().parts().size() == 1 ? named(source.name()) : null;
        if (rows == null) {
            return Sources.byName(source, analysis, level);
        }
        Sources.requireNoStages(source);
        return Scope.of(rows, List.of(Objects.requireNonNullElse(source.alias(), name)));
    }

    /** A query of WITH comes before a measure, unless only the measure has the exact name. */
    private @Nullable Relation named(Term.Name name) {
        Relation exact = query.named(name, true);
        Relation alike = exact != null ? null : query.named(name, false);
        if (alike == null) {
            return exact;
        }
        MeasureName measure = analysis.measureName(name);
        return measure.name().equals(name.text()) && Lookup.exists(analysis.catalog(), measure) ? null : alike;
    }

    private Relation nested(Select select) {
        return query.subquery(select, subqueries.correlation());
    }

    private static Scope called(@Nullable String alias, Relation rows) {
        return Scope.of(rows, alias == null ? List.of() : List.of(alias));
    }

    /** The rows of a join's right side, with the names of columns that its alias gives. */
    private static Scope renamed(Source.Joined join, Scope rows) {
        return join.right() instanceof Source.Renamed renamed ? rows.renamed(renamed.columns()) : rows;
    }

    private Scope join(Source.Joined join) {
        Scope left = open(join.left());
        Limits.checkNesting(left.depth(), join.at());
        Source right = join.right() instanceof Source.Renamed renamed ? renamed.source() : join.right();
        // Without LATERAL, a subquery sees the left side only if there is no outer query to take names from.
        if (right instanceof Source.Nested nested && (nested.lateral() || subqueries.correlation() == null)) {
            Correlation before = new Correlation(binder(left), true);
            Scope rows = renamed(join, called(nested.alias(), query.subquery(nested.query(), before)));
            return Joins.lateral(join, left, before, rows, this::binder);
        }
        if (!(right instanceof Source.TableFunction function)) {
            return Joins.plan(join, left, open(join.right()), this::binder);
        }
        Expr.Call call = call(function, left);
        Scope rows = renamed(join, rowsOf(function, call));
        return call.columns().isEmpty()
                ? Joins.plan(join, left, rows, this::binder)
                : Joins.lateral(join, left, call, rows, this::binder);
    }

    /** As in PostgreSQL, the alias names the column too. As in DuckDB, so does the function. */
    private static Scope rowsOf(Source.TableFunction function, Expr.Call call) {
        String name =
                Objects.requireNonNullElse(function.alias(), function.call().function());
        Plan rows = new Unnest(Scope.EMPTY.plan(), (Unnest.Generator) call.op(), call.args(), false);
        return Scope.of(new Relation(rows, List.of(name)), List.of(name))
                .withColumnAlias(function.call().function());
    }

    private Expr.Call call(Source.TableFunction function, Scope before) {
        TermBinder binder = binder(before);
        return TableFunctions.bind((Term.Call) SelectNames.resolve(function.call(), binder), binder);
    }

    private TermBinder binder(Scope scope) {
        return new TermBinder(analysis, scope, false, subqueries);
    }
}
