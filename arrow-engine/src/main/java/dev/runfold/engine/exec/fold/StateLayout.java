package dev.runfold.engine.exec.fold;

import dev.runfold.engine.exec.fold.StateSpec.Kind;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.ExprText;
import dev.runfold.engine.plan.AggregateCall;
import dev.runfold.engine.plan.AggregateCall.Function;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;

/** The states that some aggregates need, shared where they can be, and where each aggregate finds its answer. */
public record StateLayout(List<StateSpec> states, List<Answer> answers) {
    /** Stands for the group's row count, which is always kept. */
    static final int ROW_COUNT = -1;

    /** An aggregate's state, and which of that state's inputs it is over. It prints as the aggregate's text. */
    public record Answer(AggregateCall call, int state, int input, Supplier<List<String>> columnNames) {
        @Override
        public String toString() {
            String argument = state == ROW_COUNT ? "*" : ExprText.of(call.argument(), columnNames.get());
            return call.function() == Function.COUNT_DISTINCT
                    ? "count(DISTINCT " + argument + ")"
                    : call.function().name().toLowerCase(Locale.ROOT) + "(" + argument + ")";
        }
    }

    public List<String> texts() {
        return answers.stream().map(Answer::toString).toList();
    }

    public static StateLayout of(List<AggregateCall> calls, Supplier<List<String>> columnNames) {
        Map<Object, List<AggregateCall>> byState = new LinkedHashMap<>();
        for (AggregateCall call : calls) {
            if (!countsRows(call)) {
                byState.computeIfAbsent(stateKey(call), key -> new ArrayList<>())
                        .add(call);
            }
        }
        List<Object> keys = List.copyOf(byState.keySet());
        List<StateSpec> states =
                byState.values().stream().map(StateLayout::stateFor).toList();
        List<Answer> answers = new ArrayList<>();
        for (AggregateCall call : calls) {
            int state = countsRows(call) ? ROW_COUNT : keys.indexOf(stateKey(call));
            int input = state == ROW_COUNT ? 0 : states.get(state).inputs().indexOf(call.argument());
            answers.add(new Answer(call, state, input, columnNames));
        }
        return new StateLayout(states, answers);
    }

    private static boolean countsRows(AggregateCall call) {
        return call.function() == Function.COUNT
                && call.argument() instanceof Expr.Literal literal
                && literal.value() != null;
    }

    private static Object stateKey(AggregateCall call) {
        Kind kind = kind(call);
        return kind == Kind.FIRST_ROW ? call.order() : List.of(kind, call.argument(), call.order());
    }

    private static Kind kind(AggregateCall call) {
        return switch (call.function()) {
            case COUNT, SUM, AVG, MIN, MAX -> Kind.STATISTICS;
            case COUNT_DISTINCT -> Kind.DISTINCT;
            case FIRST -> Kind.FIRST;
            case FIRST_ROW -> Kind.FIRST_ROW;
        };
    }

    private static StateSpec stateFor(List<AggregateCall> calls) {
        List<Function> functions = calls.stream().map(AggregateCall::function).toList();
        return new StateSpec(
                kind(calls.get(0)),
                calls.stream().map(AggregateCall::argument).distinct().toList(),
                calls.get(0).order(),
                functions.contains(Function.SUM) || functions.contains(Function.AVG),
                functions.contains(Function.MIN),
                functions.contains(Function.MAX));
    }
}
