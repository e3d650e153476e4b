package dev.runfold.engine.sql.parse;

import com.google.common.collect.ImmutableMap;
import dev.runfold.engine.sql.ast.Source;
import dev.runfold.engine.sql.ast.Term;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import org.antlr.v4.runtime.Token;
import org.jspecify.annotations.Nullable;

/** Recognizes, at a syntax error, the forms that other engines have, and says what is missing. */
final class UnsupportedSyntax {
    /** How many tokens on either side of the error are looked at. */
    private static final int REACH = 4;

    private static final String NO_NESTED_LISTING =
            "SHOW cannot be a subquery; select from information_schema.columns or information_schema.tables";

    /** The patterns read upper-case tokens with a space after each. ^ is the statement's start, and @ stands before the error. */
    private static final Map<Pattern, String> FORMS = ImmutableMap.<Pattern, String>builder()
            .put(
                    form("@?REPEATABLE |(RESERVOIR|BERNOULLI|SYSTEM) @, "),
                    "a sample takes no seed; to repeat one, ORDER BY MD5(time::STRING) with a LIMIT")
            .put(form("(FROM|JOIN) \\( SHOW (?![,)=.])"), NO_NESTED_LISTING)
            .put(form("@?WITH @?ORDINALITY "), "there is no WITH ORDINALITY; ROW_NUMBER() OVER () numbers the rows")
            .put(form("(FROM|JOIN) @'"), "FROM cannot read a file; load it with runfold import, and name its measure")
            .put(form("\\* @(NOT )?(I?LIKE|SIMILAR|GLOB) "), "* takes no pattern; COLUMNS('regex') does")
            .put(
                    form("@COLLATE |COLLATE @"),
                    "there is no COLLATE; text is compared by its bytes, so compare LOWER(x) to ignore case")
            .put(
                    form("@?BY NAME @?(SELECT|FROM|WITH) "),
                    "INSERT has no BY NAME; list the columns after the measure's name")
            .put(
                    form("@ON CONFLICT |^INSERT @OR "),
                    "INSERT has no ON CONFLICT; a keyed measure updates a point that is written again")
            .put(form("@RETURNING |RETURNING @"), "there is no RETURNING; a write gives its count of rows")
            .put(
                    form("CREATE (OR REPLACE )?@TEMP(ORARY)? "),
                    "there are no temporary tables or views; use WITH, or leave out TEMP and DROP it afterwards")
            .put(
                    form("CREATE (OR REPLACE )?@(MACRO|FUNCTION) "),
                    "there are no macros or functions of your own; a view names a query")
            .put(
                    form("^@COPY "),
                    "there is no COPY; runfold import loads a file, and runfold query --format writes one")
            .put(
                    form("^@(SET|PRAGMA|INSTALL|LOAD|ATTACH) "),
                    "a session has no settings, extensions or attached files; times are in UTC unless a function is given a zone")
            .put(
                    form("^@(BEGIN|COMMIT|ROLLBACK) "),
                    "there are no transactions; each statement is durable when it returns")
            .put(form("@-> |-> @"), "there is no -> or ->> for JSON; REGEXP_EXTRACT gives a part of a text")
            .put(form("[(,] \\S+ = @> "), "arguments have no names; give them in order")
            .buildOrThrow();

    private UnsupportedSyntax() {}

    private static Pattern form(String pattern) {
        return Pattern.compile(pattern);
    }

    /** Refuses {@code (SHOW TABLES)} in FROM, which parses as a measure with an alias. */
    static void checkEnclosed(Source source) {
        if (source instanceof Source.ByName named && named.alias() != null) {
            Term.Name word = named.name();
            if (word.isWord("show")) {
                throw word.at().error(ErrorCode.SYNTAX_ERROR, NO_NESTED_LISTING);
            }
        }
    }

    /** Null unless such a form is at the token where parsing failed. */
    static @Nullable RunfoldException around(List<Token> tokens, int failed) {
        StringBuilder text = new StringBuilder(failed > REACH ? " " : "");
        for (int at = Math.max(0, failed - REACH); at <= Math.min(tokens.size(), failed + REACH); at++) {
            text.append(at == failed ? "@" : "");
            if (at < tokens.size()) {
                Token token = tokens.get(at);
                boolean quoted = !Tokens.unquote(token).equals(token.getText());
                text.append(
                                quoted
                                        ? token.getText().substring(0, 1)
                                        : token.getText().toUpperCase(Locale.ROOT))
                        .append(' ');
            }
        }
        return FORMS.entrySet().stream()
                .filter(form -> form.getKey().matcher(text).find())
                .findFirst()
                .map(form -> Tokens.position(tokens.get(Math.min(failed, tokens.size() - 1)))
                        .error(ErrorCode.SYNTAX_ERROR, form.getValue()))
                .orElse(null);
    }
}
