package dev.runfold.engine.expr;

import java.util.ArrayList;
import java.util.List;

/** Drops the parts of a call that its literal arguments make needless. */
final class Simplifier {
    private Simplifier() {}

    static Expr simplify(Expr.Call call) {
        if (!(call.op() instanceof Op op)) {
            return call.op() instanceof Lambda ? call : strict(call);
        }
        return switch (op) {
            case AND -> logic(call, Expr.Literal.FALSE, Expr.Literal.TRUE);
            case OR -> logic(call, Expr.Literal.TRUE, Expr.Literal.FALSE);
            case CASE -> choice(call);
            case COALESCE -> coalesce(call);
            case IN -> call.args().size() == 1 ? Expr.Literal.FALSE : call;
            case CAST, TRY_CAST ->
                call.args().get(0).type() == call.type() ? call.args().get(0) : call;
            case IS_NULL, GREATEST, LEAST, ARRAY, STRUCT, TIME_BUCKET, DATE_TRUNC -> call;
            default -> strict(call);
        };
    }

    private static Expr strict(Expr.Call call) {
        return call.args().stream().anyMatch(Simplifier::isNull) ? new Expr.Literal(call.type(), null) : call;
    }

    private static Expr logic(Expr.Call call, Expr deciding, Expr neutral) {
        List<Expr> terms = new ArrayList<>();
        for (Expr term : call.args()) {
            if (term.equals(deciding)) {
                return deciding;
            }
            if (term instanceof Expr.Call inner && inner.op() == call.op()) {
                terms.addAll(inner.args());
            } else if (!term.equals(neutral)) {
                terms.add(term);
            }
        }
        return terms.isEmpty() ? neutral : with(call, terms);
    }

    private static Expr choice(Expr.Call call) {
        List<Expr> args = call.args();
        List<Expr> kept = new ArrayList<>();
        Expr otherwise = args.get(args.size() - 1);
        for (int at = 0; at + 1 < args.size(); at += 2) {
            if (args.get(at).equals(Expr.Literal.TRUE)) {
                otherwise = args.get(at + 1);
                break;
            }
            if (!(args.get(at) instanceof Expr.Literal)) {
                kept.addAll(args.subList(at, at + 2));
            }
        }
        kept.add(otherwise);
        return with(call, kept);
    }

    private static Expr coalesce(Expr.Call call) {
        List<Expr> kept = new ArrayList<>();
        for (Expr arg : call.args()) {
            if (!isNull(arg)) {
                kept.add(arg);
                if (arg instanceof Expr.Literal) {
                    break;
                }
            }
        }
        return kept.isEmpty() ? new Expr.Literal(call.type(), null) : with(call, kept);
    }

    /** The call with these arguments. With only one left, that argument is the result. */
    private static Expr with(Expr.Call call, List<Expr> args) {
        return args.size() == 1 ? args.get(0) : new Expr.Call(call.op(), List.copyOf(args), call.type());
    }

    private static boolean isNull(Expr expr) {
        return expr instanceof Expr.Literal literal && literal.value() == null;
    }
}
