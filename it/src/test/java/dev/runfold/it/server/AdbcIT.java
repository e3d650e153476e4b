package dev.runfold.it.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.arrow.adbc.core.AdbcConnection;
import org.apache.arrow.adbc.core.AdbcDatabase;
import org.apache.arrow.adbc.core.AdbcDriver;
import org.apache.arrow.adbc.core.AdbcException;
import org.apache.arrow.adbc.core.AdbcStatement;
import org.apache.arrow.adbc.core.BulkIngestMode;
import org.apache.arrow.adbc.driver.flightsql.FlightSqlConnectionProperties;
import org.apache.arrow.adbc.driver.flightsql.FlightSqlDriver;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The ADBC Flight SQL driver for Java. */
class AdbcIT {
    @ParameterizedTest
    @EnumSource
    void ingestsQueriesAndLists(Setup setup) throws Exception {
        try (AdbcDatabase database = new FlightSqlDriver(Client.ALLOCATOR).open(options(setup));
                AdbcConnection connection = database.connect();
                VectorSchemaRoot batch = Points.newBatch()) {
            for (String sql : List.of("CREATE GROUP adbc", Points.create("adbc.m"))) {
                try (AdbcStatement statement = connection.createStatement()) {
                    statement.setSqlQuery(sql);
                    statement.executeUpdate();
                }
            }
            try (AdbcStatement ingest = connection.bulkIngest("adbc.m", BulkIngestMode.APPEND)) {
                ingest.bind(Points.fill(batch, 0, 1000));
                ingest.executeUpdate();
            }
            try (AdbcStatement query = connection.createStatement()) {
                query.setSqlQuery("SELECT COUNT(DISTINCT host), SUM(n) FROM adbc.m");
                assertThat(rows(query.executeQuery().getReader())).containsExactly("100|499500");

                query.setSqlQuery("SELECT nope FROM adbc.m");
                assertThatThrownBy(query::executeQuery)
                        .isInstanceOf(AdbcException.class)
                        .hasMessageContaining("nope");
            }
            try (AdbcStatement query = connection.createStatement()) {
                query.setSqlQuery("SELECT n FROM adbc.m WHERE time > ? AND host = ? AND n <> ? ORDER BY n");
                query.prepare();
                assertThat(query.getParameterSchema().getFields()).hasSize(3);
                query.bind(Points.fill(batch, 742, 1));
                assertThat(rows(query.executeQuery().getReader())).containsExactly("842", "942");
            }
            // This version of the driver asks for the server's name too, and then clears the answer unread.
            assertThat(rows(connection.getInfo())).contains("100|ADBC Flight SQL Driver");
            ArrowReader objects =
                    connection.getObjects(AdbcConnection.GetObjectsDepth.ALL, null, "adbc", null, null, null);
            assertThat(rows(objects).toString()).contains("\"table_name\":\"m\"", "\"column_name\":\"host\"");
        }
    }

    private static Map<String, Object> options(Setup setup) throws Exception {
        Map<String, Object> options = new HashMap<>();
        AdbcDriver.PARAM_URI.set(options, setup.server().location());
        if (setup.tls) {
            byte[] chain = Files.readAllBytes(Secrets.certificate().chain());
            FlightSqlConnectionProperties.TLS_ROOT_CERTS.set(options, new ByteArrayInputStream(chain));
        }
        if (setup.users) {
            AdbcDriver.PARAM_USERNAME.set(options, Setup.USER);
            AdbcDriver.PARAM_PASSWORD.set(options, Setup.PASSWORD);
            FlightSqlConnectionProperties.WITH_COOKIE_MIDDLEWARE.set(options, true);
        }
        return options;
    }

    private static List<String> rows(ArrowReader reader) throws IOException {
        try (reader) {
            List<String> rows = new ArrayList<>();
            VectorSchemaRoot batch = reader.getVectorSchemaRoot();
            while (reader.loadNextBatch()) {
                rows.addAll(Client.rows(batch));
            }
            return rows;
        }
    }
}
