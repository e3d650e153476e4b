package dev.runfold.engine.sql.analyze;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.function.scalar.SessionFunctions;
import dev.runfold.engine.sql.ast.Operator;
import dev.runfold.engine.sql.ast.Term;
import dev.runfold.engine.sql.ast.WindowClause;
import dev.runfold.error.ErrorCode;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Binds RANDOM as a function of the row's number, the query's clock and the call's place in the text. A plan may then copy the
 * call or move it, as it does any other, and each row still has one value.
 */
public final class Randoms {
    private Randoms() {}

    static boolean isCall(Term term) {
        return term instanceof Term.Call call && call.function().equals("random");
    }

    public static boolean occurIn(Term term) {
        return term.contains(Randoms::isCall);
    }

    /** Gives each call the window that numbers the rows. */
    public static Term numbered(Term term) {
        if (!isCall(term) || !term.args().isEmpty()) {
            return occurIn(term) && !(term instanceof Term.Over) ? term.mapArgs(Randoms::numbered) : term;
        }
        return Term.Call.of(
                term.at(),
                "random",
                new Term.Over(
                        Term.Call.of(term.at(), "row_number"), false, new WindowClause(List.of(), List.of(), null)));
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
                || !(call.args().get(0) instanceof Term.Slot number && number.written() instanceof Term.Over)) {
            throw call.at()
                    .error(
                            ErrorCode.INVALID_STATEMENT,
                            "RANDOM takes no arguments, and stands in the select list, WHERE or ORDER BY, outside aggregates and windows; compute it in a subquery");
        }
        return SessionFunctions.UNIFORM.call(
                binder.bind(number),
                Exprs.NOW,
                Exprs.integer(
                        ((long) call.at().line() << Integer.SIZE) + call.at().column()));
    }
}
