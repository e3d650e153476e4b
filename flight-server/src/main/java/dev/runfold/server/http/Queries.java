package dev.runfold.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.runfold.engine.Engine;
import dev.runfold.engine.Prepared;
import dev.runfold.engine.ResultReader;
import dev.runfold.engine.access.Session;
import dev.runfold.error.ErrorCode;
import dev.runfold.server.collect.Compression;
import dev.runfold.server.limit.Body;
import dev.runfold.server.ops.QueryLog;
import dev.runfold.server.output.CsvPrinter;
import dev.runfold.server.output.JsonPrinter;
import dev.runfold.server.output.RowPrinter;
import io.netty.handler.codec.http.HttpResponseStatus;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.charset.CharacterCodingException;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowStreamWriter;
import org.apache.arrow.vector.ipc.WriteChannel;
import org.apache.arrow.vector.ipc.message.ArrowRecordBatch;
import org.apache.arrow.vector.ipc.message.IpcOption;
import org.apache.arrow.vector.ipc.message.MessageSerializer;
import org.apache.arrow.vector.types.pojo.Schema;

/** {@code POST /query}: runs the statement in the body, only as fast as the client reads its result. */
final class Queries implements Endpoint {
    /** How a form starts, and no statement does. The type cannot tell, since curl calls every body a form. */
    private static final Pattern FORM = Pattern.compile("\\w+=");

    private final Engine engine;
    private final QueryLog log;

    Queries(Engine engine, QueryLog log) {
        this.engine = engine;
        this.log = log;
    }

    @Override
    public void answer(Request request, Exchange exchange) throws IOException {
        if (request.compression() != Compression.NONE) {
            throw Refusal.unsupportedType("a statement cannot be compressed");
        }
        String text = text(exchange.readBody());
        String influxQl =
                FORM.matcher(text).lookingAt() ? Request.last(Request.parseForm(text), "q") : request.parameter("q");
        if (!influxQl.isEmpty()) {
            InfluxWrites.answerQuery(influxQl, exchange);
            return;
        }
        ResultFormat format = ResultFormat.accepted(request.header("accept"));
        Run run = new Run(exchange, format);
        long start = System.nanoTime();
        ErrorCode failure = null;
        try {
            run.run(text);
        } catch (IOException | RuntimeException | Error e) {
            Refusal refusal = Refusal.of(exchange.causeOf(e), false);
            failure = refusal.code();
            run.appendError(refusal);
            throw refusal;
        } finally {
            log.statementEnded(exchange.caller().name(), text, start, run.rows, failure);
        }
    }

    private static String text(Body body) {
        try {
            String text = UTF_8.newDecoder()
                    .decode(ByteBuffer.wrap(body.bytes(), 0, body.length()))
                    .toString();
            return text.startsWith("\uFEFF") ? text.substring(1) : text;
        } catch (CharacterCodingException e) {
            throw Refusal.invalid("the statement is not UTF-8");
        }
    }

    /** One statement's way to the client. */
    private final class Run {
        private final Exchange exchange;
        private final Response response;
        private final ResultFormat format;
        private final Writer text;
        private long rows;

        Run(Exchange exchange, ResultFormat format) {
            this.exchange = exchange;
            this.format = format;
            response = exchange.response();
            text = new BufferedWriter(new OutputStreamWriter(response.out(), UTF_8));
        }

        void run(String sql) throws IOException {
            Session session = exchange.caller().session();
            Prepared prepared = engine.prepare(sql, session, List.of());
            exchange.requireOpen();
            try (ResultReader result = engine.run(prepared, session, List.of(), exchange::onFailure)) {
                if (!prepared.returnsRows()) {
                    rows = result.rowsWritten();
                    log.updated(result);
                    response.sendJson(
                            HttpResponseStatus.OK, Map.of(result.isDelete() ? "rows_deleted" : "rows_written", rows));
                    return;
                }
                response.header("content-type", format.contentType());
                switch (format) {
                    case JSON -> print(result, new JsonPrinter(text));
                    case CSV ->
                        print(result, new CsvPrinter(text, prepared.schema().getFields(), false));
                    case ARROW -> sendArrow(result, prepared.schema());
                }
            }
            response.end();
        }

        void appendError(Refusal refusal) throws IOException {
            if (response.isStarted()) {
                text.flush();
                response.out().write(format.errorSuffix(refusal));
            }
        }

        private void print(ResultReader result, RowPrinter printer) throws IOException {
            while (result.loadNextBatch()) {
                VectorSchemaRoot batch = result.getVectorSchemaRoot();
                List<FieldVector> columns = batch.getFieldVectors();
                for (int row = 0; row < batch.getRowCount(); row++) {
                    printer.row(columns, row);
                    exchange.flushIfFull();
                }
                afterBatch(result, batch.getRowCount());
            }
            printer.end();
            text.flush();
        }

        private void sendArrow(ResultReader result, Schema schema) throws IOException {
            WriteChannel out = new WriteChannel(Channels.newChannel(response.out()));
            MessageSerializer.serialize(out, schema);
            while (true) {
                int count;
                try (ArrowRecordBatch batch = result.nextRecordBatch()) {
                    if (batch == null) {
                        break;
                    }
                    MessageSerializer.serialize(out, batch);
                    count = batch.getLength();
                }
                exchange.flushIfFull();
                afterBatch(result, count);
            }
            ArrowStreamWriter.writeEndOfStream(out, IpcOption.DEFAULT);
        }

        /** Until the status has left, rows are held back, so that a short result's failure has a status of its own. */
        private void afterBatch(ResultReader result, int count) throws IOException {
            rows += count;
            log.rowsSent(count);
            if (response.isStarted() && !result.isReady()) {
                text.flush();
                exchange.flush();
            }
        }
    }
}
