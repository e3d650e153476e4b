package dev.runfold.engine.expr;

import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Readies an expression of a cached plan for one run. */
public final class Binder {
    /** Folding runs outside any query's budget, so it has a limit of its own. */
    private static final long MAX_FOLDED_BYTES = 64L << 20;

    private static final long MAX_FOLDED_STEPS = 1L << 27;

    private static final long MAX_KEPT_BYTES = 256;

    private final List<Expr.Literal> parameters;
    private final long now;
    private long foldedBytes;
    private long foldedSteps;
    private boolean readInputs;

    /**
     * A bound expression.
     *
     * @param keepable whether it is the same in every run, and small enough to stay with a cached plan
     */
    public record Bound(Expr expr, boolean keepable) {}

    private Binder(List<Expr.Literal> parameters, long now) {
        this.parameters = parameters;
        this.now = now;
    }

    /**
     * Replaces parameters and NOW, spreads arrays and folds constants to literals. A constant that fails raises its
     * error here, unless a row might not need it: then it stays a call, and fails when one does.
     */
    public static Expr bind(Expr expr, List<Expr.Literal> parameters, long now) {
        return bound(expr, parameters, now).expr();
    }

    /** As {@link #bind}, and also tells whether later runs can use the result. */
    public static Bound bound(Expr expr, List<Expr.Literal> parameters, long now) {
        Binder binder = new Binder(parameters, now);
        Expr bound = binder.bind(expr);
        binder.check(bound, true);
        return new Bound(bound, !binder.readInputs && binder.foldedBytes <= MAX_KEPT_BYTES);
    }

    /** The value of a bound expression that reads no column. */
    static @Nullable Object valueOf(Expr constant) {
        return constant instanceof Expr.Literal literal
                ? literal.value()
                : new Binder(List.of(), 0).evaluate(constant).value();
    }

    private record Constant(@Nullable Object value, int bytes) {}

    private Constant evaluate(Expr constant) {
        try (Account account = Account.unlimited().watchedBy(this::countSteps)) {
            ColumnVector value = Evaluator.of(constant, account).evaluate(new Batch(new ColumnVector[0], 1));
            return new Constant(Values.get(value, 0), value.dataSize());
        }
    }

    /** Nothing can cancel folding, so its time is bounded too. */
    private void countSteps(long steps) {
        foldedSteps += steps;
        if (foldedSteps > MAX_FOLDED_STEPS) {
            throw new RunfoldException(
                    ErrorCode.LIMIT_EXCEEDED,
                    "the constants of one expression take too long to match with their patterns");
        }
    }

    private Expr bind(Expr expr) {
        if (expr instanceof Expr.Parameter parameter) {
            readInputs = true;
            return Parameters.convert(parameter, parameters);
        }
        if (!(expr instanceof Expr.Call written)) {
            return expr;
        }
        Expr.Call call = Bounds.withParameters(written, parameters);
        readInputs |= !call.equals(written);
        if (call.op() == Op.NOW) {
            readInputs = true;
            return new Expr.Literal(DataType.TIMESTAMP, now);
        }
        List<Expr> args = new ArrayList<>(call.args().size());
        for (Expr arg : call.args()) {
            Expr bound = bind(arg);
            if (!args.isEmpty()
                    && takesList(call)
                    && bound instanceof Expr.Literal array
                    && array.type().isArray()) {
                spread(array, args);
            } else {
                args.add(bound);
            }
        }
        Callee op = call.op() instanceof Lambda lambda ? new Lambda(bind(lambda.body()), lambda.filters()) : call.op();
        Expr simple = Simplifier.simplify(new Expr.Call(op, List.copyOf(args), call.type()));
        return simple instanceof Expr.Call rest && rest.args().stream().allMatch(Expr.Literal.class::isInstance)
                ? fold(rest)
                : simple;
    }

    private static boolean takesList(Expr.Call call) {
        return call.op() == Op.HAS_ALL
                || call.op() == Op.MATCH
                || (call.op() == Op.IN && !call.args().get(0).type().isArray());
    }

    private static void spread(Expr.Literal array, List<Expr> args) {
        DataType type = array.type().element();
        if (array.value() instanceof List<?> elements) {
            elements.forEach(element -> args.add(new Expr.Literal(type, element)));
        } else {
            args.add(new Expr.Literal(type, null));
        }
    }

    private Expr fold(Expr.Call call) {
        Constant constant;
        try {
            constant = evaluate(call);
        } catch (RunfoldException e) {
            countSteps(0);
            return call;
        }
        foldedBytes += constant.bytes();
        if (foldedBytes > MAX_FOLDED_BYTES) {
            throw new RunfoldException(
                    ErrorCode.LIMIT_EXCEEDED, "the constants of one expression come to more than 64 MiB");
        }
        return new Expr.Literal(call.type(), constant.value());
    }

    /** Raises what no data could put right. Returns whether the expression is constant. */
    private boolean check(Expr expr, boolean alwaysNeeded) {
        if (!(expr instanceof Expr.Call call)) {
            return expr instanceof Expr.Literal;
        }
        boolean branches =
                call.op() == Op.AND || call.op() == Op.OR || call.op() == Op.CASE || call.op() == Op.COALESCE;
        boolean constant = true;
        for (int i = 0; i < call.args().size(); i++) {
            constant &= check(call.args().get(i), alwaysNeeded && (i == 0 || !branches));
        }
        if (constant && alwaysNeeded) {
            evaluate(call);
        }
        Buckets.of(call);
        if (call.op() == Op.MATCH && valueOf(call.args().get(1)) instanceof String analyzer) {
            Tokenizer.named(analyzer);
        }
        return constant;
    }
}
