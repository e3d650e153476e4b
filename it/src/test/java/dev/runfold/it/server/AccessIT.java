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
import com.google.protobuf.Message;
import dev.runfold.engine.LiveFiles;
import dev.runfold.it.Processes;
import dev.runfold.it.ServerProcess;
import dev.runfold.server.generated.LoadCommand;
import io.grpc.MethodDescriptor;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthCheckResponse;
import io.grpc.health.v1.HealthGrpc;
import io.grpc.reflection.v1.ServerReflectionGrpc;
import io.grpc.reflection.v1.ServerReflectionRequest;
import io.grpc.reflection.v1.ServiceResponse;
import java.net.HttpURLConnection;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.apache.arrow.flight.CancelFlightInfoRequest;
import org.apache.arrow.flight.CancelStatus;
import org.apache.arrow.flight.Criteria;
import org.apache.arrow.flight.FlightInfo;
import org.apache.arrow.flight.SessionOptionValueFactory;
import org.apache.arrow.flight.SetSessionOptionsRequest;
import org.apache.arrow.flight.impl.Flight;
import org.apache.arrow.flight.impl.FlightServiceGrpc;
import org.apache.arrow.flight.sql.impl.FlightSql;
import org.apache.arrow.flight.sql.impl.FlightSql.CommandStatementIngest.TableDefinitionOptions;
import org.apache.arrow.flight.sql.util.TableRef;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Who may do what. Every password and token here starts with "s3cret", so the log can be searched for them. */
class AccessIT {
    private static final int POINTS = 500_000;

    @TempDir
    static Path directory;

    private static Path usersFile;
    private static String users;
    private static ServerProcess server;
    private static Client admin;

    @BeforeAll
    static void start() throws Exception {
        users = Secrets.tokenEntry("admin", "s3cret-admin", "admin:*")
                + Secrets.passwordEntry("reader", "s3cret-reader", "read:vault")
                + Secrets.passwordEntry("writer", "s3cret-writer", "write:vault")
                + Secrets.passwordEntry("outsider", "s3cret-outsider", "admin:public");
        usersFile = Files.writeString(directory.resolve("users"), users);
        server = ServerProcess.start(
                directory.resolve("a/b/data"),
                "--users",
                usersFile.toString(),
                "--metrics-port",
                "0",
                "--slow-query",
                "1ns");
        admin = bearer("s3cret-admin");
        admin.run("CREATE GROUP vault", Points.create("vault.gold"), Points.create("vault.inbox"));
        admin.load("vault", "gold", POINTS);
    }

    @AfterAll
    static void stop() throws Exception {
        try (ServerProcess stopping = server) {
            // The log of slow statements must not keep what a delete is to erase.
            admin.run("CREATE TABLE vault.mail (address STRING)", "DELETE FROM vault.mail WHERE address = 's3cret'");
            admin.close();
            stopping.terminate();
            assertThat(stopping.awaitExit()).as(stopping.log()).isZero();
            assertThat(stopping.log()).contains("slow query").doesNotContain("s3cret", "sha256:", "\tat ");
        }
    }

    @Test
    void everyMethodRefusesMissingAndWrongCredentials() throws Exception {
        List<String[]> wrong = List.of(
                new String[] {},
                new String[] {"authorization", basic("reader:s3cret-wrong")},
                new String[] {"authorization", basic("reader:")},
                new String[] {"authorization", basic("reader:s3cret-writer")},
                new String[] {"authorization", "Basic s3cret!"},
                new String[] {"authorization", "Bearer s3cret-wrong"},
                new String[] {"authorization", "Bearer s3cret-reader"},
                new String[] {"authorization", "Bearer " + users.split(" ", -1)[1]},
                new String[] {"authorization", "Bearer"},
                new String[] {"authorization", "Digest s3cret-admin"},
                new String[] {"username", "reader", "password", "s3cret-wrong"},
                new String[] {"username", "reader"},
                new String[] {"cookie", "runfold-session=s3cret-wrong"});
        List<MethodDescriptor<?, ?>> methods =
                new ArrayList<>(FlightServiceGrpc.getServiceDescriptor().getMethods());
        methods.add(ServerReflectionGrpc.getServerReflectionInfoMethod());
        assertThat(methods).hasSize(11);
        for (String[] headers : wrong) {
            try (Client client = new Client(server.port(), headers)) {
                for (MethodDescriptor<?, ?> method : methods) {
                    assertThat(refusal(
                                    "UNAUTHENTICATED", () -> client.send(method).rest()))
                            .doesNotContain("s3cret");
                }
            }
        }
    }

