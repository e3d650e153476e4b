package dev.runfold.engine.sql.ast;

import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.util.function.Supplier;

/** A place in a statement. Lines and columns count from 1. */
public record Position(int line, int column) {
    /** For a tree that was not parsed from text. */
    public static final Position NONE = new Position(0, 0);

    public RunfoldException error(ErrorCode code, String message) {
        return new RunfoldException(code, line == 0 ? message : "line " + line + ", column " + column + ": " + message);
    }

    /** Runs a step that knows nothing of statements, and gives its errors this position. */
    public <T> T locate(Supplier<T> step) {
        try {
            return step.get();
        } catch (RunfoldException e) {
            throw error(e.code(), String.valueOf(e.getMessage()));
        }
    }

    /** As {@link #locate}, for a step with no result. */
    public void check(Runnable step) {
        locate(() -> {
            step.run();
            return this;
        });
    }
}
