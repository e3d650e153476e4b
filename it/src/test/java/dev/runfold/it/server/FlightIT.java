package dev.runfold.it.server;

import static dev.runfold.it.ServerProcess.eventually;
import static dev.runfold.it.server.Client.refusal;
import static dev.runfold.it.server.Client.ticket;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.google.common.collect.ImmutableList;
import com.google.protobuf.Any;
import com.google.protobuf.ByteString;
import dev.runfold.it.ServerProcess;
import io.grpc.Status;
import java.util.List;
import java.util.Random;
import org.apache.arrow.flight.Criteria;
import org.apache.arrow.flight.FlightDescriptor;
import org.apache.arrow.flight.FlightInfo;
import org.apache.arrow.flight.impl.Flight;
import org.apache.arrow.flight.impl.FlightServiceGrpc;
import org.apache.arrow.flight.sql.impl.FlightSql;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Plain Flight, with good and bad messages. */
class FlightIT {
    private static ServerProcess server;
    private static Client client;

    @BeforeAll
    static void connect() throws Exception {
        server = Setup.OPEN.server();
        client = new Client(server.port(), "database", "plain", "x-unknown", "ignored");
        client.run("CREATE GROUP plain", Points.create("m"));
        client.load("plain", "m", 300);
    }

    @AfterAll
    static void nothingIsLeft() throws Exception {
        client.close();
        for (String metric : List.of("calls_open", "query_memory", "upload_memory")) {
            eventually().alias(metric).until(() -> server.metric("runfold_" + metric) == 0);
        }
        assertThat(server.log()).doesNotContain("\tat ");
    }

    @Test
    void describingAStatementDoesNotRunIt() throws Exception {
        client.run(Points.create("lazy"));
        var insert = FlightDescriptor.command(
                "INSERT INTO lazy (time, host, n) VALUES ('2026-01-01', 'a', 1)".getBytes(UTF_8));
        FlightInfo info = client.flight.getInfo(insert);
        assertThat(client.flight.getSchema(insert).getSchema().getFields()).isEmpty();
        assertThat(client.flight.pollInfo(insert).getFlightDescriptor()).isEmpty();
        assertThat(client.run("SELECT COUNT(*) FROM lazy")).containsExactly("0");

        assertThat(client.fetch(info)).isEmpty();
        assertThat(client.run("SELECT COUNT(*) FROM lazy")).containsExactly("1");
    }

    @Test
    void measuresAreListedAndReadByPath() throws Exception {
        FlightDescriptor path = FlightDescriptor.path("plain", "m");
        FlightInfo listed = ImmutableList.copyOf(client.flight.listFlights(Criteria.ALL)).stream()
                .filter(info -> info.getDescriptor().equals(path))
                .findFirst()
                .orElseThrow();
        assertThat(client.fetch(listed)).hasSize(300);
        assertThat(client.fetch(client.flight.getInfo(path))).hasSize(300);
        assertThat(client.flight.getSchema(path).getSchema()).isEqualTo(Points.SCHEMA);
    }

    @Test
    void aWriteReportsItsRowsAndATracedQueryItsTrace() throws Exception {
        client.run(Points.create("copy"));
        var insert = client.send(FlightServiceGrpc.getDoGetMethod(), ticket("INSERT INTO copy SELECT * FROM m"));
        assertThat(insert.rest()).hasSize(1);
        assertThat(insert.trailer("runfold-rows-written")).isEqualTo("300");

        String traced = "SELECT host, SUM(n) FROM MEASURE m IN plain GROUP BY host WITH QUERY_TRACE";
        List<Flight.FlightData> messages =
                client.send(FlightServiceGrpc.getDoGetMethod(), ticket(traced)).rest();
        assertThat(messages.get(messages.size() - 1).getAppMetadata().toStringUtf8())
                .isNotBlank();
        assertThat(client.run(traced)).hasSize(100);
    }

    @Test
    void wideRowsArriveInMessagesUnderFourMebibytes() throws Exception {
        client.run("CREATE MEASURE wide (host STRING TAG, text STRING, ENTITY (host))");
        for (int row = 0; row < 9; row++) {
            client.run("INSERT INTO wide (time, host, text) VALUES ('2026-01-01', 'h" + row + "', '"
                    + "x".repeat(1 << 20) + "')");
        }
        var messages = client.send(FlightServiceGrpc.getDoGetMethod(), ticket("SELECT * FROM wide"))
                .rest();
        assertThat(messages.stream().mapToLong(Points::rowsIn).sum()).isEqualTo(9);
    }

