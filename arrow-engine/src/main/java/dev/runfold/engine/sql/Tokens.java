package dev.runfold.engine.sql;

import com.google.common.base.Splitter;
import dev.runfold.engine.catalog.Column;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.generated.SqlLexer;
import dev.runfold.engine.generated.SqlParser;
import dev.runfold.engine.sql.ast.Position;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.antlr.v4.runtime.CharStreams;
import org.antlr.v4.runtime.CommonToken;
import org.antlr.v4.runtime.Token;

/** Splits text into tokens, and settles the ones whose meaning depends on their neighbours. */
final class Tokens {
    private static final Pattern WORD = Pattern.compile("[\\p{L}_][\\p{L}\\p{M}\\d_]*");
    private static final Pattern NAME_PIECE = Pattern.compile("[\\p{L}\\p{M}\\d_*-]+");
    private static final int LONGEST_NAME = 255;
    private static final int LONGEST_CHAIN = Limits.NESTING * Limits.NESTING;
    private static final Set<Integer> CONSTANTS = Set.of(
            SqlLexer.STRING, SqlLexer.QUOTED, SqlLexer.INTEGER, SqlLexer.MINUS, SqlLexer.PARAMETER, SqlLexer.NULL);

    private final List<Token> in;
    private final List<Token> out = new ArrayList<>();
    private final Set<String> joinedColumns = new HashSet<>();
    private int next;

    private Tokens(List<Token> in) {
        this.in = in;
    }

    static SqlLexer lexer(String text) {
        SqlLexer lexer = new SqlLexer(CharStreams.fromString(text));
        lexer.removeErrorListeners();
        return lexer;
    }

