package dev.runfold.banyandb.query;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnknownFieldSet;
import dev.runfold.banyandb.generated.BydbqlWire;
import dev.runfold.banyandb.generated.CommonWire;
import dev.runfold.banyandb.generated.MeasureWire.QueryRequest;
import dev.runfold.banyandb.generated.MeasureWire.QueryResponse;
import dev.runfold.banyandb.generated.ModelWire.TagProjection;
import dev.runfold.banyandb.wire.Refusals;
import dev.runfold.banyandb.wire.WireService;
import dev.runfold.banyandb.wire.WireTimes;
import dev.runfold.banyandb.wire.WireValues;
import dev.runfold.engine.Engine;
import dev.runfold.engine.Prepared;
import dev.runfold.engine.ResultReader;
import dev.runfold.engine.access.Session;
import dev.runfold.engine.expr.Expr;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.server.limit.GuardedCall;
import dev.runfold.server.ops.QueryLog;
import io.grpc.Context;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.apache.arrow.vector.VectorSchemaRoot;

/** Answers the two query calls. Points are encoded as they come, since as objects they take ten times the memory. */
public final class Queries {
    /** BydbQL for the other data models, which the grammar would call a syntax error. */
    private static final Pattern OTHER_MODEL =
            Pattern.compile("(?i)^\\s*+SHOW\\s++TOP\\b|\\bFROM\\s++(?:STREAM|TRACE|PROPERTY)\\s++\\S++\\s++IN\\b");
    /** What BydbQL's response adds around a measure's. */
    private static final int ENVELOPE_BYTES = 8;

    private final Engine engine;
    private final QueryLog log;

    public Queries(Engine engine, QueryLog log) {
        this.engine = engine;
        this.log = log;
    }

    public byte[] measure(byte[] bytes) {
        QueryRequest request = WireService.parse(QueryRequest.parser(), bytes);
        String text = "QueryRequest on " + request.getName() + " in " + String.join(", ", request.getGroupsList());
        return logged(text, response -> {
                    MeasureQuery query = new MeasureQuery(request, engine.catalog(), response.session);
                    if (query.passesGate()) {
                        response.run(new Prepared(query.analyze(true)), List.of(), request.getTagProjection());
                    }
                    response.add(QueryResponse.newBuilder().putAllGroupStatuses(query.statuses()));
                })
                .toByteArray();
    }

    public byte[] bydbql(byte[] bytes) {
        BydbqlWire.QueryRequest request = WireService.parse(BydbqlWire.QueryRequest.parser(), bytes);
        ByteString result = logged(request.getQuery(), response -> {
            List<Expr.Literal> parameters =
                    request.getParamsList().stream().map(WireValues::literal).toList();
            response.run(
                    prepare(request.getQuery(), parameters, response.session),
                    parameters,
                    TagProjection.getDefaultInstance());
        });
        return UnknownFieldSet.newBuilder()
                .mergeLengthDelimitedField(BydbqlWire.QueryResponse.MEASURE_RESULT_FIELD_NUMBER, result)
                .build()
                .toByteArray();
    }

    private Prepared prepare(String text, List<Expr.Literal> parameters, Session session) {
        try {
            Prepared statement = engine.prepare(text, session, parameters);
            Refusals.require(
                    statement.returnsRows(),
                    "this call runs queries only; send other statements over Arrow Flight, on the same port");
            return statement;
        } catch (RunfoldException e) {
            throw e.code() == ErrorCode.SYNTAX_ERROR
                            && OTHER_MODEL.matcher(text).find()
                    ? Refusals.unserved("this query")
                    : e;
        }
    }

    private ByteString logged(String text, Consumer<Response> answer) {
        long start = System.nanoTime();
        Response response = new Response();
        ErrorCode failure = ErrorCode.INTERNAL;
        try {
            answer.accept(response);
            failure = null;
            log.rowsSent(response.points);
            return response.encoded.toByteString();
        } catch (RunfoldException e) {
            failure = e.code();
            throw e;
        } finally {
            response.call.hold(-response.held);
            log.statementEnded(response.call.caller().name(), text, start, response.points, failure);
        }
    }

    private static CommonWire.Trace trace(List<String> profile, long start, long end) {
        CommonWire.Span.Builder span = CommonWire.Span.newBuilder()
                .setMessage("measure query")
                .setStartTime(WireTimes.of(start))
                .setEndTime(WireTimes.of(end))
                .setDuration(end - start)
                .addTags(CommonWire.Tag.newBuilder().setKey("profile").setValue(String.join("\n", profile)));
        return CommonWire.Trace.newBuilder()
                .setTraceId(UUID.randomUUID().toString())
                .addSpans(span)
                .build();
    }

    /** One {@code QueryResponse}, put together from parts: protobuf reads messages that follow each other as one. */
    private final class Response {
        final GuardedCall<?, ?> call = GuardedCall.current();
        final Session session = call.caller().session();
        final ByteString.Output encoded = ByteString.newOutput();
        long points;
        long held;

        void run(Prepared statement, List<Expr.Literal> parameters, TagProjection projection) {
            PointLayout layout = new PointLayout(statement.statement().action(), projection);
            long start = engine.settings().now();
            Context context = Context.current();
            try (ResultReader result = engine.run(
                    statement,
                    session,
                    parameters,
                    cancel -> context.addListener(ended -> cancel.run(), Runnable::run))) {
                VectorSchemaRoot batch = result.getVectorSchemaRoot();
                while (result.loadNextBatch()) {
                    for (int row = 0; row < batch.getRowCount(); row++) {
                        add(QueryResponse.newBuilder().addDataPoints(layout.point(batch, row)));
                        points++;
                    }
                    call.hold(encoded.size() - held);
                    held = encoded.size();
                }
                if (!result.trace().isEmpty()) {
                    add(QueryResponse.newBuilder()
                            .setTrace(trace(
                                    result.trace(), start, engine.settings().now())));
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        void add(QueryResponse.Builder part) {
            byte[] bytes = part.build().toByteArray();
            long budget = engine.settings().queryMemory();
            if (encoded.size() + bytes.length + ENVELOPE_BYTES > Math.min(budget, WireService.MAX_RESPONSE_BYTES)) {
                String limit = budget < WireService.MAX_RESPONSE_BYTES
                        ? "the query's memory (--query-memory)"
                        : "the 16 MiB that clients accept";
                throw new RunfoldException(
                        ErrorCode.RESOURCE_EXHAUSTED,
                        "after " + points + " points the response is larger than " + limit
                                + "; ask for fewer, or send the same query to Arrow Flight on this port, which streams"
                                + " a result of any size");
            }
            encoded.write(bytes, 0, bytes.length);
        }
    }
}
