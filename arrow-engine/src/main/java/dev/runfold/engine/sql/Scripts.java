package dev.runfold.engine.sql;

import dev.runfold.engine.generated.SqlLexer;
import java.util.ArrayList;
import java.util.List;
import org.antlr.v4.runtime.Token;
import org.antlr.v4.runtime.misc.Interval;

/** Finds where statements end. A semicolon in a string, a quoted name or a comment ends nothing. */
public final class Scripts {
    private Scripts() {}

    /** The statements, without their semicolons. Empty ones are left out. */
    public static List<String> split(String text) {
        SqlLexer lexer = Tokens.lexer(text);
        List<String> statements = new ArrayList<>();
        int start = -1;
        int stop = -1;
        Token token;
        do {
            token = lexer.nextToken();
            if (token.getType() != SqlLexer.SEMICOLON && token.getType() != Token.EOF) {
                start = start < 0 ? token.getStartIndex() : start;
                stop = token.getStopIndex();
            } else if (start >= 0) {
                statements.add(lexer.getInputStream().getText(Interval.of(start, stop)));
                start = -1;
            }
        } while (token.getType() != Token.EOF);
        return statements;
    }

    /** Whether no statement is left open: the text ends in a semicolon, or holds only space and comments. */
    public static boolean isComplete(String text) {
        SqlLexer lexer = Tokens.lexer(text);
        boolean complete = true;
        for (Token token = lexer.nextToken(); token.getType() != Token.EOF; token = lexer.nextToken()) {
            complete = token.getType() == SqlLexer.SEMICOLON;
        }
        return complete;
    }
}
