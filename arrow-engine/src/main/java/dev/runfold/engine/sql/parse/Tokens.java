package dev.runfold.engine.sql.parse;

import com.google.common.collect.Sets;
import dev.runfold.engine.catalog.Column;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.catalog.SqlText;
import dev.runfold.engine.generated.SqlLexer;
import dev.runfold.engine.generated.SqlParser;
import dev.runfold.engine.sql.ast.Position;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.antlr.v4.runtime.CharStreams;
import org.antlr.v4.runtime.CommonToken;
import org.antlr.v4.runtime.Token;

/** Splits text into tokens, and settles the ones whose meaning depends on their neighbours. */
final class Tokens {
    /** The operators that chain without parentheses. */
    private static final Set<Integer> CHAINING = Set.of(
            SqlLexer.STAR,
            SqlLexer.SLASH,
            SqlLexer.PERCENT,
            SqlLexer.PLUS,
            SqlLexer.MINUS,
            SqlLexer.BARS,
            SqlLexer.CARET,
            SqlLexer.STARS,
            SqlLexer.SLASHES,
            SqlLexer.AMPERSAND,
            SqlLexer.BAR,
            SqlLexer.SHIFT_LEFT,
            SqlLexer.SHIFT_RIGHT,
            SqlLexer.PREFIX,
            SqlLexer.TILDES,
            SqlLexer.COLONS,
            SqlLexer.NOT);

    /** What can follow an operand within an expression. */
    static final Set<Integer> OPERATORS = Sets.union(
            CHAINING,
            Set.of(
                    SqlLexer.AT,
                    SqlLexer.SIMILAR,
                    SqlLexer.GLOB,
                    SqlLexer.EQ,
                    SqlLexer.EQ2,
                    SqlLexer.NE,
                    SqlLexer.NE2,
                    SqlLexer.LT,
                    SqlLexer.LE,
                    SqlLexer.GT,
                    SqlLexer.GE,
                    SqlLexer.IS,
                    SqlLexer.IN,
                    SqlLexer.BETWEEN,
                    SqlLexer.LIKE,
                    SqlLexer.ILIKE,
                    SqlLexer.MATCH,
                    SqlLexer.OPEN,
                    SqlLexer.OPEN_BRACKET,
                    SqlLexer.OPEN_BRACE,
                    SqlLexer.DOT,
                    SqlParser.CALL_DOT,
                    SqlParser.FIELD_DOT,
                    SqlLexer.ISNULL,
                    SqlLexer.NOTNULL,
                    SqlLexer.STRING));

    private static final Pattern WORD = Pattern.compile("[\\p{L}_][\\p{L}\\p{M}\\d_]*");
    private static final int LONGEST_CHAIN = Limits.NESTING * Limits.NESTING;
    private static final Set<Integer> CONSTANTS = Set.of(
            SqlLexer.STRING, SqlLexer.QUOTED, SqlLexer.INTEGER, SqlLexer.MINUS, SqlLexer.PARAMETER, SqlLexer.NULL);

    private static final Pattern JOIN_KIND =
            Pattern.compile("(?i)inner|left|right|full|outer|cross|natural|asof|semi|anti|positional");
    private static final Set<Integer> BEFORE_NAME =
            Set.of(SqlLexer.FROM, SqlLexer.JOIN, SqlLexer.AS, SqlLexer.DOT, SqlLexer.COMMA, SqlLexer.EQ);

    private static final Set<Integer> BEFORE_LIST =
            Set.of(Token.EOF, SqlLexer.OPEN, SqlLexer.OPEN_BRACKET, SqlLexer.COMMA);

    private static final Set<Integer> AFTER_LIST = Set.of(
            Token.EOF,
            SqlLexer.SEMICOLON,
            SqlLexer.CLOSE,
            SqlLexer.CLOSE_BRACKET,
            SqlLexer.CLOSE_BRACE,
            SqlLexer.FROM,
            SqlLexer.WHERE,
            SqlLexer.GROUP,
            SqlLexer.HAVING,
            SqlLexer.ORDER,
            SqlLexer.LIMIT,
            SqlLexer.UNION);