    /**
     * The tokens, without the end marker. {@code a-b} is one name where it names a group, measure or stage, or a column
     * of a measure that is read in the BydbQL form; elsewhere it is a subtraction.
     */
    static List<Token> of(String text, Function<MeasureName, List<Column>> columnsOf) {
        Tokens sources = new Tokens(lex(text));
        sources.joinObjectNames(columnsOf);
        List<Token> tokens = sources.out;
        if (!sources.joinedColumns.isEmpty()) {
            Tokens columns = new Tokens(tokens);
            while (columns.next < tokens.size()) {
                columns.take(sources.joinedColumns::contains);
            }
            tokens = columns.out;
        }
        retype(tokens);
        return tokens;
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
                case SqlLexer.OPEN, SqlLexer.OPEN_BRACKET -> {
                    Limits.checkNesting(++depth, position(token));
                    values[depth] = type(tokens, tokens.size() - 1) == SqlLexer.IN ? 1 : 0;
                }
                case SqlLexer.CLOSE, SqlLexer.CLOSE_BRACKET -> depth = Math.max(depth - 1, 0);
                case SqlLexer.COMMA -> {
                    chain = 0;
                    if (values[depth] > 0) {
                        Limits.checkValues(++values[depth], position(token));
                    }
                }
                case SqlLexer.AND, SqlLexer.OR, SqlLexer.ELSE, SqlLexer.THEN -> chain = 0;
                case SqlLexer.PLUS,
                        SqlLexer.MINUS,
                        SqlLexer.STAR,
                        SqlLexer.SLASH,
                        SqlLexer.PERCENT,
                        SqlLexer.BARS,
                        SqlLexer.COLONS,
                        SqlLexer.NOT -> {
                    if (++chain > LONGEST_CHAIN) {
                        throw Limits.tooDeep(position(token));
                    }
                }
                default -> {}
            }
            tokens.add(token);
        }
        return tokens;
    }

    private void joinObjectNames(Function<MeasureName, List<Column>> columnsOf) {
        // The FROM of EXTRACT, SUBSTRING and IS DISTINCT FROM is followed by an expression, not by a measure.
        Deque<Integer> callers = new ArrayDeque<>(List.of(Token.EOF));
        boolean query = false;
        while (next < in.size()) {
            int before = type(in, next - 1);
            int type = type(in, next);
            out.add(in.get(next++));
            query |= type == SqlLexer.SELECT || type == SqlLexer.VALUES;
            if (type == SqlLexer.OPEN) {
                callers.push(before);
            } else if (type == SqlLexer.CLOSE && callers.size() > 1) {
                callers.pop();
            } else if (type == SqlLexer.FROM
                    && before != SqlLexer.DISTINCT
                    && callers.getFirst() != SqlLexer.EXTRACT
                    && callers.getFirst() != SqlLexer.SUBSTRING) {
                joinSource(columnsOf);
            } else if (type == SqlLexer.ON) {
                takeNames();
            } else if (!query && type(in, next) != SqlLexer.SELECT && type(in, next + 1) == SqlLexer.MINUS) {
                take(name -> true);
            }
        }
    }

    private void joinSource(Function<MeasureName, List<Column>> columnsOf) {
        if (type(in, next) == SqlLexer.MEASURE && type(in, next + 1) != SqlLexer.IN) {
            copyIf(SqlLexer.MEASURE);
        }
        if (type(in, next) == SqlLexer.OPEN) {
            return;
        }
        List<String> parts = new ArrayList<>();
        do {
            parts.add(take(name -> true));
        } while (copyIf(SqlLexer.DOT));
        if (copyIf(SqlLexer.IN)) {
            for (String group : new HashSet<>(takeNames())) {
                columnsOf.apply(new MeasureName(group, String.join(".", parts))).stream()
                        .flatMap(column -> Splitter.on('.').splitToStream(column.family() + "." + column.name()))
                        .filter(name -> name.contains("-") || name.contains("*"))
                        .forEach(joinedColumns::add);
            }
        }
    }

    private List<String> takeNames() {
        List<String> names = new ArrayList<>();
        boolean enclosed = copyIf(SqlLexer.OPEN);
        do {
            names.add(take(name -> true));
        } while (copyIf(SqlLexer.COMMA));
        if (enclosed) {
            copyIf(SqlLexer.CLOSE);
        }
        return names;
    }

    private boolean copyIf(int type) {
        return type(in, next) == type && out.add(in.get(next++));
    }

    /** Copies the longest run of touching tokens that spells an accepted name as one token, or else one token. */
    private String take(Predicate<String> accepted) {
        if (next == in.size()) {
            return "";
        }
        Token first = in.get(next++);
        Token taken = first;
        if (isWord(first)) {
            StringBuilder text = new StringBuilder(first.getText());
            for (int at = next; at < in.size() && text.length() < LONGEST_NAME && continuesName(at); at++) {
                if (accepted.test(text.append(in.get(at).getText()).toString())) {
                    CommonToken joined = new CommonToken(first);
                    joined.setType(SqlLexer.IDENTIFIER);
                    joined.setText(text.toString());
                    joined.setStopIndex(in.get(at).getStopIndex());
                    taken = joined;
                    next = at + 1;
                }
            }
        }
        out.add(taken);
        return unquote(taken);
    }

    private boolean continuesName(int at) {
        return in.get(at).getStartIndex() == in.get(at - 1).getStopIndex() + 1
                && NAME_PIECE.matcher(in.get(at).getText()).matches();
    }

    /** Makes a name of any word that is part of a path or has {@code ::tag}, and finds the array test's HAVING. */
    private static void retype(List<Token> tokens) {
        Deque<Boolean> enclosing = new ArrayDeque<>();
        boolean inWhere = false;
        for (int at = 0; at < tokens.size(); at++) {
            CommonToken token = (CommonToken) tokens.get(at);
            int after = type(tokens, at + 1);
            boolean kinded = after == SqlLexer.COLONS
                    && (type(tokens, at + 2) == SqlLexer.TAG || type(tokens, at + 2) == SqlLexer.FIELD);
            if ((kinded || after == SqlLexer.DOT || type(tokens, at - 1) == SqlLexer.DOT) && isWord(token)) {
                token.setType(SqlLexer.IDENTIFIER);
            }
            switch (token.getType()) {
                case SqlLexer.OPEN -> enclosing.push(inWhere);
                case SqlLexer.CLOSE -> inWhere = !enclosing.isEmpty() && enclosing.pop();
                case SqlLexer.WHERE -> inWhere = true;
                case SqlLexer.SELECT, SqlLexer.GROUP, SqlLexer.ORDER -> inWhere = false;
                case SqlLexer.HAVING -> {
                    Token before = tokens.get(Math.max(at - 1, 0));
                    inWhere &= CONSTANTS.contains(type(tokens, after == SqlLexer.OPEN ? at + 2 : at + 1))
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

    static boolean isWord(Token token) {
        return WORD.matcher(token.getText()).matches();
    }

    private static int type(List<Token> tokens, int at) {
        return at >= 0 && at < tokens.size() ? tokens.get(at).getType() : Token.EOF;
    }
}
