package dev.runfold.engine.sql.analyze;

import com.google.common.collect.Iterables;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.expr.SortKey;
import dev.runfold.engine.function.aggregate.AggregateCall;
import dev.runfold.engine.plan.logical.Plan;
import dev.runfold.engine.plan.logical.Plans;
import dev.runfold.engine.plan.logical.Unnest;
import dev.runfold.engine.sql.ast.Operator;
import dev.runfold.engine.sql.ast.Position;
import dev.runfold.engine.sql.ast.Select;
import dev.runfold.engine.sql.ast.Source;
import dev.runfold.engine.sql.ast.Term;
import dev.runfold.engine.sql.parse.Limits;
import dev.runfold.error.ErrorCode;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/** Plans PIVOT and UNPIVOT. Columns are named as in DuckDB. */
public final class Pivots {
    private Pivots() {}

    /** One combination of the listed values: the tests of a row, and what the values are called. */
    private record Cell(List<Term> tests, List<String> names) {}

    /** The query, over the binder's rows, that has an aggregate with a FILTER for each new column. */
    public static Select asQuery(Source.Pivot pivot, TermBinder binder) {
        List<Term> keys = pivot.keys();
        if (keys.isEmpty()) {
            Stream<Term> read = Stream.concat(
                    pivot.on().stream().map(Source.Pivot.On::term),
                    pivot.aggregates().stream().map(Select.Item::term));
            keys = otherColumns(read.toList(), pivot.at(), binder);
        }
        List<Select.Item> items = new ArrayList<>();
        keys.forEach(key -> items.add(new Select.Item(key, null)));
        for (Cell cell : cells(pivot, binder)) {
            Term test = cell.tests().size() == 1
                    ? cell.tests().get(0)
                    : new Term.Operation(pivot.at(), Operator.AND, cell.tests());
            for (Select.Item aggregate : pivot.aggregates()) {
                if (!Aggregates.occurIn(aggregate.term()) || Windows.occurIn(aggregate.term())) {
                    throw aggregate
                            .term()
                            .at()
                            .error(
                                    ErrorCode.INVALID_STATEMENT,
                                    "PIVOT fills its columns with an aggregate, and "
                                            + TermBinder.shown(aggregate.term()) + " is none");
                }
                String suffix = aggregate.alias() != null
                        ? "_" + aggregate.alias()
                        : pivot.aggregates().size() > 1 ? "_" + SelectList.textOf(aggregate.term()) : "";
                Term counted = binder.analysis().repeat(aggregate.term());
                items.add(new Select.Item(filtered(counted, test, binder), String.join("_", cell.names()) + suffix));
                Limits.checkColumns(items.size(), pivot.at());
            }
        }
        return Select.of(pivot.at(), false, items, null, null, keys, null);
    }

    private static List<Cell> cells(Source.Pivot pivot, TermBinder binder) {
        List<Cell> cells = List.of(new Cell(List.of(), List.of()));
        Limits.checkNesting(pivot.on().size(), pivot.at());
        for (Source.Pivot.On on : pivot.on()) {
            List<Select.Item> values = on.values().isEmpty() ? valuesOf(on.term(), binder) : on.values();
            List<Cell> finer = new ArrayList<>();
            for (Cell cell : cells) {
                for (Select.Item listed : values) {
                    Term value = listed.term() instanceof Term.Name word
                            ? new Term.Literal(word.at(), word.text())
                            : listed.term();
                    Term test = value instanceof Term.Literal literal && literal.value() == null
                            ? Term.Operation.of(value.at(), Operator.IS_NULL, on.term())
                            : Term.Operation.of(value.at(), Operator.EQ, on.term(), value);
                    finer.add(new Cell(
                            with(cell.tests(), test),
                            with(cell.names(), Objects.requireNonNullElse(listed.alias(), nameOf(value)))));
                    Limits.checkColumns(finer.size(), value.at());
                }
            }
            cells = finer;
        }
        return cells;
    }

    /** Runs a query for the values that are not null. As in DuckDB, they come in the order of their text. */
    private static List<Select.Item> valuesOf(Term term, TermBinder binder) {
        Analysis analysis = binder.analysis();
        Operand operand = binder.operand(SelectNames.resolve(term, binder));
        Expr value = binder.settle(operand, DataType.STRING);
        if (value.type().isArray()) {
            throw term.at().error(ErrorCode.TYPE_MISMATCH, "PIVOT cannot compare arrays; UNNEST gives their elements");
        }
        Correlation outer = binder.subqueries().correlation();
        PlanReader reader = analysis.reader();
        if (reader == null
                || !analysis.parameterTypes().isEmpty()
                || (outer != null && !outer.names().isEmpty())) {
            throw term.at()
                    .error(
                            ErrorCode.UNSUPPORTED,
                            "PIVOT cannot look for its values in a view, with parameters, or where it reads an outer query; write "
                                    + TermBinder.shown(term) + " IN (value, ...)");
        }
        Plan distinct = new Plan.Aggregate(
                binder.scope().plan(),
                List.of(value),
                List.of(AggregateCall.of("max", Conversions.text(operand, binder))));
        Expr text = new Expr.ColumnRef(1, DataType.STRING);
        Plan present = new Plan.Filter(distinct, Exprs.test(Op.NOT, Exprs.test(Op.IS_NULL, text)));
        Plan sorted = new Plan.Sort(present, List.of(new SortKey(text, false, false)));
        Plan texts = new Plan.Project(Plans.limited(sorted, Limits.RESULT_COLUMNS + 1), List.of(text));
        List<List<Expr.Literal>> rows = reader.rows(Unnester.apply(texts, analysis, term.at()));
        Limits.checkColumns(rows.size(), term.at());
        return rows.stream()
                .map(row ->
                        new Select.Item(new Term.Literal(term.at(), row.get(0).value()), null))
                .toList();
    }

