package dev.runfold.engine.function.scalar;

import com.google.re2j.Matcher;
import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import dev.runfold.engine.expr.Failures;
import dev.runfold.memory.Account;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A regular expression in RE2's syntax, and its matches in one text at a time. A search takes time in proportion to the text
 * times the pattern, which the account is told of as the text is read, so that a query can be ended within one value.
 */
final class Regex {
    private static final int BYTES_PER_STEP = 200;
    private static final int BYTES_PER_CAPTURE = 16;
    private static final int COMPILING_PER_STEP = 100;

    private final Account account;
    private final Pattern pattern;
    private final Matcher matcher;
    private final long bytes;
    private String text = "";

    /** Where the next search starts, and where the last match ended, or -1. */
    private int next;

    private int lastEnd;

    Regex(String written, String options, Account account) {
        this.account = account;
        int flags = flags(options);
        String expression = options.contains("l") ? Pattern.quote(written) : written;
        long steps = RegexLimits.check(expression, (flags & Pattern.CASE_INSENSITIVE) != 0);
        account.work(steps * COMPILING_PER_STEP);
        try {
            pattern = Pattern.compile(expression, flags);
        } catch (PatternSyntaxException e) {
            throw Failures.invalidArgument("cannot read the pattern " + Failures.quote(written) + ": "
                    + e.getDescription() + " at " + Failures.quote(e.getPattern()));
        } catch (StackOverflowError e) {
            throw RegexLimits.tooLarge(written);
        }
        matcher = pattern.matcher(new WatchedText());
        bytes = steps * (BYTES_PER_STEP + (long) BYTES_PER_CAPTURE * pattern.groupCount());
        account.charge(bytes);
    }

    /** Gives its memory back before the account closes. */
    void release() {
        account.release(bytes);
    }

    int groupCount() {
        return pattern.groupCount();
    }

    /** Starts on another text. */
    Regex in(String value) {
        text = value;
        next = 0;
        lastEnd = -1;
        matcher.reset();
        return this;
    }

    boolean matchesAll() {
        return guarded(matcher::matches);
    }

    /** Moves to the next match. {@code skipsTouching} leaves out an empty one just after another. */
    boolean find(boolean skipsTouching) {
        while (next <= text.length() && guarded(() -> matcher.find(next))) {
            boolean touches = matcher.end() == lastEnd;
            lastEnd = matcher.end();
            next = matcher.start() < lastEnd
                    ? lastEnd
                    : lastEnd + (lastEnd < text.length() ? Character.charCount(text.codePointAt(lastEnd)) : 1);
            if (!(skipsTouching && touches)) {
                return true;
            }
        }
        return false;
    }

    int start() {
        return matcher.start();
    }

    int end() {
        return matcher.end();
    }

    /** What a group matched; null if it took no part, or there is none. */
    @Nullable
    String group(long group) {
        return group >= 0 && group <= groupCount() && guarded(() -> matcher.start((int) group) >= 0)
                ? text.substring(matcher.start((int) group), matcher.end((int) group))
                : null;
    }

    /** RE2/J follows a chain of optional steps by recursion. */
    private boolean guarded(BooleanSupplier search) {
        try {
            return search.getAsBoolean();
        } catch (StackOverflowError e) {
            throw RegexLimits.tooLarge(pattern.pattern());
        }
    }

    private static int flags(String options) {
        int flags = 0;
        for (int at = 0; at < options.length(); at++) {
            flags = switch (options.charAt(at)) {
                case 'i' -> flags | Pattern.CASE_INSENSITIVE;
                case 'c' -> flags & ~Pattern.CASE_INSENSITIVE;
                case 's' -> flags | Pattern.DOTALL;
                case 'm', 'n', 'p' -> flags & ~Pattern.DOTALL;
                case 'l', 'g', ' ' -> flags;
                default ->
                    throw Failures.invalidArgument(
                            "the options of a pattern are c, i, l, s and g, not " + Failures.quote(options));
            };
        }
        return flags;
    }

    private final class WatchedText implements CharSequence {
        private final int steps = pattern.programSize();

        @Override
        public int length() {
            return text.length();
        }

        @Override
        public char charAt(int index) {
            account.work(steps);
            return text.charAt(index);
        }

        @Override
        public CharSequence subSequence(int start, int end) {
            return text.substring(start, end);
        }

        @Override
        public String toString() {
            return text;
        }
    }
}
