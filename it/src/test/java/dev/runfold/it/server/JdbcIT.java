package dev.runfold.it.server;

import static dev.runfold.it.Jdbc.column;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.runfold.it.Jdbc;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Timestamp;
import java.sql.Types;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Properties;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Arrow's JDBC driver, in a JVM whose zone is not UTC. */
class JdbcIT {
    private static final Instant NINE = Instant.parse("2026-01-01T09:00:00.123Z");

    @ParameterizedTest
    @EnumSource
    void statementsParametersAndMetadata(Setup setup) throws Exception {
        assertThat(ZoneId.systemDefault().getRules().getOffset(NINE)).isNotEqualTo(ZoneOffset.UTC);
        try (Connection connection = connect(setup, Setup.PASSWORD);
                Statement statement = connection.createStatement()) {
            statement.executeUpdate("CREATE GROUP jdbc");
            statement.execute("CREATE MEASURE calls (host STRING TAG, labels STRING[] TAG, n INT, ms FLOAT, ok BOOL,"
                    + " raw BINARY, ENTITY (host))");
            assertThat(statement.executeUpdate("INSERT INTO calls (time, host, labels, n) VALUES"
                            + " ('2026-01-01T08:00:00.000000001Z', 'a', ['x', 'y'], 1), ('2026-01-01', 'b', NULL, 2)"))
                    .isEqualTo(2);
            insertWithParameters(connection);
            queryWithParameters(connection);
            browse(connection.getMetaData());

            try (ResultSet rows = statement.executeQuery("SELECT time, labels FROM calls WHERE n = 1")) {
                assertThat(rows.next()).isTrue();
                assertThat(rows.getObject(1, Instant.class)).isEqualTo("2026-01-01T08:00:00.000000001Z");
                assertThat((Object[]) rows.getArray(2).getArray())
                        .extracting(String::valueOf)
                        .containsExactly("x", "y");
            }
            assertThatThrownBy(() -> statement.executeQuery("SELECT hots FROM calls"))
                    .isInstanceOf(SQLException.class)
                    .hasMessageContaining("did you mean host");
            delete(connection, statement);
        }
    }

    private static void insertWithParameters(Connection connection) throws SQLException {
        try (PreparedStatement insert = connection.prepareStatement(
                "INSERT INTO calls (time, host, n, ms, ok, raw) VALUES (?, ?, ?, ?, ?, ?)")) {
            for (int row = 0; row < 4; row++) {
                insert.setTimestamp(1, Timestamp.from(NINE.plusSeconds(row)), Jdbc.utc());
                insert.setString(2, "it's ünï");
                insert.setLong(3, 10 + row);
                insert.setNull(4, Types.DOUBLE);
                insert.setBoolean(5, row % 2 == 0);
                insert.setBytes(6, new byte[] {0, (byte) row});
                if (row < 3) {
                    insert.addBatch();
                }
            }
            assertThat(insert.executeBatch()).containsExactly(3);
        }
        try (PreparedStatement insert =
                connection.prepareStatement("INSERT INTO calls (time, host, ms) VALUES (?, 'single', ?)")) {
            insert.setTimestamp(1, Timestamp.from(NINE), Jdbc.utc());
            insert.setDouble(2, 0.5);
            insert.executeUpdate();
        }
    }

    private static void delete(Connection connection, Statement statement) throws SQLException {
        try (PreparedStatement delete = connection.prepareStatement("DELETE FROM calls WHERE n = ? OR host = ?")) {
            delete.setLong(1, 10);
            delete.setString(2, "single");
            assertThat(delete.executeUpdate()).isEqualTo(2);
            assertThat(delete.executeUpdate()).isZero();
        }
        assertThat(statement.executeUpdate("DELETE FROM calls WHERE n > 10")).isEqualTo(2);
        assertThat(statement.executeUpdate("TRUNCATE calls")).isEqualTo(2);
    }