    private static String nameOf(Term value) {
        Term plain = value instanceof Term.Cast cast ? cast.value() : value;
        return plain instanceof Term.Literal literal && literal.value() != null
                ? literal.value().toString()
                : SelectList.textOf(value);
    }

    private static Term filtered(Term term, Term test, TermBinder binder) {
        if (!(term instanceof Term.Call call && Aggregates.isCall(call))) {
            return term.mapArgs(arg -> filtered(arg, test, binder));
        }
        binder.analysis().repeat(test);
        Term both = call.filter() == null ? test : Term.Operation.of(call.at(), Operator.AND, test, call.filter());
        return new Term.Call(call.at(), call.function(), call.args(), call.distinct(), call.order(), both);
    }

    /** Repeats each row for the number of each column, by which it then picks the name and the value. */
    public static Relation unpivot(Source.Unpivot unpivot, TermBinder binder) {
        Scope scope = binder.scope();
        List<Select.Item> columns = new ArrayList<>();
        for (Select.Item item : unpivot.columns()) {
            Stars.expand(item, binder)
                    .forEach(column ->
                            columns.add(new Select.Item(SelectNames.resolve(column.term(), binder), column.alias())));
            Limits.checkColumns(columns.size(), unpivot.at());
        }
        if (columns.isEmpty()) {
            throw unpivot.at().error(ErrorCode.INVALID_STATEMENT, "UNPIVOT needs a column");
        }
        List<Term> terms = columns.stream().map(Select.Item::term).toList();
        List<Expr> values = binder.unify(binder.operands(terms), DataType.STRING, "UNPIVOT");
        List<Expr> names = columns.stream()
                .map(column -> Exprs.string(labelOf(column, scope)))
                .toList();
        Plan rows = new Unnest(
                scope.plan(),
                Unnest.Generator.RANGE,
                List.of(Exprs.integer(0), Exprs.integer(columns.size()), Exprs.integer(1), Exprs.integer(0)),
                false);
        Expr number = new Expr.ColumnRef(scope.plan().types().size(), DataType.INT);
        List<SelectList.Output> kept = new ArrayList<>();
        List<Expr> outputs = new ArrayList<>();
        for (Term other : otherColumns(terms, unpivot.at(), binder)) {
            kept.add(new SelectList.Output(
                    other, scope.entry(scope.indexOf(other)).name(), false));
            outputs.add(binder.bind(other));
        }
        kept.add(new SelectList.Output(terms.get(0), unpivot.name(), true));
        outputs.add(pick(number, names));
        kept.add(new SelectList.Output(terms.get(0), unpivot.value(), true));
        outputs.add(pick(number, values));
        Plan plan = new Plan.Project(rows, outputs);
        Expr isNull = Exprs.test(Op.IS_NULL, Objects.requireNonNull(Iterables.getLast(Plan.columnsOf(plan.types()))));
        return new Relation(
                unpivot.keepsNulls() ? plan : new Plan.Filter(plan, Exprs.test(Op.NOT, isNull)),
                SelectList.withUniqueNames(kept).stream()
                        .map(SelectList.Output::name)
                        .toList(),
                scope.depth(),
                scope.timeName(unpivot.at()).text());
    }

    /** Without an alias, an expression goes by the one column that it reads. */
    private static String labelOf(Select.Item column, Scope scope) {
        Set<Integer> read = new HashSet<>();
        collect(column.term(), scope, read);
        if (column.alias() == null && read.size() != 1) {
            throw column.term()
                    .at()
                    .error(
                            ErrorCode.INVALID_STATEMENT,
                            "UNPIVOT takes single columns, and any other expression needs an alias");
        }
        return column.alias() != null
                ? column.alias()
                : scope.entry(Objects.requireNonNull(Iterables.getOnlyElement(read)))
                        .name();
    }

    private static Expr pick(Expr number, List<Expr> choices) {
        List<Expr> args = new ArrayList<>();
        for (int nth = 0; nth < choices.size() - 1; nth++) {
            args.add(Exprs.test(Op.EQ, number, Exprs.integer(nth)));
            args.add(choices.get(nth));
        }
        Expr last = Objects.requireNonNull(Iterables.getLast(choices));
        return args.isEmpty() ? last : new Expr.Call(Op.CASE, with(args, last), last.type());
    }

    /** The columns of {@code *} that none of the terms reads. */
    private static List<Term> otherColumns(List<Term> terms, Position at, TermBinder binder) {
        Scope scope = binder.scope();
        Set<Integer> read = new HashSet<>();
        terms.forEach(term -> collect(SelectNames.resolve(term, binder), scope, read));
        return scope.visible().stream()
                .filter(index -> !read.contains(index))
                .<Term>map(index -> scope.nameOf(index, at))
                .toList();
    }

    private static void collect(Term term, Scope scope, Set<Integer> read) {
        if (scope.indexOf(term) >= 0) {
            read.add(scope.indexOf(term));
        }
        term.mapParts(part -> {
            collect(part, scope, read);
            return part;
        });
    }

    private static <T> List<T> with(List<T> list, T last) {
        return Stream.concat(list.stream(), Stream.of(last)).toList();
    }
}
