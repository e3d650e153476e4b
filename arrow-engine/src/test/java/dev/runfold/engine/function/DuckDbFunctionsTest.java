package dev.runfold.engine.function;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import com.google.common.math.DoubleMath;
import dev.runfold.QueryResult;
import dev.runfold.Runfold;
import dev.runfold.engine.catalog.Durations;
import dev.runfold.engine.script.Table;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Array;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/** Runs each expression or query of {@code beside-duckdb.sql} here and in DuckDB, unchanged, and compares the values. */
class DuckDbFunctionsTest {
    private static Runfold runfold;
    private static Connection duckDb;
    private static List<String> lines;

    @BeforeAll
    static void open(@TempDir Path directory) throws IOException, SQLException {
        Path file = Path.of(System.getProperty("lines", "src/test/resources/beside-duckdb.sql"));
        List<String> parts = Splitter.on("\n----\n").splitToList(Files.readString(file));
        lines = parts.get(1)
                .lines()
                .filter(line -> !line.isBlank() && !line.startsWith("--"))
                .toList();
        runfold = Runfold.open(directory);
        duckDb = DriverManager.getConnection("jdbc:duckdb:");
        try (Statement statement = duckDb.createStatement()) {
            statement.execute("SET TimeZone = 'UTC'; SET threads = 1");
            for (String sql : Splitter.on(";\n").omitEmptyStrings().split(parts.get(0))) {
                runfold.execute(sql);
                statement.execute(sql);
            }
        }
    }

    @AfterAll
    static void close() throws SQLException {
        runfold.close();
        duckDb.close();
    }

    @TestFactory
    Stream<DynamicTest> agrees() {
        return lines.stream()
                .map(line -> DynamicTest.dynamicTest(line, () -> {
                    String sql = line.matches("(SELECT|WITH) .*") ? line : "SELECT " + line + " FROM v ORDER BY id";
                    List<List<Object>> expected = inDuckDb(sql);
                    List<List<Object>> found = inRunfold(sql);
                    assertThat(found).as(line).isNotEmpty().hasSameSizeAs(expected);
                    for (int row = 0; row < found.size(); row++) {
                        assertThat(same(found.get(row), expected.get(row)))
                                .as(
                                        "row %s of %s is %s, and in DuckDB %s",
                                        row + 1, line, found.get(row), expected.get(row))
                                .isTrue();
                    }
                }));
    }

    private static List<List<Object>> inRunfold(String sql) throws IOException {
        try (QueryResult result = runfold.query(sql)) {
            return Table.read(result).rows();
        }
    }

    private static List<List<Object>> inDuckDb(String sql) throws SQLException {
        try (Statement statement = duckDb.createStatement();
                ResultSet result = statement.executeQuery(sql)) {
            return rows(result);
        }
    }

    private static List<List<Object>> rows(ResultSet result) throws SQLException {
        List<List<Object>> rows = new ArrayList<>();
        while (result.next()) {
            List<Object> values = new ArrayList<>();
            for (int column = 1; column <= result.getMetaData().getColumnCount(); column++) {
                values.add(plain(
                        result.getObject(column),
                        result.getMetaData().getColumnTypeName(column).matches("INTERVAL|TIME")));
            }
            rows.add(values);
        }
        return rows;
    }

    private static Object plain(Object value, boolean isInterval) throws SQLException {
        if (value instanceof Array array) {
            List<Object> elements = new ArrayList<>();
            for (Object element : (Object[]) array.getArray()) {
                elements.add(plain(element, false));
            }
            return elements;
        } else if (value instanceof Timestamp time) {
            return time.toLocalDateTime().toInstant(ZoneOffset.UTC);
        } else if (value instanceof LocalDate date) {
            return date.atStartOfDay().toInstant(ZoneOffset.UTC);
        } else if (value instanceof OffsetDateTime time) {
            return time.toInstant();
        }
        return isInterval && value != null ? Duration.ofNanos(Durations.parse(value.toString())) : value;
    }

    /** DuckDB has more types of numbers, and no nanoseconds. */
    private static boolean same(Object ours, Object theirs) {
        if (ours instanceof List<?> a && theirs instanceof List<?> b) {
            return a.size() == b.size() && IntStream.range(0, a.size()).allMatch(at -> same(a.get(at), b.get(at)));
        } else if (ours instanceof Long && theirs instanceof Long) {
            return ours.equals(theirs);
        } else if (ours instanceof Number a && theirs instanceof Number b) {
            return DoubleMath.fuzzyEquals(
                    a.doubleValue(),
                    b.doubleValue(),
                    Double.isFinite(b.doubleValue()) ? 1e-12 * Math.max(1, Math.abs(b.doubleValue())) : 0);
        } else if (ours instanceof Duration a && theirs instanceof Duration b) {
            return a.minus(b).abs().toNanos() <= 1000;
        } else if (ours instanceof Instant a && theirs instanceof Instant b) {
            return Duration.between(a, b).abs().toNanos() <= 1000;
        }
        return Objects.equals(ours, theirs);
    }
}
