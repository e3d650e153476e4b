package dev.runfold.it.server;

import static dev.runfold.it.server.Client.refusal;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.Any;
import dev.runfold.it.Jdbc;
import dev.runfold.it.Processes;
import dev.runfold.it.ServerProcess;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import org.apache.arrow.adbc.core.AdbcConnection;
import org.apache.arrow.adbc.core.AdbcDatabase;
import org.apache.arrow.adbc.core.AdbcStatement;
import org.apache.arrow.adbc.driver.flightsql.FlightSqlDriver;
import org.apache.arrow.flight.FlightDescriptor;
import org.apache.arrow.flight.FlightInfo;
import org.apache.arrow.flight.sql.FlightSqlClient;
import org.apache.arrow.flight.sql.impl.FlightSql;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A statement that returns no rows runs once, however a client sends it. Each run adds to a counter. */
class UpdatesRunOnceIT {
    private static final String ADD = "INSERT INTO once.counter SELECT time, host, n + %s FROM once.counter";
    private static final String ADD_ONE = ADD.formatted("1");
    private static final String ADD_PARAMETER = ADD.formatted("?");
    /** Sound when analyzed, and fails when it runs. */
    private static final String OVERFLOW = ADD.formatted("9223372036854775807 + 1");

    private static ServerProcess server;
    private static Client client;

    @BeforeAll
    static void connect() throws Exception {
        server = Setup.OPEN.server();
        client = new Client(server.port());
        client.run("CREATE GROUP once", Points.create("once.counter"));
    }

    @AfterAll
    static void disconnect() {
        client.close();
    }

    @BeforeEach
    void resetCounter() throws Exception {
        client.run("INSERT INTO once.counter VALUES ('2026-01-01', 'a', 0)");
    }

    /** These are the calls of ADBC's Python and Go driver, which may drop the ticket, and with it any later error. */
    @Test
    void itRunsThoughItsTicketIsNeverFetched() throws Exception {
        client.sql.execute(Points.create("once.unfetched"));
        assertThat(client.run("SELECT COUNT(*) FROM once.unfetched")).containsExactly("0");
        refusal("ALREADY_EXISTS", () -> client.sql.execute(Points.create("once.unfetched")));

        assertThat(client.sql.execute(ADD_ONE).getRecords()).isEqualTo(1);
        assertCounter(1);
        try (FlightSqlClient.PreparedStatement add = client.sql.prepare(ADD_PARAMETER)) {
            add.setParameters(parameter(10));
            assertThat(add.execute().getRecords()).isEqualTo(1);
        }
        assertCounter(11);
        try (FlightSqlClient.PreparedStatement overflow = client.sql.prepare(OVERFLOW)) {
            refusal("OUT_OF_RANGE", overflow::execute);
        }
    }

    @Test
    void itRunsOnceThoughItsTicketIsFetchedTwice() throws Exception {
        FlightInfo info = client.sql.execute(ADD_ONE);
        assertThat(client.fetch(info)).isEmpty();
        assertThat(client.fetch(info)).isEmpty();
        assertCounter(1);
    }

    @Test
    void pollingRunsItAndDescribingDoesNot() throws Exception {
        client.sql.getExecuteSchema(ADD_ONE);
        try (FlightSqlClient.PreparedStatement add = client.sql.prepare(ADD_ONE)) {
            add.fetchSchema();
        }
        assertCounter(0);

        var command =
                FlightSql.CommandStatementQuery.newBuilder().setQuery(ADD_ONE).build();
        var poll = client.flight.pollInfo(
                FlightDescriptor.command(Any.pack(command).toByteArray()));
        assertThat(poll.getFlightDescriptor()).as("what to poll next").isEmpty();
        assertCounter(1);
    }

    @Test
    void aBatchWithoutParametersRunsItForEachRow() throws Exception {
        try (FlightSqlClient.PreparedStatement add = client.sql.prepare(ADD_ONE)) {
            add.setParameters(new VectorSchemaRoot(List.of(), List.of(), 3));
            assertThat(add.executeUpdate()).isEqualTo(3);
        }
        assertCounter(3);
    }

    @Test
    void jdbc() throws Exception {
        try (Connection connection = Jdbc.connect(server.port(), "once");
                Statement statement = connection.createStatement();
                PreparedStatement add = connection.prepareStatement(ADD_PARAMETER);
                PreparedStatement overflow = connection.prepareStatement(OVERFLOW)) {
            statement.execute(ADD_ONE);
            assertCounter(1);
            assertThat(statement.executeUpdate(ADD_ONE)).isEqualTo(1);
            assertCounter(2);
            add.setLong(1, 10);
            add.execute();
            assertCounter(12);
            assertThat(add.executeUpdate()).isEqualTo(1);
            assertCounter(22);
            add.addBatch();
            add.addBatch();
            add.executeBatch();
            assertCounter(42);
            assertThatThrownBy(overflow::execute).hasMessageContaining("does not fit INT");
            assertThatThrownBy(overflow::executeUpdate).isInstanceOf(SQLException.class);
        }
    }

    @Test
    void adbcForJava() throws Exception {
        try (AdbcDatabase database = new FlightSqlDriver(Client.ALLOCATOR).open(Map.of("uri", server.location()));
                AdbcConnection connection = database.connect();
                AdbcStatement add = connection.createStatement()) {
            add.setSqlQuery(ADD_ONE);
            add.executeSchema();
            assertCounter(0);
            add.executeQuery().close();
            assertCounter(1);
            add.executePartitioned();
            assertCounter(2);
            assertThat(add.executeUpdate().getAffectedRows()).isEqualTo(1);
            assertCounter(3);
            add.prepare();
            add.executeQuery().close();
            assertCounter(4);
            add.executeUpdate();
            assertCounter(5);
        }
    }

    @Test
    void theCommandLine() throws Exception {
        var query = Processes.runfold(
                List.of("-XX:TieredStopAtLevel=1"), List.of("query", "--connect", server.location(), ADD_ONE));
        assertThat(Processes.run(query, "").status()).isZero();
        assertCounter(1);
    }

    private static VectorSchemaRoot parameter(long value) {
        BigIntVector vector = new BigIntVector("$1", Client.ALLOCATOR);
        vector.setSafe(0, value);
        vector.setValueCount(1);
        return VectorSchemaRoot.of(vector);
    }

    private static void assertCounter(long expected) throws Exception {
        assertThat(client.run("SELECT n FROM once.counter")).containsExactly(Long.toString(expected));
    }
}
