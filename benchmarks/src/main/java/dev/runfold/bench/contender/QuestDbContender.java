package dev.runfold.bench.contender;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.runfold.bench.workload.Dataset;
import dev.runfold.bench.workload.Query;
import dev.runfold.bench.workload.Table;
import dev.runfold.bench.workload.Workload;
import dev.runfold.engine.expr.Times;
import dev.runfold.memory.DataType;
import io.questdb.ServerConfiguration;
import io.questdb.ServerMain;
import io.questdb.cairo.CairoEngine;
import io.questdb.cairo.TableWriter;
import io.questdb.log.LogFactory;
import io.questdb.network.Net;
import io.questdb.std.str.Utf8String;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.Float8Vector;
import org.apache.arrow.vector.TimeStampVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.VectorSchemaRoot;

/**
 * QuestDB in this process, asked over HTTP on loopback. A timed run has it count the rows and send only one, which
 * spares it the JSON. Tags that repeat are symbols, and those of the series are indexed.
 */
public final class QuestDbContender implements Contender {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final int BATCHES_PER_COMMIT = 40;

    private final Path directory;
    private final Workload workload;
    private final ServerMain server;

    public QuestDbContender(Path directory, Workload workload, int threads) throws IOException {
        this.directory = directory;
        this.workload = workload;
        Map<String, String> settings = new HashMap<>();
        settings.put("QDB_SHARED_QUERY_WORKER_COUNT", Integer.toString(threads));
        // With few workers these are off by default.
        for (String parallel : List.of("GROUPBY", "FILTER", "TOPK")) {
            settings.put("QDB_CAIRO_SQL_PARALLEL_" + parallel + "_ENABLED", "true");
        }
        server = startServer(directory, settings);
    }

    /** Starts a server that listens on loopback alone, and sends no telemetry. */
    public static ServerMain startServer(Path directory, Map<String, String> more) throws IOException {
        Path logSettings = Files.createDirectories(directory.resolve("conf")).resolve("log.conf");
        Files.writeString(
                logSettings,
                "writers=file\nw.file.class=io.questdb.log.LogFileWriter\nw.file.level=ERROR\nw.file.location="
                        + directory.resolve("questdb.log") + "\n");
        System.setProperty(LogFactory.CONFIG_SYSTEM_PROPERTY, logSettings.toString());
        Map<String, String> settings = new HashMap<>(Map.of(
                "QDB_HTTP_BIND_TO", "127.0.0.1:0", "QDB_HTTP_NET_BIND_TO", "127.0.0.1:0", "QDB_QUERY_TIMEOUT", "10m"));
        for (String listener : List.of("TELEMETRY", "HTTP_MIN", "PG", "LINE_TCP", "LINE_UDP")) {
            settings.put("QDB_" + listener + "_ENABLED", "false");
        }
        settings.putAll(more);
        ServerMain server = ServerMain.create(directory.toString(), settings);
        ServerConfiguration applied = server.getConfiguration();
        if (applied.getHttpServerConfiguration().getBindIPv4Address() != Net.parseIPv4("127.0.0.1")
                || applied.getCairoConfiguration().getTelemetryConfiguration().getEnabled()
                || applied.getPGWireConfiguration().isEnabled()
                || applied.getLineTcpReceiverConfiguration().isEnabled()
                || applied.getHttpMinServerConfiguration().isEnabled()) {
            server.close();
            throw new IllegalStateException("QuestDB ignored the settings that keep it to this machine");
        }
        server.start();
        return server;
    }

    @Override
    public void load(Dataset data) throws IOException {
        Table table = data.table();
        String columns = table.columns().stream()
                .map(column -> declaration(table, column))
                .collect(Collectors.joining(", "));
        get(
                        "CREATE TABLE " + table.tableName() + " (time TIMESTAMP, " + columns
                                + ") TIMESTAMP(time) PARTITION BY DAY BYPASS WAL",
                        "")
                .close();
        CairoEngine engine = server.getEngine();
        try (TableWriter writer = engine.getWriter(engine.verifyTableName(table.tableName()), "benchmark")) {
            int batches = 0;
            for (VectorSchemaRoot batch : data.batches()) {
                write(table.columns(), batch, writer);
                if (++batches % BATCHES_PER_COMMIT == 0) {
                    writer.commit();
                }
            }
            writer.commit();
        }
    }

