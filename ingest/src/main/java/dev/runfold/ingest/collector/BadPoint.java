package dev.runfold.ingest.collector;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Utf8;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.ingest.report.Printable;

/** Why one line or sample cannot be read. It has no stack trace, since a body may hold millions of bad ones. */
public final class BadPoint extends Exception {
    private static final long serialVersionUID = 1;
    private static final int QUOTED_BYTES = 256;

    private final String reason;

    BadPoint(String reason) {
        super(reason, null, false, false);
        this.reason = reason;
    }

    public String reason() {
        return reason;
    }

    RunfoldException unchecked() {
        return new RunfoldException(ErrorCode.INVALID_DATA, reason);
    }

    /** Bytes [from, to) as a message shows them. */
    static String quote(byte[] bytes, int from, int to) {
        return Printable.quote(new String(bytes, from, Math.min(to - from, QUOTED_BYTES), UTF_8));
    }

    /** Bytes [from, to), which must be UTF-8. */
    static String requireText(byte[] bytes, int from, int to) throws BadPoint {
        if (!Utf8.isWellFormed(bytes, from, to - from)) {
            throw new BadPoint(quote(bytes, from, to) + " is not valid UTF-8");
        }
        return new String(bytes, from, to - from, UTF_8);
    }
}
