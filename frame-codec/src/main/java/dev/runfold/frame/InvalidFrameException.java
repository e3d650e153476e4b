package dev.runfold.frame;

/** A partial breaks the frame format, or is not the one that was asked for. */
public final class InvalidFrameException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public InvalidFrameException(String message) {
        super(message);
    }
}