    /** The reserved words that keep their meaning after AS. */
    private static final Set<Integer> AFTER_AS = Set.of(SqlLexer.SELECT, SqlLexer.WITH, SqlLexer.FROM, SqlLexer.NOT);

    private static final Set<Integer> QUERY_STARTS =
            Set.of(SqlLexer.SELECT, SqlLexer.FROM, SqlLexer.ON, SqlLexer.VALUES, SqlParser.INSERT_VALUES);

    private Tokens() {}

    /** The tokens, without the end marker. */
    static List<Token> of(String text, Function<MeasureName, List<Column>> columnsOf) {
        List<Token> tokens = JoinedNames.join(lex(text), columnsOf);
        retype(tokens);
        markChainedCalls(tokens);
        NestedTokens.mark(tokens);
        Samples.mark(tokens);
        return withoutTrailingCommas(tokens);
    }

    /** As in DuckDB, a list may end in a comma. */
    private static List<Token> withoutTrailingCommas(List<Token> tokens) {
        List<Token> kept = new ArrayList<>(tokens.size());
        for (int at = 0; at < tokens.size(); at++) {
            if (type(tokens, at) != SqlLexer.COMMA
                    || !AFTER_LIST.contains(type(tokens, at + 1))
                    || BEFORE_LIST.contains(type(tokens, at - 1))) {
                kept.add(tokens.get(at));
            }
        }
        return kept;
    }

    static SqlLexer lexer(String text) {
        SqlLexer lexer = new SqlLexer(CharStreams.fromString(text));
        lexer.removeErrorListeners();
        return lexer;
    }

    static Position position(Token token) {
        return new Position(token.getLine(), token.getCharPositionInLine() + 1);
    }

    /** A name or string without its quotes. */
    static String unquote(Token token) {
        String text = token.getText();
        int type = token.getType();
        if (type != SqlLexer.STRING && type != SqlLexer.QUOTED && type != SqlLexer.BACKQUOTED) {
            return text;
        }
        String quote = text.substring(0, 1);
        return text.substring(1, text.length() - 1).replace(quote + quote, quote);
    }

    /** Tokens take far more memory than their text, so a statement that is plainly past a limit is refused on the way. */
    private static List<Token> lex(String text) {
        List<Token> tokens = new ArrayList<>();
        SqlLexer lexer = lexer(text);
        int[] values = new int[Limits.NESTING + 1];
        int depth = 0;
        int chain = 0;
        for (Token token = lexer.nextToken(); token.getType() != Token.EOF; token = lexer.nextToken()) {
            switch (token.getType()) {
                case SqlLexer.OPEN, SqlLexer.OPEN_BRACKET, SqlLexer.OPEN_BRACE -> {
                    Limits.checkNesting(++depth, position(token));
                    values[depth] = type(tokens, tokens.size() - 1) == SqlLexer.IN ? 1 : 0;
                }
                case SqlLexer.CLOSE, SqlLexer.CLOSE_BRACKET, SqlLexer.CLOSE_BRACE -> depth = Math.max(depth - 1, 0);
                case SqlLexer.COMMA -> {
                    chain = 0;
                    if (values[depth] > 0) {
                        Limits.checkValues(++values[depth], position(token));
                    }
                }
                case SqlLexer.AND, SqlLexer.OR, SqlLexer.ELSE, SqlLexer.THEN -> chain = 0;
                default -> {
                    if (CHAINING.contains(token.getType()) && ++chain > LONGEST_CHAIN) {
                        throw Limits.tooDeep(position(token));
                    }
                }
            }
            tokens.add(token);
        }
        return tokens;
    }

