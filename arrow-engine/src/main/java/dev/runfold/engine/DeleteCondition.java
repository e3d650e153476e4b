package dev.runfold.engine;

import com.google.common.collect.Lists;
import dev.runfold.engine.exec.operator.Execution;
import dev.runfold.engine.expr.Callee;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.plan.logical.KeyLookup;
import dev.runfold.engine.plan.logical.Plan;
import dev.runfold.engine.plan.logical.ScalarSubquery;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Runs the subqueries of a delete's condition, and puts their results in their place, so that every shard can evaluate it. */
record DeleteCondition(Function<Plan, Execution> planner) {
    /** As many as a list in a statement may have. */
    private static final int MAX_KEYS = 100_000;
    /** The limit on combinations of all key columns but one. Each is tested on every row that may match. */
    private static final int MAX_PREFIXES = 1_000;

    Expr resolve(Expr condition) {
        return !condition.calls(Callee.Planned.class)
                ? condition
                : condition.mapCalls(call -> {
                    if (call.op() instanceof KeyLookup lookup) {
                        return among(call.args(), rows(lookup.keys()));
                    } else if (call.op() instanceof ScalarSubquery) {
                        Plan oneRow = new Plan.Rows(List.of(), List.of(List.of()));
                        return rows(new Plan.Project(oneRow, List.of(call)))
                                .get(0)
                                .get(0);
                    }
                    return call;
                });
    }

    private List<List<Expr.Literal>> rows(Plan query) {
        List<List<Expr.Literal>> rows = LiteralRows.read(planner.apply(query), "the keys of a delete", MAX_KEYS);
        if (rows.size() > MAX_KEYS) {
            throw tooMany("more than 100,000 distinct values");
        }
        return rows;
    }

    /** A list for each column, which indexes and headers can use, and then a test of the combinations. */
    private static Expr among(List<Expr> columns, List<List<Expr.Literal>> keys) {
        List<Set<Expr.Literal>> values = IntStream.range(0, columns.size())
                .<Set<Expr.Literal>>mapToObj(
                        column -> new LinkedHashSet<>(Lists.transform(keys, key -> key.get(column))))
                .toList();
        List<Expr> terms = new ArrayList<>();
        int most = 0;
        for (int column = 0; column < columns.size(); column++) {
            terms.add(in(columns.get(column), values.get(column)));
            most = values.get(column).size() > values.get(most).size() ? column : most;
        }
        if (columns.size() > 1) {
            terms.add(combinations(columns, keys, most));
        }
        return Expr.allOf(terms);
    }

    /** Keys that differ only in the column {@code listed} share a test. */
    private static Expr combinations(List<Expr> columns, List<List<Expr.Literal>> keys, int listed) {
        Map<List<Expr>, Set<Expr.Literal>> byOthers = new LinkedHashMap<>();
        for (List<Expr.Literal> key : keys) {
            List<Expr> others = IntStream.range(0, columns.size())
                    .filter(column -> column != listed)
                    .mapToObj(column -> in(columns.get(column), Set.of(key.get(column))))
                    .toList();
            byOthers.computeIfAbsent(others, first -> new LinkedHashSet<>()).add(key.get(listed));
        }
        if (byOthers.size() > MAX_PREFIXES) {
            throw tooMany("several columns, with more than 1,000 combinations of all but one");
        }
        List<Expr> options = new ArrayList<>();
        byOthers.forEach((others, own) ->
                options.add(Expr.allOf(Stream.concat(others.stream(), Stream.of(in(columns.get(listed), own)))
                        .toList())));
        return anyOf(options);
    }

    private static Expr in(Expr column, Set<Expr.Literal> values) {
        List<Expr> list = new ArrayList<>(List.of(column));
        values.stream().filter(value -> value.value() != null).forEach(list::add);
        List<Expr> options = new ArrayList<>();
        if (list.size() > 1) {
            options.add(new Expr.Call(Op.IN, list, DataType.BOOL));
        }
        if (list.size() <= values.size()) {
            options.add(new Expr.Call(Op.IS_NULL, List.of(column), DataType.BOOL));
        }
        return anyOf(options);
    }

    private static Expr anyOf(List<Expr> options) {
        return options.size() > 1
                ? new Expr.Call(Op.OR, options, DataType.BOOL)
                : options.isEmpty() ? Expr.Literal.FALSE : options.get(0);
    }

    private static RunfoldException tooMany(String what) {
        return new RunfoldException(
                ErrorCode.LIMIT_EXCEEDED,
                "a subquery of this DELETE matches rows by " + what
                        + "; narrow the condition, and delete in several steps");
    }
}