    @Test
    void anUnknownUserGetsTheAnswerForAWrongPassword() {
        try (Client unknown = user("nobody");
                Client mistyped = new Client(server.port(), "authorization", basic("reader:s3cret-wrong"))) {
            assertThat(refusal("UNAUTHENTICATED", () -> unknown.run("SELECT 1")))
                    .isEqualTo(refusal("UNAUTHENTICATED", () -> mistyped.run("SELECT 1")));
        }
    }

    @Test
    void healthIsOpenWhileReflectionAndMetricsNeedAUser() throws Exception {
        try (Client anyone = new Client(server.port())) {
            assertThat(anyone.send(HealthGrpc.getCheckMethod(), HealthCheckRequest.getDefaultInstance())
                            .next()
                            .getStatus())
                    .isEqualTo(HealthCheckResponse.ServingStatus.SERVING);
        }
        var listing = ServerReflectionRequest.newBuilder().setListServices("").build();
        assertThat(admin.send(ServerReflectionGrpc.getServerReflectionInfoMethod(), listing)
                        .next()
                        .getListServicesResponse()
                        .getServiceList())
                .extracting(ServiceResponse::getName)
                .contains("arrow.flight.protocol.FlightService", "grpc.health.v1.Health");
        assertThat(scrapeStatus("Bearer s3cret-wrong")).isEqualTo(401);
        assertThat(scrapeStatus(basic("reader:s3cret-reader"))).isEqualTo(200);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            outsider | read  | SELECT * FROM vault.gold
            outsider | read  | SELECT * FROM vault.no_such_measure
            writer   | read  | SELECT COUNT(*) FROM vault.gold
            writer   | read  | EXPLAIN SELECT * FROM vault.gold
            writer   | read  | SELECT n FROM MEASURE gold IN vault
            writer   | read  | INSERT INTO vault.inbox SELECT * FROM vault.gold
            reader   | write | INSERT INTO vault.inbox (time, host, n) VALUES ('2026-01-01', 'a', 1)
            writer   | admin | DROP MEASURE vault.gold
            writer   | admin | CREATE MEASURE vault.more (host STRING TAG, ENTITY (host))
            writer   | admin | ALTER MEASURE vault.gold ADD m INT
            reader   | admin | ALTER GROUP vault SET (ttl = '1d')
            outsider | admin | DROP GROUP vault CASCADE
            outsider | admin | CREATE GROUP mine
            reader   | admin | COMPACT vault
            """)
    void everyWayToRunAStatementNeedsItsRight(String name, String right, String statement) throws Exception {
        Flight.FlightDescriptor text = command(ByteString.copyFromUtf8(statement));
        try (Client weak = user(name)) {
            for (var call : List.of(
                    weak.send(FlightServiceGrpc.getDoGetMethod(), ticket(statement)),
                    weak.send(FlightServiceGrpc.getGetFlightInfoMethod(), text),
                    weak.send(FlightServiceGrpc.getPollFlightInfoMethod(), text),
                    weak.send(FlightServiceGrpc.getGetSchemaMethod(), text))) {
                assertThat(refusal("PERMISSION_DENIED", call::rest)).contains(right + " right");
            }
            refusal("PERMISSION_DENIED", () -> weak.sql.execute(statement));
            refusal("PERMISSION_DENIED", () -> weak.sql.executeUpdate(statement));
            refusal("PERMISSION_DENIED", () -> weak.sql.prepare(statement));
        }
    }

    @Test
    void uploadsAndPathsNeedTheirRights() throws Exception {
        Flight.FlightDescriptor gold = Points.path("vault", "gold");
        FlightSql.CommandStatementIngest replace = FlightSql.CommandStatementIngest.newBuilder()
                .setSchema("vault")
                .setTable("gold")
                .setTableDefinitionOptions(TableDefinitionOptions.newBuilder()
                        .setIfExists(TableDefinitionOptions.TableExistsOption.TABLE_EXISTS_OPTION_REPLACE))
                .build();
        try (Client reader = user("reader");
                Client writer = user("writer");
                Client outsider = user("outsider")) {
            refusal("PERMISSION_DENIED", () -> upload(reader, gold));
            refusal("PERMISSION_DENIED", () -> upload(reader, command(replace)));
            refusal("PERMISSION_DENIED", () -> upload(writer, command(replace)));
            refusal("PERMISSION_DENIED", writer.send(FlightServiceGrpc.getGetFlightInfoMethod(), gold)::rest);
            refusal("PERMISSION_DENIED", outsider.send(FlightServiceGrpc.getGetSchemaMethod(), gold)::rest);
            upload(writer, Points.path("vault", "inbox"));

            LoadCommand.Builder load = LoadCommand.newBuilder().setGroup("vault");
            refusal(
                    "PERMISSION_DENIED",
                    () -> upload(reader, command(load.setMeasure("inbox").build())));
            load.setMeasure("fresh").setDefinition(Points.create("vault.fresh"));
            refusal("PERMISSION_DENIED", () -> upload(writer, command(load.build())));
            assertThat(refusal("NOT_FOUND", () -> upload(writer, Points.path("vault", "fresh"))))
                    .contains("CREATE MEASURE vault.fresh", "append_mode = true");
            assertThat(reader.run("SELECT COUNT(*) FROM vault.gold")).containsExactly("" + POINTS);
        }
    }

    @Test
    void anotherUsersTicketHandleOrCachedPlanGivesNothing() throws Exception {
        String query = "SELECT MAX(n) FROM vault.gold";
        FlightInfo info = admin.sql.execute(query);
        assertThat(admin.fetch(info)).containsExactly("" + (POINTS - 1));
        var select = FlightSql.CommandPreparedStatementQuery.newBuilder().setPreparedStatementHandle(handle(query));
        var drop = FlightSql.CommandPreparedStatementUpdate.newBuilder()
                .setPreparedStatementHandle(handle("DROP MEASURE vault.gold"));
        try (Client outsider = user("outsider")) {
            refusal("PERMISSION_DENIED", () -> outsider.run(query));
            refusal("PERMISSION_DENIED", () -> outsider.fetch(info));
            refusal(
                    "PERMISSION_DENIED",
                    outsider.send(FlightServiceGrpc.getGetFlightInfoMethod(), command(select.build()))::rest);
            for (Message command : List.of(select.build(), drop.build())) {
                Flight.FlightData first = Flight.FlightData.newBuilder()
                        .setFlightDescriptor(command(command))
                        .build();
                refusal("PERMISSION_DENIED", outsider.send(FlightServiceGrpc.getDoPutMethod(), first)::rest);
            }
        }
    }

    @Test
    void listingsLeaveOutGroupsWithoutRights() throws Exception {
        try (Client outsider = user("outsider");
                Client reader = user("reader")) {
            for (Client client : List.of(outsider, reader)) {
                List<List<?>> listings = List.of(
                        client.run("SHOW GROUPS"),
                        client.run("SHOW SHARDS"),
                        client.run("SELECT * FROM information_schema.columns"),
                        client.fetch(client.sql.getSchemas(null, null)),
                        client.fetch(client.sql.getTables(null, null, null, null, false)),
                        client.fetch(client.sql.getPrimaryKeys(TableRef.of(null, "vault", "gold"))),
                        ImmutableList.copyOf(client.flight.listFlights(Criteria.ALL)));
                assertThat(listings)
                        .allSatisfy(rows ->
                                assertThat(rows.toString().contains("vault")).isEqualTo(client == reader));
                var useVault = new SetSessionOptionsRequest(
                        Map.of("schema", SessionOptionValueFactory.makeSessionOptionValue("vault")));
                assertThat(client.sql.setSessionOptions(useVault).hasErrors()).isEqualTo(client == outsider);
            }
        }
    }

    @Test
    void onlyItsOwnUserCancelsAQuery() throws Exception {
        FlightInfo info = admin.sql.execute("SELECT * FROM vault.gold");
        byte[] ticket = info.getEndpoints().get(0).getTicket().getBytes();
        var running = admin.stall(Flight.Ticket.newBuilder()
                .setTicket(ByteString.copyFrom(ticket))
                .build());
        try (Client reader = user("reader")) {
            assertThat(reader.sql
                            .cancelFlightInfo(new CancelFlightInfoRequest(info))
                            .getStatus())
                    .isEqualTo(CancelStatus.NOT_CANCELLABLE);
        }
        assertThat(admin.sql.cancelFlightInfo(new CancelFlightInfoRequest(info)).getStatus())
                .isEqualTo(CancelStatus.CANCELLED);
        refusal("CANCELLED", running::rest);
    }

    @ParameterizedTest
    @CsvSource({"removed, UNAUTHENTICATED", "rekeyed, UNAUTHENTICATED", "demoted, PERMISSION_DENIED"})
    void revocationEndsRunningStreams(String name, String code) throws Exception {
        String password = "s3cret-" + name;
        Files.writeString(usersFile, users + Secrets.passwordEntry(name, password, "read:vault write:vault"));
        String session;
        try (Client login = user(name)) {
            eventually().until(() -> catchThrowable(() -> login.run("SELECT 1")) == null);
            var handshake = login.send(FlightServiceGrpc.getHandshakeMethod());
            handshake.rest();
            session = handshake.header("authorization");
        }
        try (Client client = new Client(server.port(), "authorization", session);
                Client bystander = user("reader")) {
            var upload = client.start(FlightServiceGrpc.getDoPutMethod());
            upload.send(Points.schemaMessage(Points.path("vault", "inbox")));
            upload.send(Points.batchMessage(0, 10));
            assertThat(upload.next().getAppMetadata().toStringUtf8()).isEqualTo("10");
            var prepared = client.sql.prepare("SELECT COUNT(*) FROM vault.gold");
            var download = client.stall(ticket("SELECT * FROM vault.gold"));
            var unaffected = bystander.stall(ticket("SELECT * FROM vault.gold"));

            Files.writeString(
                    usersFile,
                    users
                            + switch (name) {
                                case "rekeyed" -> Secrets.passwordEntry(name, "s3cret-new", "read:vault write:vault");
                                case "demoted" -> Secrets.passwordEntry(name, password, "read:public");
                                default -> "";
                            });

            assertThat(refusal(code, upload::rest)).contains("the 10 rows");
            refusal(code, prepared::execute);
            eventually()
                    .until(() -> server.log()
                            .lines()
                            .anyMatch(line -> line.contains("user=" + name)
                                    && line.contains("outcome=" + code + " sql=\"SELECT *")));
            refusal(code, download::rest);
            assertThat(unaffected.rest()).isNotEmpty();
        }
    }

    @Test
    void theUserCommandMakesEntriesThatWork() throws Exception {
        Files.writeString(usersFile, users);
        assertThat(userCommand("s3cret-made\n", "made", "--read", "vault").status())
                .isZero();
        String token = userCommand("", "made", "--token", "--write", "vault")
                .output()
                .lines()
                .filter(line -> line.startsWith("rf_"))
                .findFirst()
                .orElseThrow();
        assertThat(Files.readString(usersFile)).doesNotContain("s3cret-made", token);
        try (Client byToken = bearer(token);
                Client byMetadata = new Client(server.port(), "username", "made", "password", "s3cret-made")) {
            eventually().until(() -> catchThrowable(() -> byToken.run("SELECT 1")) == null);
            refusal("PERMISSION_DENIED", () -> byToken.run("SELECT COUNT(*) FROM vault.gold"));
            assertThat(byMetadata.run("SELECT COUNT(*) FROM vault.gold")).containsExactly("" + POINTS);
        }
        assertThat(userCommand("", "made", "--remove").status()).isZero();
        assertThat(usersFile).hasContent(users);
    }

    @Test
    void noStatementReachesAPathOfItsChoosing() throws Exception {
        Path bait = Files.writeString(directory.resolve("bait.csv"), "a\n1\n");
        for (String statement : List.of(
                "SELECT * FROM '" + bait + "'",
                "SELECT * FROM \"" + bait + "\"",
                "SELECT * FROM read_csv('" + bait + "')",
                "COPY vault.gold TO '" + directory.resolve("escaped") + "'")) {
            assertThat(catchThrowable(() -> admin.run(statement))).as(statement).isNotNull();
        }
        for (String name : List.of("../../escaped", directory.resolve("escaped").toString())) {
            String measure = "\"" + name + "\".\"" + name + "\"";
            // Refusing such a name is as good as storing it safely.
            Throwable unused = catchThrowable(() -> admin.run(
                    "CREATE GROUP \"" + name + "\"",
                    Points.create(measure),
                    "INSERT INTO " + measure + " (time, host, n) VALUES ('2026-01-01', 'a', 1)",
                    "FLUSH"));
        }
        assertThat(LiveFiles.under(directory)).noneMatch(file -> file.toString().contains("escaped"));
    }

    private static Processes.Outcome userCommand(String input, String... arguments) throws Exception {
        List<String> command = new ArrayList<>(List.of("user", "--users", usersFile.toString()));
        command.addAll(List.of(arguments));
        return Processes.run(Processes.runfold(List.of(), command), input);
    }

    private static int scrapeStatus(String authorization) throws Exception {
        HttpURLConnection connection =
                (HttpURLConnection) server.metricsLocation().toURL().openConnection();
        connection.setRequestProperty("Authorization", authorization);
        return connection.getResponseCode();
    }

    private static ByteString handle(String statement) throws Exception {
        var request = FlightSql.ActionCreatePreparedStatementRequest.newBuilder()
                .setQuery(statement)
                .build();
        Flight.Action action = Flight.Action.newBuilder()
                .setType("CreatePreparedStatement")
                .setBody(Any.pack(request).toByteString())
                .build();
        return Any.parseFrom(admin.send(FlightServiceGrpc.getDoActionMethod(), action)
                        .next()
                        .getBody())
                .unpack(FlightSql.ActionCreatePreparedStatementResult.class)
                .getPreparedStatementHandle();
    }

    private static void upload(Client client, Flight.FlightDescriptor target) throws Exception {
        client.send(FlightServiceGrpc.getDoPutMethod(), Points.schemaMessage(target), Points.batchMessage(0, 10))
                .rest();
    }

    private static Flight.FlightDescriptor command(Message message) {
        return command(Any.pack(message).toByteString());
    }

    private static Flight.FlightDescriptor command(ByteString bytes) {
        return Flight.FlightDescriptor.newBuilder()
                .setType(Flight.FlightDescriptor.DescriptorType.CMD)
                .setCmd(bytes)
                .build();
    }

    private static Client user(String name) {
        return new Client(server.port(), "authorization", basic(name + ":s3cret-" + name));
    }

    private static Client bearer(String token) {
        return new Client(server.port(), "authorization", "Bearer " + token);
    }

    private static String basic(String pair) {
        return "Basic " + Base64.getEncoder().encodeToString(pair.getBytes(UTF_8));
    }
}
