package dev.runfold.engine.sql.analyze;

import dev.runfold.engine.sql.ast.Operator;
import dev.runfold.engine.sql.ast.Position;
import dev.runfold.engine.sql.ast.Term;
import dev.runfold.engine.sql.parse.Limits;
import dev.runfold.error.ErrorCode;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.IntStream;

/** Writes a comparison of rows, such as {@code (a, b) < (1, 2)}, as comparisons of their values. Nulls count as the standard says. */
final class RowComparisons {
    private RowComparisons() {}

    static boolean isRow(Term term) {
        return term instanceof Term.Operation operation && operation.operator() == Operator.ROW;
    }

    /** The first operand must be a row. */
    static Term expand(Term.Operation test) {
        Position at = test.at();
        Term left = test.args().get(0);
        List<Term> rest = test.args().subList(1, test.args().size());
        return switch (test.operator()) {
            case BETWEEN ->
                Term.Operation.of(
                        at,
                        Operator.AND,
                        compare(at, Operator.GE, left, rest.get(0)),
                        compare(at, Operator.LE, left, rest.get(1)));
            case IN -> in(at, left, rest);
            case NOT_IN -> Term.Operation.of(at, Operator.NOT, in(at, left, rest));
            default -> compare(at, test.operator(), left, rest.get(0));
        };
    }

    private static Term in(Position at, Term left, List<Term> candidates) {
        Limits.checkValues(candidates.size() * left.args().size(), at);
        List<Term> tests = new ArrayList<>();
        candidates.forEach(candidate -> tests.add(compare(at, Operator.EQ, left, candidate)));
        return tests.isEmpty()
                ? new Term.Literal(at, false)
                : tests.size() == 1 ? tests.get(0) : new Term.Operation(at, Operator.OR, tests);
    }

    private static Term compare(Position at, Operator operator, Term left, Term right) {
        int width = left.args().size();
        if (!isRow(right) || right.args().size() != width) {
            throw right.at()
                    .error(
                            ErrorCode.TYPE_MISMATCH,
                            "a row of " + width + " values is compared only with another such row, not with "
                                    + TermBinder.shown(right));
        }
        BiFunction<Operator, Integer, Term> pair = (test, nth) ->
                Term.Operation.of(at, test, left.args().get(nth), right.args().get(nth));
        if (operator == Operator.EQ || operator == Operator.NE || operator == Operator.IS_DISTINCT) {
            return new Term.Operation(
                    at,
                    operator == Operator.EQ ? Operator.AND : Operator.OR,
                    IntStream.range(0, width)
                            .mapToObj(nth -> pair.apply(operator, nth))
                            .toList());
        }
        // The first pair that differs decides.
        Operator strictly = operator == Operator.LT || operator == Operator.LE ? Operator.LT : Operator.GT;
        List<Term> branches = new ArrayList<>();
        for (int nth = 0; nth < width - 1; nth++) {
            Term equal = Term.Call.of(at, "coalesce", pair.apply(Operator.EQ, nth), new Term.Literal(at, false));
            branches.add(Term.Operation.of(at, Operator.NOT, equal));
            branches.add(pair.apply(strictly, nth));
        }
        branches.add(pair.apply(operator, width - 1));
        return new Term.Operation(at, Operator.CASE, branches);
    }
}
