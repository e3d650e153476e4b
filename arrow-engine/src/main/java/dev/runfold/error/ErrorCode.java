package dev.runfold.error;

/** The stable cause of a failure. */
public enum ErrorCode {
    /** The statement does not parse. */
    SYNTAX_ERROR("INVALID_ARGUMENT"),
    /** No such column, function or stage. */
    UNKNOWN_NAME("INVALID_ARGUMENT"),
    /** A value or column has a type that does not fit its place. */
    TYPE_MISMATCH("INVALID_ARGUMENT"),
    /** The statement parses, but breaks a rule of the language or the data model. */
    INVALID_STATEMENT("INVALID_ARGUMENT"),
    /** Shards could not count these distinct values exactly. The message says what to run instead. */
    DISTINCT_REFUSED("INVALID_ARGUMENT"),
    /** A value or row cannot be read or stored. */
    INVALID_DATA("INVALID_ARGUMENT"),
    /** A statement, value or message is past a fixed limit. */
    LIMIT_EXCEEDED("INVALID_ARGUMENT"),
    /** A result does not fit its type. */
    OUT_OF_RANGE("OUT_OF_RANGE"),
    /** No such group or measure. */
    NOT_FOUND("NOT_FOUND"),
    /** The group, measure or column is there already. */
    ALREADY_EXISTS("ALREADY_EXISTS"),
    /** The request is sound, but not in the present state. */
    FAILED_PRECONDITION("FAILED_PRECONDITION"),
    /** The memory budget was used up. */
    RESOURCE_EXHAUSTED("RESOURCE_EXHAUSTED"),
    /** The query ran past its time limit. */
    DEADLINE_EXCEEDED("DEADLINE_EXCEEDED"),
    /** The caller cancelled the query. */
    CANCELLED("CANCELLED"),
    /** Credentials are missing or wrong. */
    UNAUTHENTICATED("UNAUTHENTICATED"),
    /** The caller lacks a right on the group. */
    PERMISSION_DENIED("PERMISSION_DENIED"),
    /** A file or peer cannot be reached, or the database is closed. */
    UNAVAILABLE("UNAVAILABLE"),
    /** A write failed part-way. Some shards may hold their share of it. Writing it again is safe, except in append mode. */
    OUTCOME_UNKNOWN("UNKNOWN"),
    /** A stored file is damaged. */
    DATA_CORRUPTED("DATA_LOSS"),
    /** A stored file comes from a newer release. */
    FORMAT_TOO_NEW("FAILED_PRECONDITION"),
    /** A client asked for a part of its protocol that Runfold does not have, such as transactions. */
    UNSUPPORTED("UNIMPLEMENTED"),
    /** A fault in Runfold. */
    INTERNAL("INTERNAL");

    private final String grpcStatus;

    ErrorCode(String grpcStatus) {
        this.grpcStatus = grpcStatus;
    }

    /** Returns the name of the gRPC status that a server answers with. */
    public String grpcStatus() {
        return grpcStatus;
    }

    /** Whether the fault lies with the database's state and not with the request, which may succeed later. */
    public boolean isRetryable() {
        return switch (this) {
            case RESOURCE_EXHAUSTED,
                    DEADLINE_EXCEEDED,
                    CANCELLED,
                    UNAVAILABLE,
                    OUTCOME_UNKNOWN,
                    DATA_CORRUPTED,
                    FORMAT_TOO_NEW,
                    INTERNAL -> true;
            default -> false;
        };
    }
}
