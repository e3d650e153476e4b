package dev.runfold.engine.differential;

import com.google.protobuf.ByteString;
import java.sql.Array;
import java.sql.Blob;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Properties;
import java.util.Set;
import org.duckdb.DuckDBAppender;
import org.duckdb.DuckDBConnection;
import org.duckdb.DuckDBDriver;

/** DuckDB, holding every write ever made. Which of them count is decided in SQL, by {@link Table}. */
final class Oracle implements AutoCloseable {
    /** Once in some thousand queries, nested joins multiply into more rows than any engine can go through. */
    private static final int PATIENCE_SECONDS = 30;

    private final DuckDBConnection connection;
    private final Set<String> stale = new LinkedHashSet<>();
    private long sequence;

    Oracle() throws SQLException {
        // Not through DriverManager, which trips over drivers that other tests load in class loaders of their own.
        connection = (DuckDBConnection) new DuckDBDriver().connect("jdbc:duckdb:", new Properties());
        execute("""
                SET threads = 1;
                SET disabled_optimizers = 'statistics_propagation,compressed_materialization,join_order,expression_rewriter';
                SET autoinstall_known_extensions = false;
                CREATE MACRO floor_to(t, width, origin) AS t::HUGEINT - ((t::HUGEINT - origin) % width + width) % width;
                CREATE MACRO micros(t) AS t // 1000 - (t % 1000 < 0)::BIGINT;
                CREATE MACRO slack(magnitude) AS CASE WHEN isfinite(magnitude) THEN magnitude * 1e-9 ELSE 0 END;
                """);
    }

    private void execute(String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }

    /** False if the write must be refused for its rivals. */
    boolean write(Step.Write write) throws SQLException {
        resolve();
        long first = sequence;
        try (DuckDBAppender appender =
                connection.createAppender("main", "writes_" + write.rules().group())) {
            for (List<Object> row : write.rows()) {
                appender.beginRow()
                        .append(sequence++)
                        .append((long) (Long) row.get(0))
                        .append(row.get(1) == null ? 0L : (long) (Long) row.get(1));
                for (Object value : row.subList(2, row.size())) {
                    append(appender, value);
                }
                appender.endRow();
            }
        }
        return admit(write.rules(), first);
    }

    /** False if the copy must be refused for its rivals. */
    boolean copy(Step.Copy copy) throws SQLException {
        resolve();
        execute(copy.duck().replace("$first", String.valueOf(sequence)));
        return admit(copy.rules(), sequence++);
    }

    void define(String sql) throws SQLException {
        resolve();
        execute(sql);
    }

    long count(String sql) throws SQLException {
        resolve();
        try (Statement statement = connection.createStatement();
                ResultSet result = statement.executeQuery(sql)) {
            result.next();
            return result.getLong(1);
        }
    }

    private boolean admit(Step.Rules rules, long first) throws SQLException {
        if (!rules.countRivals().isEmpty() && count(rules.countRivals().replace("$first", String.valueOf(first))) > 0) {
            execute("DELETE FROM writes_" + rules.group() + " WHERE sequence >= " + first);
            return false;
        }
        if (!rules.keepOmitted().isEmpty()) {
            execute(rules.keepOmitted().replace("$first", String.valueOf(first)));
        }
        stale.add(rules.resolve());
        return true;
    }

    private void resolve() throws SQLException {
        for (String resolve : stale) {
            execute(resolve);
        }
        stale.clear();
    }

    /** Null if some value of the result is out of range. */
    List<List<Object>> answer(Query query) throws SQLException {
        resolve();
        try (Statement statement = connection.createStatement()) {
            statement.setQueryTimeout(PATIENCE_SECONDS);
            ResultSet result = statement.executeQuery(query.duck());
            List<List<Object>> rows = new ArrayList<>();
            int width = result.getMetaData().getColumnCount();
            while (result.next()) {
                List<Object> row = new ArrayList<>(width);
                for (int column = 1; column <= width; column++) {
                    row.add(plain(result.getObject(column)));
                }
                rows.add(row);
            }
            return rows;
        } catch (SQLException e) {
            if (query.mayFail()
                    && (e.getMessage().contains("out of range")
                            || e.getMessage().contains("Overflow"))) {
                return null;
            }
            throw e.getMessage().contains("INTERRUPT") ? new SQLTimeoutException(e) : e;
        }
    }

    private static void append(DuckDBAppender appender, Object value) throws SQLException {
        if (value instanceof Long integer) {
            appender.append((long) integer);
        } else if (value instanceof Double real) {
            appender.append((double) real);
        } else if (value instanceof Boolean truth) {
            appender.append((boolean) truth);
        } else if (value instanceof String text) {
            appender.append(text);
        } else if (value instanceof ByteString bytes) {
            appender.append(bytes.toByteArray());
        } else if (value instanceof List<?> elements) {
            appender.append(elements);
        } else {
            appender.appendNull();
        }
    }

    private static Object plain(Object value) throws SQLException {
        if (value instanceof Blob blob) {
            return blob.length() == 0 ? ByteString.EMPTY : ByteString.copyFrom(blob.getBytes(1, (int) blob.length()));
        }
        if (value instanceof Array array) {
            return Arrays.asList((Object[]) array.getArray());
        }
        return value instanceof Integer small ? (Object) small.longValue() : Cells.canonical(value);
    }

    @Override
    public void close() throws SQLException {
        connection.close();
    }
}
