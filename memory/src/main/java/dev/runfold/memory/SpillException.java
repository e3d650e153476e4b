package dev.runfold.memory;

import org.jspecify.annotations.Nullable;

/** A spill file could not be written or read. The message is worded for the user. */
public final class SpillException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    SpillException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
