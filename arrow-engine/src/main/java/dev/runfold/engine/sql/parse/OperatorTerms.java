package dev.runfold.engine.sql.parse;

import dev.runfold.engine.generated.SqlLexer;
import dev.runfold.engine.generated.SqlParser.ComparisonContext;
import dev.runfold.engine.sql.ast.Operator;
import dev.runfold.engine.sql.ast.Position;
import dev.runfold.engine.sql.ast.Term;
import java.util.List;
import java.util.function.Function;
import org.antlr.v4.runtime.Token;

/** The terms of infix operators. Most are other spellings of a function. */
final class OperatorTerms {
    private OperatorTerms() {}

    static Term binary(Token symbol, List<Term> operands) {
        Position at = Tokens.position(symbol);
        Function<Operator, Term> operation = operator -> new Term.Operation(at, operator, operands);
        Function<String, Term> call = function -> new Term.Call(at, function, operands, false, List.of());
        boolean negated = symbol.getText().startsWith("!");
        Term term = switch (symbol.getText().substring(negated ? 1 : 0)) {
            case "+" -> operation.apply(Operator.ADD);
            case "-" -> operation.apply(Operator.SUBTRACT);
            case "*" -> operation.apply(Operator.MULTIPLY);
            case "/" -> operation.apply(Operator.DIVIDE);
            case "%" -> operation.apply(Operator.MODULO);
            case "||" -> operation.apply(Operator.CONCAT);
            case "~~" -> operation.apply(Operator.LIKE);
            case "~~*" -> operation.apply(Operator.ILIKE);
            case "^", "**" -> call.apply("power");
            case "//" -> call.apply("divide");
            case "&" -> call.apply("bitwise_and");
            case "|" -> call.apply("bitwise_or");
            case "<<" -> call.apply("shift_left");
            case ">>" -> call.apply("shift_right");
            case "^@" -> call.apply("starts_with");
            case "~" -> call.apply("regexp_matches");
            case "~*" ->
                Term.Call.of(at, "regexp_matches", operands.get(0), operands.get(1), new Term.Literal(at, "i"));
            default -> throw new IllegalArgumentException(symbol.getText());
        };
        return TermBuilder.negateIf(negated, term);
    }

    /** An interval of so many units. */
    static Term units(Position at, Term amount, String unit) {
        Term one = new Term.Cast(at, new Term.Literal(at, "1 " + unit), Term.Cast.INTERVAL);
        return Term.Operation.of(at, Operator.MULTIPLY, one, amount);
    }

    static Operator comparison(ComparisonContext comparison) {
        return switch (comparison.getStart().getType()) {
            case SqlLexer.EQ, SqlLexer.EQ2 -> Operator.EQ;
            case SqlLexer.LT -> Operator.LT;
            case SqlLexer.LE -> Operator.LE;
            case SqlLexer.GT -> Operator.GT;
            case SqlLexer.GE -> Operator.GE;
            default -> Operator.NE;
        };
    }
}
