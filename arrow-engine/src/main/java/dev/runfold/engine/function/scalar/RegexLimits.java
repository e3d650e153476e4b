package dev.runfold.engine.function.scalar;

import com.google.common.base.CharMatcher;
import com.google.common.primitives.Ints;
import dev.runfold.engine.expr.Failures;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Refuses the patterns that RE2/J could not compile in bounded time and memory. It writes counted repeats out with no limit
 * of its own, so the size of the program is bounded here first, from the text.
 */
final class RegexLimits {
    static final int MAX_STEPS = 20_000;
    private static final int MAX_GROUPS = 100;

    /** A Unicode class is one step, but holds hundreds of ranges. */
    private static final int UNICODE_CLASS_STEPS = 20;

    /** RE2/J never finishes looking for the other cases of these letters, which are newer than its tables. */
    private static final int FIRST_UNFOLDABLE = 0x1c80;

    private static final int LAST_UNFOLDABLE = 0x1c88;

    /** RE2/J looks at no single letter of a range from 'A' or before up to here. */
    private static final int LAST_FOLDED = 0x1044f;

    private static final String CHARACTER = "\\\\x\\{[0-9a-fA-F]++\\}|\\\\x..|\\\\[0-7]{1,3}|\\\\?+.";
    private static final String UNICODE_CLASS = "(?<unicode>\\\\[pP](?:\\{[^}]{0,40}+\\}|.))";

    private static final Pattern TOKEN = Pattern.compile(
            "\\\\Q(?<quoted>.*?)(?:\\\\E|\\z)|(?<flags>\\(\\?[a-zA-Z-]*+\\))|\\{(?<least>0|[1-9]\\d{0,7})(?:,(?<most>0|[1-9]\\d{0,7})?)?\\}|\\[\\^?|"
                    + UNICODE_CLASS + "|(?<character>" + CHARACTER + ")",
            Pattern.DOTALL);

    private static final Pattern CLASS_ITEM = Pattern.compile(
            "\\[:\\^?[a-z]++:\\]|\\\\[dDsSwW]|" + UNICODE_CLASS + "|(?<low>" + CHARACTER + ")(?:-(?!\\])(?<high>"
                    + CHARACTER + "))?",
            Pattern.DOTALL);

    private static final Pattern CASE_FLAG = Pattern.compile("\\(\\?[msU]*+i");

    private final String pattern;
    private final boolean ignoresCase;

    /** The steps so far, and those of the last thing that can be repeated. */
    private long steps;

    private long last;

    private RegexLimits(String pattern, boolean ignoresCase) {
        this.pattern = pattern;
        this.ignoresCase = ignoresCase || CASE_FLAG.matcher(pattern).find();
    }

    /** A bound on the steps of the pattern's program. Errors of syntax are left to RE2/J. */
    static long check(String pattern, boolean ignoresCase) {
        if (pattern.length() > MAX_STEPS) {
            throw tooLarge(pattern);
        }
        return new RegexLimits(pattern, ignoresCase).measure();
    }

    static RunfoldException tooLarge(String pattern) {
        return new RunfoldException(
                ErrorCode.LIMIT_EXCEEDED,
                "the pattern " + Failures.quote(pattern) + " is too large; with its repeats written out it may have "
                        + MAX_STEPS + " steps, and " + MAX_GROUPS + " groups that capture");
    }

    private long measure() {
        Deque<Long> groupStarts = new ArrayDeque<>();
        int captures = 0;
        Matcher token = TOKEN.matcher(pattern);
        for (int at = 0; token.region(at, pattern.length()).lookingAt(); ) {
            at = token.end();
            if (token.group("quoted") != null) {
                token.group("quoted").codePoints().forEach(character -> atom(range(character, character)));
            } else if (token.group("least") != null) {
                long count = Math.max(
                        Long.parseLong(token.group("least")),
                        token.group("most") == null ? 1 : Long.parseLong(token.group("most")));
                grow(last * Math.max(0, count - 1) + count + 1);
            } else if (token.group().startsWith("[")) {
                at = characterClass(at);
            } else if (token.group("flags") == null) {
                switch (token.group()) {
                    case "(" -> {
                        captures += !pattern.startsWith("?", at)
                                        || pattern.startsWith("?P", at)
                                        || pattern.startsWith("?<", at)
                                ? 1
                                : 0;
                        groupStarts.push(steps);
                        atom(2);
                    }
                    case ")" -> last = steps - (groupStarts.isEmpty() ? 0 : groupStarts.pop());
                    case "*", "+", "?" -> grow(2);
                    default ->
                        atom(
                                token.group("unicode") != null
                                        ? UNICODE_CLASS_STEPS
                                        : range(codePoint(token.group()), codePoint(token.group())));
                }
            }
            if (steps > MAX_STEPS || captures > MAX_GROUPS) {
                throw tooLarge(pattern);
            }
        }
        return steps;
    }

    /** Reads the items of a class, and returns where it ends. */
    private int characterClass(int start) {
        Matcher item = CLASS_ITEM.matcher(pattern);
        int at = start;
        // The items cost once, however often the class is repeated.
        long items = 0;
        while ((at == start || !pattern.startsWith("]", at))
                && item.region(at, pattern.length()).lookingAt()) {
            String low = item.group("low");
            if (low != null) {
                items += range(codePoint(low), codePoint(Objects.requireNonNullElse(item.group("high"), low))) - 1;
            }
            items += item.group("unicode") == null ? 0 : UNICODE_CLASS_STEPS;
            at = item.end();
        }
        steps += items;
        atom(1);
        return Math.min(at + 1, pattern.length());
    }

    /** The steps of a range of characters. Without regard to case, each of them is looked at. */
    private long range(int low, int high) {
        if (!ignoresCase || (low <= 'A' && high >= LAST_FOLDED)) {
            return 1;
        } else if (low <= LAST_UNFOLDABLE && high >= FIRST_UNFOLDABLE) {
            throw Failures.invalidArgument("the pattern " + Failures.quote(pattern)
                    + " cannot ignore case, since it takes in a letter from U+1C80 to U+1C88");
        }
        return 1L + Math.max(0, Math.min(high, LAST_FOLDED) - low) / 100;
    }

    /** An escape such as that of a tab is taken for its letter, which is near enough here. */
    private static int codePoint(String character) {
        if (character.startsWith("\\x")) {
            return Objects.requireNonNullElse(
                    Ints.tryParse(CharMatcher.anyOf("{}").removeFrom(character.substring(2)), 16), 0);
        }
        return character.matches("\\\\[0-7]+")
                ? Integer.parseInt(character.substring(1), 8)
                : character.codePointBefore(character.length());
    }

    private void atom(long size) {
        last = 0;
        grow(size);
    }

    private void grow(long more) {
        steps += more;
        last += more;
    }
}
