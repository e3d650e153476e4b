package dev.runfold.engine.sql.analyze;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.function.scalar.ListFunctions;
import dev.runfold.engine.function.scalar.StructFunctions;
import dev.runfold.engine.plan.logical.Plan;
import dev.runfold.engine.plan.logical.Unnest;
import dev.runfold.engine.sql.ast.Position;
import dev.runfold.engine.sql.ast.Source;
import dev.runfold.engine.sql.ast.Term;
import dev.runfold.engine.sql.parse.Limits;
import dev.runfold.error.ErrorCode;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.IntStream;

/** Binds VALUES and the functions that give rows, in FROM and in a select list. */
public final class TableFunctions {
    private TableFunctions() {}

    public static Relation values(Source.ValueRows values, TermBinder binder) {
        int width = values.rows().get(0).size();
        Limits.checkColumns(width, values.rows().get(0).get(0).at());
        List<List<Expr>> rows = new ArrayList<>();
        for (List<Term> row : values.rows()) {
            if (row.size() != width) {
                throw row.get(0)
                        .at()
                        .error(
                                ErrorCode.INVALID_STATEMENT,
                                "expected " + width + " values, as in the first row, found " + row.size());
            }
            rows.add(new ArrayList<>(width));
        }
        for (int column = 0; column < width; column++) {
            int place = column;
            List<Expr> bound = binder.unify(
                    binder.operands(Lists.transform(values.rows(), row -> row.get(place))),
                    DataType.STRING,
                    "a column of VALUES");
            for (int row = 0; row < rows.size(); row++) {
                rows.get(row).add(bound.get(row));
            }
        }
        return new Relation(
                new Plan.Rows(rows.get(0).stream().map(Expr::type).toList(), rows),
                IntStream.range(0, width).mapToObj(column -> "col" + column).toList());
    }

    /** A call of an {@link Unnest.Generator}. */
    public static Expr.Call bind(Term.Call call, TermBinder binder) {
        Unnest.Generator generator = Unnest.Generator.valueOf(call.function().toUpperCase(Locale.ROOT));
        List<Term> args = call.args();
        int most = generator == Unnest.Generator.UNNEST ? 1 : 3;
        if (args.isEmpty()
                || args.size() > most
                || call.distinct()
                || !call.order().isEmpty()) {
            throw call.at()
                    .error(
                            ErrorCode.INVALID_STATEMENT,
                            generator + (most == 1 ? " takes one array" : " takes ([start, ]stop[, step])"));
        }
        if (generator != Unnest.Generator.UNNEST) {
            List<Expr> series = series(call, binder);
            return new Expr.Call(generator, series, generator.type(series));
        } else if (args.get(0) instanceof Term.Call inner
                && isCall(inner)
                && !inner.function().equals(call.function())) {
            return bind(inner, binder);
        }
        Expr array = binder.settle(binder.operand(args.get(0)), DataType.STRING_ARRAY);
        if (!array.type().isArray()) {
            throw call.at()
                    .error(
                            ErrorCode.TYPE_MISMATCH,
                            "UNNEST needs an array, but " + TermBinder.shown(args.get(0)) + " is " + array.type()
                                    + (array.type().isStruct()
                                            ? "; s.* gives the fields of a subquery's column s"
                                            : ""));
        }
        return new Expr.Call(generator, List.of(array), generator.type(List.of(array)));
    }

    static boolean isCall(Term.Call call) {
        return Source.TableFunction.NAMES.contains(call.function());
    }

    /** Only UNNEST gives rows in an expression. The others give an array there. */
    static Expr inExpression(Term.Call call, TermBinder binder) {
        Expr.Call rows = bind(call, binder);
        if (call.function().equals("unnest")) {
            return rows;
        } else if (rows.type() != DataType.INT) {
            throw call.at()
                    .error(
                            ErrorCode.INVALID_STATEMENT,
                            call.function() + " of times gives rows, so it stands in FROM or inside UNNEST");
        }
        List<Expr> args = rows.args();
        return ListFunctions.RANGE.call(
                args.get(0),
                args.get(1),
                args.get(2),
                new Expr.Literal(DataType.BOOL, rows.op() == Unnest.Generator.GENERATE_SERIES));
    }

