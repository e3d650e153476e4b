package dev.runfold.server.http;

import com.google.common.collect.ImmutableMap;
import dev.runfold.engine.access.Right;
import dev.runfold.engine.access.Session;
import dev.runfold.ingest.collector.LineProtocol;
import dev.runfold.ingest.collector.Outcome;
import dev.runfold.ingest.collector.Precision;
import dev.runfold.ingest.report.Printable;
import dev.runfold.server.collect.Compression;
import dev.runfold.server.collect.PointStore;
import dev.runfold.server.limit.Body;
import dev.runfold.server.wire.Failures;
import io.netty.handler.codec.http.HttpResponseStatus;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** InfluxDB's write paths, and the little else that its writers ask for. */
final class InfluxWrites implements Endpoint {
    /** The release of InfluxDB that has the first two paths. Clients only check that there is one. */
    private static final String INFLUX_VERSION = "1.8.0-runfold";

    /** As Telegraf and InfluxDB's exports write it. */
    private static final Pattern CREATE_DATABASE = Pattern.compile(
            "\\s*CREATE\\s+DATABASE\\s+(?:\"((?:[^\"\\\\]++|\\\\.){1,999}+)\"|(\\w+))(?:\\s+WITH\\s+NAME\\s+\"?\\w+\"?)?[\\s;]*",
            Pattern.CASE_INSENSITIVE);

    private static final Set<String> DEFAULT_POLICIES = Set.of("", "autogen", "default");

    enum Version {
        V1,
        V2,
        V3
    }

    private final PointStore points;
    private final Version version;

    InfluxWrites(PointStore points, Version version) {
        this.points = points;
        this.version = version;
    }

    static void ping(Response response) {
        response.header("x-influxdb-version", INFLUX_VERSION).sendNoContent();
    }

    /** Writers send CREATE DATABASE first. Their first write creates the group, so this only checks the right. */
    static void answerQuery(String influxQl, Exchange exchange) {
        Matcher create = CREATE_DATABASE.matcher(influxQl);
        if (!create.matches()) {
            throw Failures.unsupported(
                    "InfluxQL in the parameter q, but for a plain CREATE DATABASE; send SQL as the body");
        }
        String group =
                create.group(1) == null ? create.group(2) : create.group(1).replaceAll("\\\\(.)", "$1");
        exchange.caller().session().require(Right.WRITE, group);
        exchange.response()
                .header("x-influxdb-version", INFLUX_VERSION)
                .sendJson(HttpResponseStatus.OK, Map.of("results", List.of(Map.of("statement_id", 0))));
    }

    @Override
    public void answer(Request request, Exchange exchange) {
        Session session = exchange.caller().session();
        String group = group(request, session);
        session.require(Right.WRITE, group);
        if (request.parameter("accept_partial").equalsIgnoreCase("false")) {
            throw Failures.unsupported("accept_partial=false, since a body's good lines are stored as they are read");
        }
        Precision precision = precision(request.parameter("precision"));
        Compression compression = request.compression();
        Body body = exchange.readBody();
        Outcome outcome = points.store(new LineProtocol(precision, points.now()), body, compression, group, session);
        if (outcome.refused() > 0) {
            // InfluxDB's clients do not retry a batch whose error says "partial write".
            throw Refusal.invalid("partial write: " + outcome.message());
        }
        ping(exchange.response());
    }

    @Override
    public void refuse(Request request, Response response, Refusal refusal) {
        response.sendJson(
                refusal.status(),
                ImmutableMap.of(
                        version == Version.V2 ? "message" : "error",
                        refusal.message(),
                        "code",
                        refusal.code().name()));
    }

    /** A retention policy keeps its points apart, so it is a group of its own, named as InfluxDB 2 and 3 name it. */
    private String group(Request request, Session session) {
        String bucket = version == Version.V2 ? request.parameter("bucket") : "";
        int slash = bucket.lastIndexOf('/');
        String database = slash < 0 ? bucket : bucket.substring(0, slash);
        String policy = slash < 0 ? request.parameter("rp") : bucket.substring(slash + 1);
        return (database.isEmpty() ? session.defaultGroup() : database)
                + (DEFAULT_POLICIES.contains(policy) ? "" : "/" + policy);
    }

    private Precision precision(String name) {
        if (name.isEmpty()) {
            return version == Version.V3 ? Precision.AUTO : Precision.NANOSECONDS;
        }
        Precision precision = Precision.named(name);
        if (precision == null) {
            throw Refusal.invalid("the precision must be ns, us, ms, s, m or h, found " + Printable.quote(name));
        }
        return precision;
    }
}
