package dev.runfold.server.http;

import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.server.limit.Body;
import dev.runfold.server.wire.Failures;
import io.grpc.Status;
import io.netty.handler.codec.http.HttpResponseStatus;

/** A failure with the HTTP status that it is answered with. */
final class Refusal extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final int status;
    private final ErrorCode code;

    Refusal(HttpResponseStatus status, ErrorCode code, String message) {
        super(message, null, false, false);
        this.status = status.code();
        this.code = code;
    }

    /**
     * The failure as a client may see it. A collector gets 503 for all that it should send again, since each drops its
     * batch at some other status: Prometheus and Telegraf at 429, and OpenTelemetry at 500.
     */
    static Refusal of(Throwable failure, boolean forCollector) {
        if (failure instanceof Refusal refusal) {
            return refusal;
        }
        if (failure instanceof Body.TooLargeException) {
            return new Refusal(
                    HttpResponseStatus.REQUEST_ENTITY_TOO_LARGE,
                    ErrorCode.LIMIT_EXCEEDED,
                    String.valueOf(failure.getMessage()));
        }
        RunfoldException known = Failures.explain(failure);
        ErrorCode code = known.code();
        return new Refusal(
                forCollector && code.isRetryable() ? HttpResponseStatus.SERVICE_UNAVAILABLE : statusOf(code),
                code,
                String.valueOf(known.getMessage()));
    }

    static Refusal invalid(String message) {
        return new Refusal(HttpResponseStatus.BAD_REQUEST, ErrorCode.INVALID_DATA, message);
    }

    static Refusal unsupportedType(String message) {
        return new Refusal(HttpResponseStatus.UNSUPPORTED_MEDIA_TYPE, ErrorCode.UNSUPPORTED, message);
    }

    HttpResponseStatus status() {
        return HttpResponseStatus.valueOf(status);
    }

    ErrorCode code() {
        return code;
    }

    String message() {
        return String.valueOf(getMessage());
    }

    private static HttpResponseStatus statusOf(ErrorCode code) {
        return switch (Status.Code.valueOf(code.grpcStatus())) {
            case INVALID_ARGUMENT, OUT_OF_RANGE, UNIMPLEMENTED -> HttpResponseStatus.BAD_REQUEST;
            case UNAUTHENTICATED -> HttpResponseStatus.UNAUTHORIZED;
            case PERMISSION_DENIED -> HttpResponseStatus.FORBIDDEN;
            case NOT_FOUND -> HttpResponseStatus.NOT_FOUND;
            case ALREADY_EXISTS, FAILED_PRECONDITION -> HttpResponseStatus.CONFLICT;
            case UNAVAILABLE, RESOURCE_EXHAUSTED -> HttpResponseStatus.SERVICE_UNAVAILABLE;
            case DEADLINE_EXCEEDED -> HttpResponseStatus.GATEWAY_TIMEOUT;
            default -> HttpResponseStatus.INTERNAL_SERVER_ERROR;
        };
    }
}
