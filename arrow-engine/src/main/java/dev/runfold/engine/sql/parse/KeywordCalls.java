package dev.runfold.engine.sql.parse;

import dev.runfold.engine.generated.SqlParser.CallContext;
import dev.runfold.engine.generated.SqlParser.ExprContext;
import dev.runfold.engine.generated.SqlParser.KeywordArgumentsContext;
import dev.runfold.engine.sql.ast.Position;
import dev.runfold.engine.sql.ast.Term;
import dev.runfold.error.ErrorCode;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The calls that have keywords between their arguments. */
final class KeywordCalls {
    private static final Map<String, String> TRIMS = Map.of("both", "trim", "leading", "ltrim", "trailing", "rtrim");

    private KeywordCalls() {}

    static Term of(String function, CallContext call, TermBuilder terms) {
        Position at = TermBuilder.at(call);
        KeywordArgumentsContext rest = call.keywordArguments();
        ExprContext first = call.exprs().expr(0);
        boolean plain = call.exprs().expr(1) == null
                && call.DISTINCT() == null
                && call.filter == null
                && call.within == null
                && call.over() == null
                && call.nullTreatment() == null;
        boolean from = plain && rest.FROM() != null;
        if (plain && rest.AS() != null && (function.equals("cast") || function.equals("try_cast"))) {
            return new Term.Cast(at, terms.term(first), TypeNames.type(rest.type()), function.equals("try_cast"));
        } else if (plain && rest.POSITION_IN() != null) {
            return Term.Call.of(at, "position", terms.column(rest.value(0)), terms.term(first));
        } else if (from
                && function.equals("extract")
                && rest.FOR() == null
                && first.getStart().equals(first.getStop())) {
            Term part = new Term.Literal(TermBuilder.at(first), Tokens.unquote(first.getStart()));
            return Term.Call.of(at, "date_part", part, terms.column(rest.value(0)));
        } else if (from && function.equals("trim") && rest.FOR() == null) {
            return trim(at, terms.term(first), terms.column(rest.value(0)));
        } else if (from && function.equals("substring")) {
            List<Term> args = new ArrayList<>(List.of(terms.term(first)));
            args.addAll(terms.terms(rest.value()));
            return new Term.Call(at, function, args, false, List.of());
        }
        throw TermBuilder.at(rest)
                .error(
                        ErrorCode.SYNTAX_ERROR,
                        "expected ')', or one of CAST(x AS type), EXTRACT(part FROM x) and SUBSTRING(x FROM i FOR n), found "
                                + rest.getStart().getText());
    }

    /** The grammar reads {@code LEADING} as a name, and {@code LEADING 'x'} as a string with a type. */
    private static Term trim(Position at, Term what, Term text) {
        String side = what instanceof Term.Name name
                ? name.text().toLowerCase(Locale.ROOT)
                : what instanceof Term.Cast cast ? cast.type() : "";
        String function = TRIMS.get(side);
        if (function == null) {
            return Term.Call.of(at, "trim", text, what);
        }
        return what instanceof Term.Cast cast
                ? Term.Call.of(at, function, text, cast.value())
                : Term.Call.of(at, function, text);
    }
}
