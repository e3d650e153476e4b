package dev.runfold.engine.exec.operator;

import static dev.runfold.memory.DataType.BOOL;
import static dev.runfold.memory.DataType.INT;
import static dev.runfold.memory.DataType.INTERVAL;
import static dev.runfold.memory.DataType.TIMESTAMP;
import static org.assertj.core.api.Assertions.assertThat;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.expr.Binder;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Op;
import dev.runfold.memory.DataType;
import java.math.BigInteger;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Random conditions, beside what the evaluator makes of them at each time. */
class TimeBoundsTest {
    private static final List<Op> COMPARISONS = List.of(Op.EQ, Op.NE, Op.LT, Op.LE, Op.GT, Op.GE);

    private final Random random = new Random(7);

    @Test
    void boundsHoldEveryTimeThatPassesAndExactOnesNoOther() {
        int exact = 0;
        for (int round = 0; round < 300; round++) {
            Expr condition = Binder.bind(condition(2), List.of(), 0);
            TimeBounds bounds = TimeBounds.of(condition);
            exact += bounds.exact() ? 1 : 0;
            for (long time = -12; time <= 12; time++) {
                Expr at = new Expr.Literal(TIMESTAMP, time);
                Expr other = new Expr.Literal(BOOL, random.nextBoolean());
                boolean passes = Binder.bind(
                                condition.mapColumns(column -> column == Measure.TIME ? at : other), List.of(), 0)
                        .equals(Expr.Literal.TRUE);
                if (passes || bounds.exact()) {
                    assertThat(bounds.times().contains(BigInteger.valueOf(time)))
                            .as("%s at %d", condition, time)
                            .isEqualTo(passes);
                }
            }
        }
        assertThat(exact).isBetween(150, 299);
    }

    private Expr condition(int depth) {
        Op comparison = COMPARISONS.get(random.nextInt(COMPARISONS.size()));
        return switch (random.nextInt(depth == 0 ? 6 : 12)) {
            case 0 -> call(comparison, BOOL, time(2), constant(TIMESTAMP));
            case 1 -> call(comparison, BOOL, constant(TIMESTAMP), time(2));
            case 2 ->
                call(comparison, BOOL, call(Op.SUBTRACT, INTERVAL, constant(TIMESTAMP), time(1)), constant(INTERVAL));
            case 3 ->
                call(comparison, BOOL, call(Op.SUBTRACT, INTERVAL, time(1), constant(TIMESTAMP)), constant(INTERVAL));
            case 4 -> call(Op.IN, BOOL, time(1), constant(TIMESTAMP), constant(TIMESTAMP));
            case 5 -> new Expr.ColumnRef(Measure.TIME + 1, BOOL);
            case 6, 7 -> call(Op.NOT, BOOL, condition(depth - 1));
            default -> call(random.nextBoolean() ? Op.AND : Op.OR, BOOL, condition(depth - 1), condition(depth - 1));
        };
    }

    private Expr time(int depth) {
        return switch (depth == 0 ? 0 : random.nextInt(4)) {
            case 0 -> new Expr.ColumnRef(Measure.TIME, TIMESTAMP);
            case 1 -> call(Op.ADD, TIMESTAMP, time(depth - 1), constant(INTERVAL));
            case 2 -> call(Op.SUBTRACT, TIMESTAMP, time(depth - 1), constant(INTERVAL));
            default ->
                call(
                        Op.TIME_BUCKET,
                        TIMESTAMP,
                        time(depth - 1),
                        new Expr.Literal(INT, 3L),
                        new Expr.Literal(TIMESTAMP, 1L));
        };
    }

    private Expr constant(DataType type) {
        return new Expr.Literal(type, random.nextInt(20) == 0 ? null : Long.valueOf(random.nextInt(11) - 5));
    }

    private static Expr call(Op op, DataType type, Expr... args) {
        return new Expr.Call(op, List.of(args), type);
    }
}
