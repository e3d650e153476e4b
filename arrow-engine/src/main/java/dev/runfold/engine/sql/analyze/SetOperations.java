package dev.runfold.engine.sql.analyze;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.function.aggregate.AggregateCall;
import dev.runfold.engine.plan.logical.Plan;
import dev.runfold.engine.plan.logical.Plans;
import dev.runfold.engine.plan.logical.Union;
import dev.runfold.engine.plan.logical.Unnest;
import dev.runfold.engine.sql.ast.Position;
import dev.runfold.engine.sql.ast.Source;
import dev.runfold.engine.sql.ast.Source.SetOperator;
import dev.runfold.engine.sql.ast.Term;
import dev.runfold.engine.sql.parse.Limits;
import dev.runfold.error.ErrorCode;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Plans UNION, INTERSECT and EXCEPT. All but UNION ALL group the rows of both sides, so null equals null. */
public final class SetOperations {
    private SetOperations() {}

    /** {@code written} are the operation's operands, planned. */
    public static Relation plan(Source.SetOperation operation, List<Relation> written) {
        List<Relation> operands = operation.byName()
                ? aligned(written, operation.operands().get(0).at())
                : written;
        Relation first = operands.get(0);
        List<DataType> types = commonTypes(operation, operands);
        List<SetOperator> operators = operation.operators();
        Position at = operation.operands().get(0).at();
        long grouping = operators.stream()
                .filter(operator -> operator != SetOperator.UNION_ALL)
                .count();
        if (grouping > 0 && types.stream().anyMatch(DataType::isArray)) {
            throw at.error(
                    ErrorCode.TYPE_MISMATCH,
                    "only UNION ALL takes arrays, since the other set operations compare rows");
        }
        // INTERSECT binds more tightly than the others, which go from left to right.
        List<Plan> terms = new ArrayList<>(List.of(converted(first.plan(), types)));
        List<SetOperator> between = new ArrayList<>();
        int depth = operands.stream().mapToInt(Relation::depth).max().orElseThrow();
        for (int nth = 0; nth < operators.size(); nth++) {
            Plan next = converted(operands.get(nth + 1).plan(), types);
            SetOperator operator = operators.get(nth);
            boolean extendsUnion = nth > 0 && operators.get(nth - 1) == operator && isUnion(operator);
            Limits.checkNesting(extendsUnion ? depth : ++depth, at);
            if (operator == SetOperator.INTERSECT || operator == SetOperator.INTERSECT_ALL) {
                next = counted(operator, terms.remove(terms.size() - 1), next);
            } else {
                between.add(operator);
            }
            terms.add(next);
        }
        Plan all = terms.get(0);
        for (int from = 0, to; from < between.size(); from = to) {
            SetOperator operator = between.get(from);
            to = from + 1;
            while (isUnion(operator) && to < between.size() && between.get(to) == operator) {
                to++;
            }
            List<Plan> inputs = Stream.concat(Stream.of(all), terms.subList(from + 1, to + 1).stream())
                    .toList();
            all = switch (operator) {
                case UNION_ALL -> new Union(inputs);
                case UNION -> new Plan.Aggregate(new Union(inputs), Plan.columnsOf(types), List.of());
                default -> counted(operator, all, terms.get(to));
            };
        }
        return new Relation(all, first.names(), depth, first.time());
    }

    /** Gives each operand the columns of all, null where it lacks one. As in DuckDB, names may differ in case. */
    private static List<Relation> aligned(List<Relation> operands, Position at) {
        List<String> names = new ArrayList<>();
        List<Map<Integer, Integer>> places = new ArrayList<>();
        for (Relation operand : operands) {
            Map<Integer, Integer> own = new HashMap<>();
            Set<String> unmatched = new HashSet<>(names);
            operand.names().forEach(unmatched::remove);
            for (String name : operand.names()) {
                String spelled = names.contains(name)
                        ? name
                        : Term.Name.inAnyCase(at, name).among(unmatched);
                if (spelled == null) {
                    names.add(name);
                    Limits.checkColumns(names.size(), at);
                }
                unmatched.remove(spelled);
                own.put(names.indexOf(spelled == null ? name : spelled), own.size());
            }
            places.add(own);
        }
        List<Relation> aligned = new ArrayList<>();
        for (Relation operand : operands) {
            Map<Integer, Integer> own = places.get(aligned.size());
            Plan.Project selected = (Plan.Project) operand.plan();
            List<Expr> outputs = IntStream.range(0, names.size())
                    .mapToObj(own::get)
                    .map(place -> place == null
                            ? new Expr.Literal(DataType.STRING, null)
                            : selected.outputs().get(place))
                    .toList();
            aligned.add(
                    new Relation(new Plan.Project(selected.input(), outputs), names, operand.depth(), operand.time()));
        }
        return aligned;
    }