    @Override
    public void settle() {
        // Closing the writer trims its files to their contents.
        server.getEngine().releaseAllWriters();
    }

    @Override
    public long bytes() throws IOException {
        return Directories.bytes(directory
                .resolve("db")
                .resolve(
                        server.getEngine().verifyTableName(workload.tableName()).getDirName()));
    }

    @Override
    public List<Asker> askers(Query query) {
        String sql = query.questDb();
        if (sql == null) {
            return List.of();
        }
        return List.of(new Asker() {
            @Override
            public long run() throws IOException {
                try (InputStream reply = get(sql, "&count=true&limit=0,1")) {
                    return JSON.readTree(reply).path("count").asLong(-1);
                }
            }

            @Override
            public Answer answer() throws IOException {
                try (JsonParser reply = JSON.createParser(get(sql, ""))) {
                    return read(reply);
                }
            }
        });
    }

    @Override
    public void close() {
        server.close();
    }

    private static String declaration(Table table, Table.Column column) {
        if (column.type() != DataType.STRING) {
            return column.name() + (column.type() == DataType.INT ? " LONG" : " DOUBLE");
        }
        if (column.values() == 0) {
            return column.name() + " VARCHAR";
        }
        String index = table.seriesColumns().contains(column.name())
                ? " INDEX CAPACITY " + (column.values() > 100_000 ? 32 : 256)
                : "";
        return column.name() + " SYMBOL CAPACITY " + Math.max(256, 2 * column.values()) + index;
    }

    private static void write(List<Table.Column> columns, VectorSchemaRoot batch, TableWriter writer) {
        List<FieldVector> vectors = batch.getFieldVectors();
        for (int row = 0; row < batch.getRowCount(); row++) {
            TableWriter.Row out = writer.newRow(((TimeStampVector) vectors.get(0)).get(row));
            for (int column = 1; column < vectors.size(); column++) {
                if (vectors.get(column) instanceof VarCharVector text) {
                    String value = new String(text.get(row), StandardCharsets.UTF_8);
                    if (columns.get(column - 1).values() == 0) {
                        out.putVarchar(column, new Utf8String(value));
                    } else {
                        out.putSym(column, value);
                    }
                } else if (vectors.get(column) instanceof BigIntVector integers) {
                    out.putLong(column, integers.get(row));
                } else {
                    out.putDouble(column, ((Float8Vector) vectors.get(column)).get(row));
                }
            }
            out.append();
        }
    }

    private static Answer read(JsonParser reply) throws IOException {
        JsonNode columns = JSON.nullNode();
        for (reply.nextToken(); !"dataset".equals(reply.nextFieldName()); ) {
            boolean isColumns = "columns".equals(reply.currentName());
            reply.nextToken();
            JsonNode value = reply.readValueAsTree();
            columns = isColumns ? value : columns;
        }
        Answer answer = new Answer();
        for (reply.nextToken(); reply.nextToken() == JsonToken.START_ARRAY; answer.endRow()) {
            for (int column = 0; reply.nextToken() != JsonToken.END_ARRAY; column++) {
                switch (reply.hasToken(JsonToken.VALUE_NULL)
                        ? "NULL"
                        : columns.path(column).path("type").asText()) {
                    case "NULL" -> answer.addNull();
                    case "INT", "LONG" -> answer.addInteger(reply.getLongValue());
                    case "DOUBLE" -> answer.addFloat(reply.getDoubleValue());
                    case "TIMESTAMP" -> answer.addTime(Times.parse(reply.getText()) / 1000);
                    default -> answer.addText(reply.getText().getBytes(StandardCharsets.UTF_8));
                }
            }
        }
        return answer;
    }

    private InputStream get(String sql, String options) throws IOException {
        String url = "http://127.0.0.1:" + server.getHttpServerPort() + "/exec?query="
                + URLEncoder.encode(sql, StandardCharsets.UTF_8) + options;
        HttpURLConnection connection =
                (HttpURLConnection) URI.create(url).toURL().openConnection(Proxy.NO_PROXY);
        if (connection.getResponseCode() != HttpURLConnection.HTTP_OK) {
            throw new IOException(new String(connection.getErrorStream().readAllBytes(), StandardCharsets.UTF_8));
        }
        return connection.getInputStream();
    }
}
