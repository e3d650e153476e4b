package dev.runfold.server.http;

import com.google.common.collect.ImmutableMap;
import java.io.IOException;

/** What answers at one path, on a worker thread that is free to block. */
@FunctionalInterface
interface Endpoint {
    /** Finishes the response, or throws. */
    void answer(Request request, Exchange exchange) throws IOException;

    /** Sends an error in the form that this path's clients read. */
    default void refuse(Request request, Response response, Refusal refusal) {
        sendError(response, refusal);
    }

    static void sendError(Response response, Refusal refusal) {
        response.sendJson(
                refusal.status(),
                ImmutableMap.of(
                        "error", refusal.message(), "code", refusal.code().name()));
    }
}
