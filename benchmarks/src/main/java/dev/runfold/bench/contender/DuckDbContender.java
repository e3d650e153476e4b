package dev.runfold.bench.contender;

import dev.runfold.bench.workload.Dataset;
import dev.runfold.bench.workload.Query;
import dev.runfold.bench.workload.Workload;
import dev.runfold.engine.catalog.SqlText;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Properties;
import java.util.stream.Stream;
import org.apache.arrow.c.ArrowArrayStream;
import org.apache.arrow.c.Data;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.duckdb.DuckDBConnection;
import org.duckdb.DuckDBResultSet;

/** DuckDB in this process, with Arrow in and out. It has the table twice: in time order, and sorted by series. */
public final class DuckDbContender implements Contender {
    private static final int RESULT_BATCH_ROWS = 1 << 16;

    private final Path directory;
    private final Workload workload;
    private final BufferAllocator allocator;
    private final DuckDBConnection connection;

    public DuckDbContender(Path directory, Workload workload, int threads, BufferAllocator allocator)
            throws IOException, SQLException {
        this.directory = Files.createDirectories(directory);
        this.workload = workload;
        this.allocator = allocator;
        Properties settings = new Properties();
        settings.setProperty("threads", Integer.toString(threads));
        settings.setProperty("autoinstall_known_extensions", "false");
        connection = DriverManager.getConnection("jdbc:duckdb:" + directory.resolve("by_time.db"), settings)
                .unwrap(DuckDBConnection.class);
        execute("ATTACH " + SqlText.string(directory.resolve("by_series.db").toString()));
    }

    @Override
    public void load(Dataset data) throws SQLException {
        try (ArrowArrayStream stream = ArrowArrayStream.allocateNew(allocator)) {
            Data.exportArrayStream(allocator, data.reader(), stream);
            connection.registerArrowStream("arriving", stream);
            execute("CREATE TABLE points AS SELECT * FROM arriving");
            execute("CHECKPOINT");
        }
    }

    @Override
    public void settle() throws SQLException {
        execute("CREATE TABLE by_series.points AS SELECT * FROM points ORDER BY "
                + String.join(", ", workload.seriesColumns()) + ", time");
        execute("CHECKPOINT by_series");
    }

    @Override
    public long bytes() throws IOException {
        return Math.min(Files.size(directory.resolve("by_time.db")), Files.size(directory.resolve("by_series.db")));
    }

    @Override
    public List<Asker> askers(Query query) {
        return Stream.of("by_time", "by_series")
                .map(layout -> query.duckDb().replace("FROM points", "FROM " + layout + ".points"))
                .<Asker>map(this::asker)
                .toList();
    }

    @Override
    public void close() {
        try {
            connection.close();
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    private ArrowAsker asker(String sql) {
        return batches -> {
            try (PreparedStatement statement = connection.prepareStatement(sql);
                    DuckDBResultSet result = statement.executeQuery().unwrap(DuckDBResultSet.class)) {
                ArrowAsker.drain((ArrowReader) result.arrowExportStream(allocator, RESULT_BATCH_ROWS), batches);
            }
        };
    }

    public void execute(String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }
}