    /** The input, with the values of the UNNEST in the outputs, if they have one, as a last column. Several go side by side, as a row. */
    public static Plan expand(Plan input, List<Expr> outputs, Position at) {
        Set<Expr.Call> calls = new LinkedHashSet<>();
        outputs.stream()
                .filter(output -> output.calls(Unnest.Generator.class))
                .forEach(output -> output.mapCalls(call -> {
                    if (call.op() instanceof Unnest.Generator) {
                        calls.add(call);
                    }
                    return call;
                }));
        if (calls.size() > 1) {
            if (!calls.stream()
                    .allMatch(call -> call.op() == Unnest.Generator.UNNEST
                            && !call.args().get(0).calls(Unnest.Generator.class))) {
                throw at.error(
                        ErrorCode.INVALID_STATEMENT,
                        "a select list takes one UNNEST of a series or of another UNNEST; put the others in FROM");
            }
            return new Unnest(
                    input,
                    Unnest.Generator.UNNEST,
                    List.of(ListFunctions.ZIP.call(
                            calls.stream().map(TableFunctions::orEmpty).toList())),
                    false);
        }
        Expr.Call call = Iterables.getFirst(calls, null);
        return call == null ? input : new Unnest(input, (Unnest.Generator) call.op(), call.args(), false);
    }

    /** An output or sort key over the rows that {@link #expand} gave. */
    public static Expr over(Plan expanded, Expr expr) {
        if (!(expanded instanceof Unnest unnest)) {
            return expr;
        }
        int last = unnest.input().types().size();
        Expr value = new Expr.ColumnRef(last, unnest.types().get(last));
        List<Expr> zipped =
                unnest.args().get(0) instanceof Expr.Call zip && zip.op().equals(ListFunctions.ZIP)
                        ? zip.args()
                        : List.of();
        return expr.mapCalls(call -> call.op() != unnest.generator()
                ? call
                : call.args().equals(unnest.args())
                        ? value
                        : zipped.contains(orEmpty(call))
                                ? StructFunctions.field(value, zipped.indexOf(orEmpty(call)))
                                : call);
    }

    private static Expr orEmpty(Expr.Call unnest) {
        Expr array = unnest.args().get(0);
        return Exprs.call(Op.COALESCE, array.type(), array, new Expr.Literal(array.type(), List.of()));
    }

    private static List<Expr> series(Term.Call call, TermBinder binder) {
        List<Term> args = call.args();
        String place = "an argument of " + call.function();
        List<Operand> bounds = binder.operands(args.subList(0, Math.min(2, args.size())));
        boolean ofTimes = bounds.stream().anyMatch(bound -> bound.type() == DataType.TIMESTAMP)
                || (args.size() == 3 && Intervals.isInterval(args.get(2)));
        if (!ofTimes) {
            return List.of(
                    args.size() == 1 ? Exprs.integer(0) : binder.convert(bounds.get(0), DataType.INT, place),
                    binder.convert(bounds.get(bounds.size() - 1), DataType.INT, place),
                    args.size() < 3 ? Exprs.integer(1) : binder.bind(args.get(2), DataType.INT, place),
                    Exprs.integer(0));
        } else if (args.size() < 3) {
            throw call.at()
                    .error(
                            ErrorCode.INVALID_STATEMENT,
                            call.function() + " of times needs a start, a stop and a step, such as INTERVAL '1h'");
        }
        Intervals.Parts step = Intervals.parts(args.get(2), binder);
        return List.of(
                binder.convert(bounds.get(0), DataType.TIMESTAMP, place),
                binder.convert(bounds.get(1), DataType.TIMESTAMP, place),
                step.rest() == null ? Exprs.integer(0) : Intervals.nanoseconds(step.rest()),
                step.months());
    }
}
