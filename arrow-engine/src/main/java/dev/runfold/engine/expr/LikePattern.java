package dev.runfold.engine.expr;

import dev.runfold.memory.Account;
import dev.runfold.memory.ByteArray;
import dev.runfold.memory.ColumnVector;
import java.nio.charset.StandardCharsets;

/** LIKE and ILIKE. Only the latest {@code %} is ever retried, so a match costs at most text times pattern. */
final class LikePattern implements ValueTest {
    private static final int ANY_ONE = -1;
    private static final int ANY_RUN = -2;

    private final boolean ignoresCase;
    private final Account account;
    /** Code points and wildcards. */
    private int[] steps = {};

    private int length;

    /** The longest stretch of the pattern with no wildcard, as UTF-8. Text without it is refused by a quick search. */
    private final ByteArray literal;

    private int literalBytes;

    /** Whether the pattern is that stretch between two {@code %}, so that the search decides. */
    private boolean isSubstring;

    LikePattern(boolean ignoresCase, Account account) {
        this.ignoresCase = ignoresCase;
        this.account = account;
        literal = new ByteArray(account);
    }

    /** Replaces the pattern. An empty {@code escape} means none. */
    LikePattern compile(String pattern, String escape) {
        if (escape.codePointCount(0, escape.length()) > 1) {
            throw Failures.invalidArgument("the ESCAPE of LIKE must be one character, not " + Failures.quote(escape));
        }
        account.work(pattern.length());
        steps = account.grow(steps, pattern.length());
        length = 0;
        boolean escaped = false;
        for (int character : pattern.codePoints().toArray()) {
            if (!escaped && !escape.isEmpty() && character == escape.codePointAt(0)) {
                escaped = true;
                continue;
            }
            int step = escaped
                    ? fold(character)
                    : character == '%' ? ANY_RUN : character == '_' ? ANY_ONE : fold(character);
            if (step != ANY_RUN || length == 0 || steps[length - 1] != ANY_RUN) {
                steps[length++] = step;
            }
            escaped = false;
        }
        if (escaped) {
            throw Failures.invalid("the LIKE pattern " + Failures.quote(pattern) + " ends in its escape character");
        }
        findLiteral();
        return this;
    }

    @Override
    public boolean passes(ColumnVector values, int row) {
        ByteArray text = values.data();
        int at = values.start(row);
        int end = at + values.length(row);
        if (literalBytes > 0) {
            boolean found = text.indexOf(at, end, literal, 0, literalBytes) >= 0;
            if (!found || isSubstring) {
                return found;
            }
        }
        int step = 0;
        int retryStep = -1;
        int retryAt = 0;
        while (at < end) {
            if (step < length && steps[step] == ANY_RUN) {
                if (++step == length) {
                    return true;
                }
                retryStep = step;
                retryAt = at;
            } else if (step < length && (steps[step] == ANY_ONE || steps[step] == fold(Utf8Text.codePoint(text, at)))) {
                step++;
                at = Utf8Text.next(text, at);
            } else if (retryStep < 0) {
                return false;
            } else {
                account.work(step - retryStep + 1L);
                step = retryStep;
                retryAt = Utf8Text.next(text, retryAt);
                at = retryAt;
            }
        }
        return step == length || (step == length - 1 && steps[step] == ANY_RUN);
    }

    /** Only a pattern that starts with {@code %} gets one, since any other mostly fails on the first characters. */
    private void findLiteral() {
        int start = 0;
        int count = 0;
        for (int step = 1, from = 1; !ignoresCase && step < length && steps[0] == ANY_RUN; step++) {
            if (steps[step] < 0) {
                from = step + 1;
            } else if (step + 1 - from > count) {
                start = from;
                count = step + 1 - from;
            }
        }
        byte[] bytes = new String(steps, start, count).getBytes(StandardCharsets.UTF_8);
        literal.reset(bytes.length);
        literal.set(0, bytes, 0, bytes.length);
        literalBytes = bytes.length;
        isSubstring = count > 0 && count == length - 2 && steps[length - 1] == ANY_RUN;
    }

    private int fold(int character) {
        return ignoresCase ? Character.toLowerCase(character) : character;
    }
}