    /** Makes a name of any word that is part of a path, is an alias or has {@code ::tag}, and finds the tokens that the lexer cannot. */
    private static void retype(List<Token> tokens) {
        Deque<Boolean> enclosing = new ArrayDeque<>();
        // The depths of parentheses at which POSITION's arguments stand.
        BitSet positions = new BitSet();
        boolean inWhere = false;
        boolean beforeRows = type(tokens, 0) == SqlLexer.INSERT;
        for (int at = 0; at < tokens.size(); at++) {
            CommonToken token = (CommonToken) tokens.get(at);
            int after = type(tokens, at + 1);
            boolean kinded = after == SqlLexer.COLONS
                    && (type(tokens, at + 2) == SqlLexer.TAG || type(tokens, at + 2) == SqlLexer.FIELD);
            boolean alias = type(tokens, at - 1) == SqlLexer.AS
                    && !AFTER_AS.contains(token.getType())
                    && SqlText.RESERVED.contains(token.getText().toUpperCase(Locale.ROOT));
            if ((kinded || alias || after == SqlLexer.DOT || type(tokens, at - 1) == SqlLexer.DOT) && isWord(token)) {
                token.setType(SqlLexer.IDENTIFIER);
            }
            switch (token.getType()) {
                case SqlLexer.OPEN -> {
                    enclosing.push(inWhere);
                    positions.set(
                            enclosing.size(),
                            at > 0 && tokens.get(at - 1).getText().equalsIgnoreCase("position"));
                }
                case SqlLexer.IN -> {
                    if (positions.get(enclosing.size())) {
                        token.setType(SqlParser.POSITION_IN);
                    }
                }
                case SqlLexer.CLOSE -> inWhere = !enclosing.isEmpty() && enclosing.pop();
                case SqlLexer.WHERE -> inWhere = true;
                case SqlLexer.SELECT, SqlLexer.GROUP, SqlLexer.ORDER -> {
                    inWhere = false;
                    beforeRows = false;
                }
                case SqlLexer.VALUES -> {
                    if (beforeRows && enclosing.isEmpty() && type(tokens, at - 1) != SqlLexer.INTO) {
                        token.setType(SqlParser.INSERT_VALUES);
                        beforeRows = false;
                    }
                }
                case SqlLexer.FROM -> beforeRows = false;
                case SqlLexer.INTEGER, SqlLexer.DECIMAL ->
                    token.setText(token.getText().replace("_", ""));
                case SqlLexer.JOIN -> markJoinKind(tokens, at);
                case SqlLexer.HAVING -> {
                    Token before = tokens.get(Math.max(at - 1, 0));
                    // An operator after the first constant shows a condition on groups, as in HAVING 1 < COUNT(*).
                    int value = after == SqlLexer.OPEN ? at + 2 : at + 1;
                    inWhere &= CONSTANTS.contains(type(tokens, value))
                            && !OPERATORS.contains(
                                    type(tokens, type(tokens, value) == SqlLexer.MINUS ? value + 2 : value + 1))
                            && (isWord(before)
                                    || before.getType() == SqlLexer.IDENTIFIER
                                    || before.getType() == SqlLexer.QUOTED
                                    || before.getType() == SqlLexer.BACKQUOTED);
                    token.setType(inWhere ? SqlParser.ARRAY_HAVING : SqlLexer.HAVING);
                }
                default -> {}
            }
        }
    }

    /** {@code a.b(} is a call, except in the name of what a statement creates, fills or refers to. */
    private static void markChainedCalls(List<Token> tokens) {
        boolean inQuery = false;
        for (int at = 0; at < tokens.size(); at++) {
            inQuery |= QUERY_STARTS.contains(type(tokens, at));
            if (inQuery && type(tokens, at) == SqlLexer.DOT && type(tokens, at + 2) == SqlLexer.OPEN) {
                ((CommonToken) tokens.get(at)).setType(SqlParser.CALL_DOT);
            }
        }
    }

    /** LEFT and the like are keywords only before JOIN, and not where a name is due. */
    private static void markJoinKind(List<Token> tokens, int join) {
        for (int at = join - 1;
                at > 0
                        && JOIN_KIND.matcher(tokens.get(at).getText()).matches()
                        && !BEFORE_NAME.contains(type(tokens, at - 1));
                at--) {
            ((CommonToken) tokens.get(at)).setType(SqlParser.JOIN_KIND);
        }
    }

    static boolean isWord(Token token) {
        return WORD.matcher(token.getText()).matches();
    }

    static int type(List<Token> tokens, int at) {
        return at >= 0 && at < tokens.size() ? tokens.get(at).getType() : Token.EOF;
    }
}
