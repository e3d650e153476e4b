package dev.runfold.engine.exec.operator;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.ExprText;
import dev.runfold.engine.expr.SortKey;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/**
 * How to make an operator for a run, with what the planner knows of its output. It holds nothing of any one run.
 *
 * @param names for EXPLAIN and errors, worked out only when asked for
 * @param ascendingColumn a column without nulls that the rows ascend by, or -1
 * @param lines EXPLAIN's text for this step and those below it
 */
record Step(
        Function<Wiring, Operator> operators,
        List<DataType> types,
        Supplier<List<String>> names,
        int ascendingColumn,
        Function<QueryInputs, List<String>> lines) {
    Operator open(Wiring wiring) {
        return operators.apply(wiring);
    }

    /** A step on top of this one that passes its columns on. */
    Step then(Function<Wiring, Operator> next, int ascending, Supplier<String> line) {
        return new Step(next, types, names, ascending, under(line));
    }

    Function<QueryInputs, List<String>> under(Supplier<String> line) {
        return inputs -> {
            List<String> all = new ArrayList<>(List.of(line.get()));
            lines.apply(inputs).forEach(below -> all.add("  " + below));
            return all;
        };
    }

    static List<String> texts(List<Expr> exprs, List<String> names) {
        return exprs.stream().map(expr -> ExprText.of(expr, names)).toList();
    }

    static String orderText(List<SortKey> keys, List<String> names) {
        return keys.stream()
                .map(key -> ExprText.of(key.expr(), names)
                        + (key.descending() ? " DESC" : "")
                        + (key.nullsFirst() ? " NULLS FIRST" : ""))
                .collect(Collectors.joining(", "));
    }
}
