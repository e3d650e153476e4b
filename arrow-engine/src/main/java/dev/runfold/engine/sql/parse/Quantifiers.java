package dev.runfold.engine.sql.parse;

import dev.runfold.engine.sql.ast.Operator;
import dev.runfold.engine.sql.ast.Position;
import dev.runfold.engine.sql.ast.Select;
import dev.runfold.engine.sql.ast.Source;
import dev.runfold.engine.sql.ast.Term;
import java.util.List;
import java.util.stream.Stream;

/** Builds comparisons with ANY. One with ALL holds where the opposite comparison holds for none. */
final class Quantifiers {
    private Quantifiers() {}

    static Operator opposite(Operator comparison) {
        return switch (comparison) {
            case EQ -> Operator.NE;
            case LT -> Operator.GE;
            case LE -> Operator.GT;
            case GT -> Operator.LE;
            case GE -> Operator.LT;
            default -> Operator.EQ;
        };
    }

    static Term any(Position at, Term left, Operator comparison, Select query) {
        if (comparison != Operator.EQ) {
            return new Term.Subquery(
                    at, Term.Subquery.Kind.valueOf(comparison.name() + "_ANY"), query, 1, List.of(left));
        }
        List<Term> sought =
                left instanceof Term.Operation row && row.operator() == Operator.ROW ? row.args() : List.of(left);
        return new Term.Subquery(at, Term.Subquery.Kind.IN, query, sought.size(), sought);
    }

    static Term anyElement(Position at, Term left, Operator comparison, Term array) {
        if (array instanceof Term.Subquery subquery && subquery.kind() == Term.Subquery.Kind.SCALAR) {
            return any(at, left, comparison, subquery.query());
        }
        List<Term> listed =
                array instanceof Term.Operation list && list.operator() == Operator.ARRAY ? list.args() : List.of();
        if (comparison == Operator.EQ && !listed.isEmpty()) {
            return new Term.Operation(
                    at,
                    Operator.IN,
                    Stream.concat(Stream.of(left), listed.stream()).toList());
        } else if (comparison == Operator.EQ && array instanceof Term.Name) {
            // An empty array gives false, even for a null on the left. A null element makes a miss unknown.
            Term any = Term.Operation.of(at, Operator.GT, Term.Call.of(at, "length", array), new Term.Literal(at, 0L));
            return Term.Operation.of(
                    at,
                    Operator.AND,
                    Term.Call.of(at, "coalesce", any, new Term.Literal(at, false)),
                    Term.Operation.of(
                            at,
                            Operator.OR,
                            Term.Call.of(at, "list_contains", array, left),
                            Term.Call.of(
                                    at,
                                    "nullif",
                                    Term.Operation.of(
                                            at,
                                            Operator.LT,
                                            Term.Call.of(at, "list_count", array),
                                            Term.Call.of(at, "length", array)),
                                    new Term.Literal(at, true))));
        }
        Source elements = listed.isEmpty()
                ? new Source.TableFunction(Term.Call.of(at, "unnest", array), null)
                : new Source.ValueRows(listed.stream().map(List::of).toList());
        return any(at, left, comparison, Select.all(at, elements));
    }
}