    static boolean isUnion(SetOperator operator) {
        return operator == SetOperator.UNION || operator == SetOperator.UNION_ALL;
    }

    /** Counts each row on both sides, and gives it as often as the operator says. */
    private static Plan counted(SetOperator operator, Plan left, Plan right) {
        List<Expr> columns = Plan.columnsOf(left.types());
        Expr one = Exprs.integer(1);
        Expr none = Exprs.integer(0);
        Expr inLeft = new Expr.ColumnRef(columns.size(), DataType.INT);
        Expr inRight = inLeft.shift(1);
        Plan counts = new Plan.Aggregate(
                new Union(List.of(Plans.extended(left, List.of(one, none)), Plans.extended(right, List.of(none, one)))),
                columns,
                List.of(AggregateCall.of("sum", inLeft), AggregateCall.of("sum", inRight)));
        Expr least = Exprs.call(Op.LEAST, DataType.INT, inLeft, inRight);
        Plan kept = switch (operator) {
            case INTERSECT -> new Plan.Filter(counts, Exprs.test(Op.GT, least, Exprs.integer(0)));
            case EXCEPT -> new Plan.Filter(counts, Exprs.test(Op.EQ, inRight, Exprs.integer(0)));
            default -> {
                Expr times = operator == SetOperator.INTERSECT_ALL
                        ? least
                        : Exprs.call(Op.SUBTRACT, DataType.INT, inLeft, inRight);
                yield new Unnest(
                        counts, Unnest.Generator.GENERATE_SERIES, List.of(one, times, one, Exprs.integer(0)), false);
            }
        };
        return new Plan.Project(kept, columns);
    }

    private static List<DataType> commonTypes(Source.SetOperation operation, List<Relation> operands) {
        List<String> names = operands.get(0).names();
        @Nullable DataType[] common = new DataType[names.size()];
        for (int nth = 0; nth < operands.size(); nth++) {
            Plan plan = operands.get(nth).plan();
            List<DataType> types = plan.types();
            Position at = operation.operands().get(nth).at();
            if (types.size() != names.size()) {
                throw at.error(
                        ErrorCode.INVALID_STATEMENT,
                        "this query has " + types.size() + " columns, and the first of the set operation has "
                                + names.size());
            }
            for (int column = 0; column < types.size(); column++) {
                DataType type = types.get(column);
                DataType known = common[column];
                if (flexible(plan, column) != null) {
                    continue;
                } else if (known != null && known != type && !(known.isNumeric() && type.isNumeric())) {
                    throw at.error(
                            ErrorCode.TYPE_MISMATCH,
                            "column " + (column + 1) + ", " + names.get(column) + ", is " + type + " here and " + known
                                    + " in an earlier query of the set operation; CAST converts it");
                }
                common[column] = known == null || known == type ? type : DataType.FLOAT;
            }
        }
        // As in DuckDB, a number beside a text becomes text.
        for (Relation operand : operands) {
            for (int column = 0; column < common.length; column++) {
                Expr.Literal literal = flexible(operand.plan(), column);
                if (literal != null
                        && literal.value() != null
                        && common[column] != DataType.TIMESTAMP
                        && common[column] != DataType.INTERVAL) {
                    common[column] = DataType.STRING;
                }
            }
        }
        return Arrays.stream(common)
                .map(type -> Objects.requireNonNullElse(type, DataType.STRING))
                .toList();
    }

    /** The NULL or the string literal that a query selects as a column, which has no type of its own; else null. */
    static Expr.@Nullable Literal flexible(Plan plan, int column) {
        return plan instanceof Plan.Project project
                        && project.outputs().get(column) instanceof Expr.Literal literal
                        && literal.type() == DataType.STRING
                ? literal
                : null;
    }

    static Plan converted(Plan plan, List<DataType> types) {
        List<Expr> columns = Plan.columnsOf(plan.types());
        return plan.types().equals(types)
                ? plan
                : new Plan.Project(
                        plan,
                        IntStream.range(0, types.size())
                                .mapToObj(column -> {
                                    Expr.Literal literal = flexible(plan, column);
                                    return literal != null && literal.value() == null
                                            ? new Expr.Literal(types.get(column), null)
                                            : Exprs.cast(columns.get(column), types.get(column));
                                })
                                .toList());
    }
}
