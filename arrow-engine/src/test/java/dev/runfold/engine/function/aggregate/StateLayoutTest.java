package dev.runfold.engine.function.aggregate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.SortKey;
import dev.runfold.memory.DataType;
import java.util.List;
import org.junit.jupiter.api.Test;

class StateLayoutTest {
    private static final Expr X = new Expr.ColumnRef(1, DataType.INT);
    private static final Expr Y = new Expr.ColumnRef(2, DataType.INT);

    @Test
    void statisticsOfOneArgumentShareAState() {
        StateLayout layout = layout(
                AggregateCall.of("avg", X),
                AggregateCall.of("sum", X),
                AggregateCall.of("count", X),
                AggregateCall.of("max", Y),
                AggregateCall.of("count distinct", X),
                AggregateCall.of("count", AggregateCall.STAR));
        assertThat(layout.answers())
                .extracting(StateLayout.Answer::state)
                .containsExactly(0, 0, 0, 1, 2, StateLayout.ROW_COUNT);
        assertThat(layout.states())
                .extracting(state -> state.partialFields().size())
                .containsExactly(3, 2, 1);
        assertThat(layout.answers())
                .map(StateLayout.Answer::toString)
                .containsExactly("avg(x)", "sum(x)", "count(x)", "max(y)", "count(DISTINCT x)", "count(*)");
    }

    @Test
    void onlyCallsThatKeepNullsShareARow() {
        StateLayout layout =
                layout(byTime("first_row", X), byTime("first_row", Y), byTime("first", X), byTime("first", Y));
        assertThat(layout.answers()).extracting(StateLayout.Answer::state).containsExactly(0, 0, 1, 2);
        assertThat(layout.answers()).extracting(StateLayout.Answer::input).containsExactly(0, 1, 0, 0);
    }

    private static AggregateCall byTime(String function, Expr argument) {
        SortKey time = new SortKey(new Expr.ColumnRef(0, DataType.TIMESTAMP), false, false);
        return new AggregateCall(AggregateFunctions.byId(function), List.of(argument), List.of(time));
    }

    private static StateLayout layout(AggregateCall... calls) {
        return StateLayout.of(List.of(calls), () -> List.of("time", "x", "y"));
    }
}