    @Test
    void badTicketsAndStatementsNameTheirCause() {
        ByteString badHandle = Any.pack(FlightSql.TicketStatementQuery.newBuilder()
                        .setStatementHandle(ByteString.fromHex("ffff"))
                        .build())
                .toByteString();
        assertThat(refusal("INVALID_DATA", () -> get(ByteString.fromHex("fffe00"))))
                .contains("UTF-8");
        assertThat(refusal("INVALID_DATA", () -> get(badHandle))).contains("handle");
        refusal("INVALID_DATA", () -> get(badHandle.substring(0, badHandle.size() - 1)));
        refusal(
                "UNSUPPORTED",
                () -> get(Any.pack(Flight.Empty.getDefaultInstance()).toByteString()));
        refusal("SYNTAX_ERROR", () -> get(ByteString.EMPTY));
        refusal("LIMIT_EXCEEDED", () -> client.run("SELECT 1" + " ".repeat(4 << 20)));
        assertThat(refusal("UNKNOWN_NAME", () -> client.run("SELECT hots FROM m")))
                .contains("host");
        refusal("NOT_FOUND", () -> client.run("SELECT * FROM \"" + "é".repeat(9000) + "\""));
        refusal("UNSUPPORTED", client.send(FlightServiceGrpc.getDoExchangeMethod())::rest);
    }

    @Test
    void badUploadsNameTheirCause() throws Exception {
        Flight.FlightData schema = Points.schemaMessage(Points.path("plain", "m"));
        Flight.FlightData batch = Points.batchMessage(1000, 10);
        Flight.FlightData bare = schema.toBuilder().clearDataHeader().build();
        Flight.FlightData cut = batch.toBuilder()
                .setDataBody(batch.getDataBody().substring(0, 64))
                .build();
        assertThat(refusal("INVALID_DATA", () -> put())).contains("descriptor");
        assertThat(refusal("INVALID_DATA", () -> put(batch))).contains("descriptor");
        assertThat(refusal("INVALID_DATA", () -> put(bare, batch))).contains("schema first");
        assertThat(refusal("INVALID_DATA", () -> put(schema, schema))).contains("second");
        assertThat(refusal("INVALID_DATA", () -> put(schema, cut))).contains("message 2");
        assertThat(refusal("INVALID_DATA", () -> put(Points.schemaMessage(Points.path("a", "b", "c")))))
                .contains("3");
        assertThat(refusal("NOT_FOUND", () -> put(Points.schemaMessage(Points.path("nowhere", "absent")))))
                .contains("CREATE GROUP nowhere;", " nowhere.absent (")
                .doesNotContain("[group, measure]");
        assertThat(refusal("NOT_FOUND", () -> put(Points.schemaMessage(Points.path("plain.m")))))
                .contains("[group, measure]");
        assertThat(client.run("SELECT COUNT(*) FROM m")).containsExactly("300");
    }

    @Test
    void damagedMessagesAreStoredOrRefusedButNeverAFault() throws Exception {
        client.run(Points.create("damaged"));
        Flight.FlightData schema = Points.schemaMessage(Points.path("damaged"));
        Flight.FlightData batch = Points.batchMessage(0, 10);
        Random random = new Random(7);
        int refused = 0;
        for (int round = 0; round < 450; round++) {
            Flight.FlightData.Builder first = schema.toBuilder();
            Flight.FlightData.Builder second = batch.toBuilder();
            switch (round % 3) {
                case 0 -> first.setDataHeader(damage(schema.getDataHeader(), random));
                case 1 -> second.setDataHeader(damage(batch.getDataHeader(), random));
                default -> second.setDataBody(damage(batch.getDataBody(), random));
            }
            Throwable failure = catchThrowable(() -> put(first.build(), second.build()));
            if (failure != null) {
                refused++;
                assertThat(Status.fromThrowable(failure).getCode())
                        .as("round " + round + ": " + failure + server.log())
                        .isNotIn(Status.Code.INTERNAL, Status.Code.UNKNOWN, Status.Code.UNAVAILABLE);
            }
        }
        assertThat(refused).isGreaterThan(100);
    }

    private static ByteString damage(ByteString bytes, Random random) {
        byte[] copy = bytes.toByteArray();
        copy[random.nextInt(copy.length)] = (byte) random.nextInt();
        return ByteString.copyFrom(copy);
    }

    private static void get(ByteString ticket) throws Exception {
        client.send(
                        FlightServiceGrpc.getDoGetMethod(),
                        Flight.Ticket.newBuilder().setTicket(ticket).build())
                .rest();
    }

    private static void put(Flight.FlightData... messages) throws Exception {
        client.send(FlightServiceGrpc.getDoPutMethod(), messages).rest();
    }
}
