package dev.runfold.engine.sql.analyze;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.function.scalar.SessionFunctions;
import dev.runfold.engine.function.window.WindowCall;
import dev.runfold.engine.function.window.WindowFrame;
import dev.runfold.engine.function.window.WindowFunctions;
import dev.runfold.engine.plan.logical.Plan;
import dev.runfold.engine.plan.logical.Window;
import dev.runfold.engine.sql.ast.Operator;
import dev.runfold.engine.sql.ast.Position;
import dev.runfold.engine.sql.ast.Term;
import dev.runfold.engine.sql.ast.WindowClause;
import dev.runfold.error.ErrorCode;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Binds RANDOM as a function of a seed that a window draws for each row, and of the call's place in the text. A plan may then copy
 * the call or move it, as it does any other, and each row still has one value.
 */
public final class Randoms {
    static final WindowCall SEED =
            new WindowCall.Positional(WindowFunctions.RANDOM_SEED, List.of(), false, WindowFrame.DEFAULT);

    private Randoms() {}

    static boolean isCall(Term term) {
        return term instanceof Term.Call call && call.function().equals("random");
    }

    public static boolean occurIn(Term term) {
        return term.contains(Randoms::isCall);
    }

    /** Gives each call the window that draws the seeds. */
    public static Term seeded(Term term) {
        if (!isCall(term) || !term.args().isEmpty()) {
            return occurIn(term) && !(term instanceof Term.Over) ? term.mapArgs(Randoms::seeded) : term;
        }
        return Term.Call.of(
                term.at(),
                "random",
                new Term.Over(
                        Term.Call.of(
                                term.at(),
                                WindowFunctions.RANDOM_SEED.signature().name()),
                        false,
                        new WindowClause(List.of(), List.of(), null)));
    }

    /** The terms of a condition that have a call, or those that have none, which can still reach the scan. Null for no term. */
    public static @Nullable Term part(@Nullable Term condition, boolean random) {
        if (condition == null || !occurIn(condition)) {
            return random ? null : condition;
        }
        List<Term> all = condition instanceof Term.Operation and && and.operator() == Operator.AND
                ? and.args()
                : List.of(condition);
        List<Term> chosen = all.stream().filter(term -> occurIn(term) == random).toList();
        return chosen.isEmpty() ? null : new Term.Operation(condition.at(), Operator.AND, chosen);
    }

    static Expr bind(Term.Call call, TermBinder binder) {
        if (call.args().size() != 1
                || !(call.args().get(0) instanceof Term.Slot seed && seed.written() instanceof Term.Over)) {
            throw call.at()
                    .error(
                            ErrorCode.INVALID_STATEMENT,
                            "RANDOM takes no arguments, and stands in the select list, WHERE or ORDER BY, outside aggregates and windows; compute it in a subquery");
        }
        List<Expr> seeds = new ArrayList<>(List.of(binder.bind(seed), Exprs.integer(order(call.at()))));
        // A call that is written before a lambda came into it by an alias, and so has one value for all elements.
        seeds.addAll(Lambdas.places(binder, lambda -> order(lambda.at()) < order(call.at())));
        return SessionFunctions.UNIFORM.call(seeds);
    }

    /** The rows, each with a new seed as a last column. */
    public static Plan withSeeds(Plan rows) {
        return new Window(rows, List.of(), List.of(), List.of(SEED));
    }

    static boolean drawsSeeds(Plan node) {
        return node instanceof Window window && window.calls().contains(SEED);
    }

    private static long order(Position at) {
        return ((long) at.line() << Integer.SIZE) + at.column();
    }
}