    private static void queryWithParameters(Connection connection) throws SQLException {
        try (PreparedStatement query = connection.prepareStatement(
                "SELECT MIN(time) AS first, COUNT(*) AS n, SUM(ms) AS ms FROM calls WHERE time >= ? AND host = ?")) {
            assertThat(query.getParameterMetaData().getParameterType(1)).isEqualTo(Types.TIMESTAMP_WITH_TIMEZONE);
            assertThat(query.getMetaData().getColumnLabel(2)).isEqualTo("n");
            query.setTimestamp(1, Timestamp.from(NINE.plusSeconds(1)), Jdbc.utc());
            query.setString(2, "it's ünï");
            try (ResultSet rows = query.executeQuery()) {
                assertThat(rows.next()).isTrue();
                assertThat(rows.getObject("first", Instant.class)).isEqualTo(NINE.plusSeconds(1));
                assertThat(rows.getLong("n")).isEqualTo(2);
                assertThat(rows.getObject("ms")).isNull();
            }
            query.setTimestamp(1, Timestamp.from(NINE), Jdbc.utc());
            query.setString(2, "single");
            assertThat(column(query.executeQuery(), "ms")).containsExactly("0.5");
        }
    }

    private static void browse(DatabaseMetaData meta) throws SQLException {
        assertThat(meta.getDatabaseProductName()).isEqualTo("Runfold");
        assertThat(column(meta.getCatalogs(), "TABLE_CAT")).containsExactly("runfold");
        assertThat(column(meta.getSchemas(), "TABLE_SCHEM")).contains("jdbc", "public");
        assertThat(column(meta.getTableTypes(), "TABLE_TYPE")).containsExactly("TABLE", "VIEW");
        assertThat(column(meta.getTables("runfold", "jdbc", "%", new String[] {"TABLE"}), "TABLE_NAME"))
                .containsExactly("calls");
        assertThat(column(meta.getColumns(null, "jdbc", "calls", "%"), "COLUMN_NAME"))
                .containsExactly("time", "host", "labels", "n", "ms", "ok", "raw");
        assertThat(column(meta.getPrimaryKeys(null, "jdbc", "calls"), "COLUMN_NAME"))
                .containsExactly("host", "time");
        assertThat(column(meta.getImportedKeys(null, "jdbc", "calls"), "FK_NAME"))
                .isEmpty();
        assertThat(column(meta.getExportedKeys(null, "jdbc", "calls"), "FK_NAME"))
                .isEmpty();
    }

    @Test
    void everyCapabilityHasTheTypeThatTheDriverExpects() throws Exception {
        try (Connection connection = connect(Setup.OPEN, "")) {
            DatabaseMetaData meta = connection.getMetaData();
            int asked = 0;
            for (Method method : meta.getClass().getDeclaredMethods()) {
                if (method.getParameterCount() == 0 && Modifier.isPublic(method.getModifiers())) {
                    Object answer = method.invoke(meta);
                    assertThat(answer).as(method.getName()).isNotNull();
                    asked++;
                    if (answer instanceof ResultSet rows) {
                        rows.close();
                    }
                }
            }
            assertThat(asked).isGreaterThan(80);
            assertThat(meta.getIdentifierQuoteString()).isEqualTo("\"");
            assertThat(meta.getTimeDateFunctions()).contains("TIME_BUCKET");
            assertThat(meta.isReadOnly()).isFalse();
            assertThat(meta.supportsGroupByUnrelated()).isTrue();
            assertThat(meta.supportsFullOuterJoins()).isTrue();
            assertThat(meta.supportsUnionAll()).isTrue();
            assertThat(meta.supportsSubqueriesInIns()).isTrue();
            assertThat(meta.supportsTransactions()).isFalse();
        }
    }

    @Test
    void aWrongPasswordIsRefused() {
        assertThatThrownBy(() -> connect(Setup.TLS_AND_USERS, "wrong"))
                .isInstanceOf(SQLException.class)
                .hasMessageContaining("not valid");
    }

    private static Connection connect(Setup setup, String password) throws Exception {
        Properties properties = new Properties();
        properties.put("useEncryption", Boolean.toString(setup.tls));
        properties.put("database", "jdbc");
        if (setup.tls) {
            properties.put("tlsRootCerts", Secrets.certificate().chain().toString());
        }
        if (setup.users) {
            properties.put("user", Setup.USER);
            properties.put("password", password);
        }
        return Jdbc.connect(setup.server().port(), properties);
    }
}
