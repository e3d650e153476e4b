package dev.runfold.error;

import org.jspecify.annotations.Nullable;

/** Any failure that Runfold reports. The message is written for the user, and names the cause and the place. */
public final class RunfoldException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final ErrorCode code;

    /** Makes a failure with no underlying exception. */
    public RunfoldException(ErrorCode code, String message) {
        this(code, message, null);
    }

    /** Makes a failure that {@code cause} led to. */
    public RunfoldException(ErrorCode code, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.code = code;
    }

    /** Returns the cause as a code that is stable across releases. */
    public ErrorCode code() {
        return code;
    }
}
