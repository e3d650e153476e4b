package dev.runfold.engine.sql.parse;

import static dev.runfold.engine.sql.parse.Tokens.isWord;
import static dev.runfold.engine.sql.parse.Tokens.type;
import static dev.runfold.engine.sql.parse.Tokens.unquote;

import com.google.common.base.Splitter;
import dev.runfold.engine.catalog.Column;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.generated.SqlLexer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.antlr.v4.runtime.CommonToken;
import org.antlr.v4.runtime.Token;

/**
 * Makes one token of a name with {@code -} or {@code *} inside. {@code a-b} is one name where it names a group, measure
 * or stage, or a column of a measure that is read in the BydbQL form; elsewhere it is a subtraction.
 */
final class JoinedNames {
    private static final Pattern NAME_PIECE = Pattern.compile("[\\p{L}\\p{M}\\d_*-]+");
    private static final int LONGEST_NAME = 255;

    private final List<Token> in;
    private final List<Token> out = new ArrayList<>();
    private final Set<String> joinedColumns = new HashSet<>();
    private int next;

    private JoinedNames(List<Token> in) {
        this.in = in;
    }

    static List<Token> join(List<Token> tokens, Function<MeasureName, List<Column>> columnsOf) {
        JoinedNames sources = new JoinedNames(tokens);
        sources.joinObjectNames(columnsOf);
        if (sources.joinedColumns.isEmpty()) {
            return sources.out;
        }
        JoinedNames columns = new JoinedNames(sources.out);
        while (columns.next < columns.in.size()) {
            columns.take(sources.joinedColumns::contains);
        }
        return columns.out;
    }

    private void joinObjectNames(Function<MeasureName, List<Column>> columnsOf) {
        // The FROM of EXTRACT, SUBSTRING and IS DISTINCT FROM is followed by an expression, not by a measure.
        Deque<Integer> callers = new ArrayDeque<>(List.of(Token.EOF));
        boolean query = false;
        while (next < in.size()) {
            int before = type(in, next - 1);
            int type = type(in, next);
            out.add(in.get(next++));
            boolean reshapes = (type == SqlLexer.PIVOT || type == SqlLexer.UNPIVOT)
                    && (before == Token.EOF || before == SqlLexer.AS || before == SqlLexer.EXPLAIN);
            query |= type == SqlLexer.SELECT || type == SqlLexer.VALUES || type == SqlLexer.FROM || reshapes;
            if (type == SqlLexer.OPEN) {
                callers.push(before);
            } else if (type == SqlLexer.CLOSE && callers.size() > 1) {
                callers.pop();
            } else if (type == SqlLexer.FROM
                    && before != SqlLexer.DISTINCT
                    && callers.getFirst() != SqlLexer.EXTRACT
                    && callers.getFirst() != SqlLexer.SUBSTRING) {
                joinSource(columnsOf);
            } else if (type == SqlLexer.JOIN || reshapes) {
                joinSource(columnsOf);
            } else if (type == SqlLexer.ON && startsStages()) {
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

    /** Whether the ON that was just copied is followed by stages, and not by the condition of a join. */
    private boolean startsStages() {
        int at = type(in, next) == SqlLexer.OPEN ? next + 1 : next;
        while (at < in.size() && type(in, at) != SqlLexer.CLOSE) {
            boolean separate = isWord(in.get(at)) && at > next && isWord(in.get(at - 1)) && !continuesName(at);
            if (separate || type(in, at) == SqlLexer.OPEN) {
                break;
            }
            at++;
        }
        return type(in, type(in, at) == SqlLexer.CLOSE ? at + 1 : at) == SqlLexer.STAGES;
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
}
