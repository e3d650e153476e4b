package dev.runfold.cli.console;

import com.google.common.base.Throwables;
import dev.runfold.error.RunfoldException;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.util.Objects;
import org.slf4j.LoggerFactory;

/** Turns any failure into a message for the user. */
public final class Failures {
    private Failures() {}

    public static String describe(Throwable failure) {
        LoggerFactory.getLogger(Failures.class).debug("The command failed", failure);
        for (Throwable cause : Throwables.getCausalChain(failure)) {
            String message = Objects.requireNonNullElse(
                    cause.getMessage(), cause.getClass().getSimpleName());
            if (cause instanceof OutOfMemoryError) {
                return "out of memory (" + message + "); give Java more, as in RUNFOLD_JAVA_OPTS=-Xmx2g";
            } else if (cause instanceof NoSuchFileException) {
                return message + ": no such file or directory";
            } else if (cause instanceof AccessDeniedException) {
                return message + ": permission denied";
            } else if (cause instanceof RunfoldException || cause instanceof IOException) {
                return message;
            }
        }
        return "a fault in Runfold: " + failure;
    }
}
