package dev.runfold.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.ImmutableMap;
import dev.runfold.engine.Engine;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.server.auth.Authenticator;
import dev.runfold.server.collect.PointStore;
import dev.runfold.server.limit.CallGuard;
import dev.runfold.server.limit.Reservation;
import dev.runfold.server.ops.Metrics;
import dev.runfold.server.ops.QueryLog;
import dev.runfold.server.wire.Failures;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpResponseStatus;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;

/** Finds a request's endpoint, checks and admits its caller, and turns what the endpoint throws into a response. */
public final class Routes {
    public static final String METRICS_PATH = "/metrics";

    private enum Kind {
        /** A GET that needs no credentials. */
        PROBE,
        GET,
        POST,
        /** A POST of a collector, which may send it again. */
        WRITE
    }

    private record Route(Kind kind, Endpoint endpoint) {}

    private final Map<String, Route> byPath = new LinkedHashMap<>();
    private final BrowserCheck browsers;
    private final Authenticator authenticator;
    private final CallGuard guard;
    private final Metrics metrics;
    private volatile boolean stopping;

    /** Has only the probes and the metrics. {@code host} is the name that the server listens on. */
    public Routes(String host, Authenticator authenticator, CallGuard guard, Metrics metrics) {
        browsers = new BrowserCheck(host, authenticator.hasUsers());
        this.authenticator = authenticator;
        this.guard = guard;
        this.metrics = metrics;
        add(
                "/health",
                Kind.PROBE,
                (request, exchange) -> exchange.response()
                        .sendJson(HttpResponseStatus.OK, ImmutableMap.of("name", "runfold", "status", "pass")));
        add("/ping", Kind.PROBE, (request, exchange) -> InfluxWrites.ping(exchange.response()));
        add(
                METRICS_PATH,
                Kind.GET,
                (request, exchange) -> exchange.response()
                        .send(
                                HttpResponseStatus.OK,
                                "text/plain; version=0.0.4; charset=utf-8",
                                metrics.scrape().getBytes(UTF_8)));
    }

    /** Adds the paths that read and write data. */
    public Routes withData(Engine engine, QueryLog log, PointStore points) {
        add("/query", Kind.POST, new Queries(engine, log));
        add("/write", Kind.WRITE, new InfluxWrites(points, InfluxWrites.Version.V1));
        add("/api/v2/write", Kind.WRITE, new InfluxWrites(points, InfluxWrites.Version.V2));
        add("/api/v3/write_lp", Kind.WRITE, new InfluxWrites(points, InfluxWrites.Version.V3));
        add("/api/v1/write", Kind.WRITE, new PrometheusWrites(points));
        add("/v1/metrics", Kind.WRITE, new OtlpWrites(points));
        return this;
    }

    /** Refuses the requests that still come on open connections. */
    void stop() {
        stopping = true;
    }

    Reservation newReservation() {
        return guard.newReservation();
    }

    void handle(Exchange exchange) {
        Request request;
        try {
            request = new Request(exchange.head());
        } catch (Refusal malformed) {
            exchange.response().closeAfterwards();
            refuseUnrouted(exchange, malformed);
            return;
        }
        Route route = byPath.get(request.path());
        if (route == null) {
            refuseUnrouted(
                    exchange,
                    new Refusal(
                            HttpResponseStatus.NOT_FOUND,
                            ErrorCode.NOT_FOUND,
                            "no such path; this port has " + String.join(", ", byPath.keySet())));
            return;
        }
        String status = "OK";
        try {
            admit(request, exchange, route.kind());
            route.endpoint().answer(request, exchange);
        } catch (IOException | RuntimeException | Error e) {
            Refusal refusal = Refusal.of(e, route.kind() == Kind.WRITE);
            status = refusal.code().grpcStatus();
            if (!exchange.response().isStarted()) {
                route.endpoint().refuse(request, withHeaders(exchange.response(), refusal), refusal);
            }
        } finally {
            exchange.response().abortUnlessFinished();
        }
        metrics.callEnded(request.path(), status);
    }

    private void admit(Request request, Exchange exchange, Kind kind) {
        browsers.check(request);
        boolean posts = kind == Kind.POST || kind == Kind.WRITE;
        HttpMethod method = request.method();
        if (posts
                ? !method.equals(HttpMethod.POST)
                : !(method.equals(HttpMethod.GET) || method.equals(HttpMethod.HEAD))) {
            String allowed = posts ? "POST" : "GET, HEAD";
            exchange.response().header("allow", allowed);
            throw new Refusal(
                    HttpResponseStatus.METHOD_NOT_ALLOWED, ErrorCode.UNSUPPORTED, request.path() + " takes " + allowed);
        }
        if (stopping) {
            exchange.response().closeAfterwards();
            throw new RunfoldException(ErrorCode.UNAVAILABLE, "the server is shutting down");
        }
        if (kind != Kind.PROBE) {
            exchange.setCaller(authenticator.authenticate(request.credentials()));
        }
        // Probes and metrics matter most when the server is full.
        if (posts) {
            guard.admit(exchange);
            exchange.response().whenSent(() -> guard.release(exchange));
        }
    }

    /** All unknown paths share one name in the metrics, since each name gets its own meters. */
    private void refuseUnrouted(Exchange exchange, Refusal refusal) {
        Endpoint.sendError(exchange.response(), refusal);
        metrics.callEnded("/unknown", refusal.code().grpcStatus());
    }

    private static Response withHeaders(Response response, Refusal refusal) {
        if (refusal.status().equals(HttpResponseStatus.UNAUTHORIZED)) {
            response.header("www-authenticate", "Basic realm=\"runfold\"");
        } else if (refusal.status().equals(HttpResponseStatus.SERVICE_UNAVAILABLE)) {
            response.header("retry-after", 1);
        }
        return response.header(Failures.CODE.name(), refusal.code().name());
    }

    private void add(String path, Kind kind, Endpoint endpoint) {
        byPath.put(path, new Route(kind, endpoint));
    }
}
