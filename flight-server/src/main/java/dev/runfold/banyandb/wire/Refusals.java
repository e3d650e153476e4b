package dev.runfold.banyandb.wire;

import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;

/** The errors that all of the API's calls share. */
public final class Refusals {
    private Refusals() {}

    public static RunfoldException invalid(String message) {
        return new RunfoldException(ErrorCode.INVALID_STATEMENT, message);
    }

    public static void require(boolean holds, String message) {
        if (!holds) {
            throw invalid(message);
        }
    }

    public static RunfoldException unserved(String what) {
        return new RunfoldException(
                ErrorCode.UNSUPPORTED,
                "Runfold does not serve " + what + ": it has BanyanDB's measures, and not its streams, traces,"
                        + " properties or TopN rules; a measure query's top ranks without a rule");
    }
}
