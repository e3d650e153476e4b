package dev.runfold.engine.expr;

import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;

/** The errors that values cause. */
public final class Failures {
    private static final int MAX_QUOTED = 80;

    private Failures() {}

    /** A user's value for a message: cut short, and without control characters. */
    public static String quote(String value) {
        String shown = value.length() > MAX_QUOTED ? value.substring(0, MAX_QUOTED) + "..." : value;
        return "'" + shown.replaceAll("\\p{Cc}", "?") + "'";
    }

    public static RunfoldException invalid(String message) {
        return new RunfoldException(ErrorCode.INVALID_DATA, message);
    }

    public static RunfoldException invalidArgument(String message) {
        return new RunfoldException(ErrorCode.INVALID_STATEMENT, message);
    }

    public static RunfoldException overflow(String what) {
        return new RunfoldException(ErrorCode.OUT_OF_RANGE, what + " does not fit INT, a 64-bit integer");
    }

    public static RunfoldException tooLong(String interval) {
        return new RunfoldException(
                ErrorCode.OUT_OF_RANGE, interval + " is longer than an INTERVAL can be, about 292 years");
    }

    public static RunfoldException divisionByZero(String what) {
        return new RunfoldException(ErrorCode.OUT_OF_RANGE, "division by zero in " + what);
    }
}
