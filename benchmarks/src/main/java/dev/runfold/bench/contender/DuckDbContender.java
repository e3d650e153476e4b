package dev.runfold.bench.contender;

import dev.runfold.bench.workload.Dataset;
import dev.runfold.bench.workload.Query;
import dev.runfold.bench.workload.Table;
import dev.runfold.bench.workload.Workload;
import dev.runfold.engine.catalog.SqlText;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.arrow.c.ArrowArrayStream;
import org.apache.arrow.c.Data;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.dictionary.DictionaryProvider;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.duckdb.DuckDBConnection;
import org.duckdb.DuckDBResultSet;
import org.jspecify.annotations.Nullable;

/**
 * DuckDB in this process, with Arrow in and out. It has the tables in four layouts: in time order and sorted by series, each with
 * few-valued text as VARCHAR and as ENUM. A bucket is spelt in two ways. A query is prepared once, as Runfold keeps its plan.
 */
public final class DuckDbContender implements Contender {
    private static final int RESULT_BATCH_ROWS = 1 << 16;
    private static final int MOST_ENUM_VALUES = 65_535;
    private static final Pattern BUCKET = Pattern.compile("time_bucket\\(INTERVAL (\\d+) (MINUTE|HOUR), time\\)");
    private static final Layout LOADED = new Layout("by_time", false, false);
    private static final List<Layout> DERIVED = List.of(
            new Layout("by_series", true, false),
            new Layout("enums_by_time", false, true),
            new Layout("enums_by_series", true, true));

    private final Path directory;
    private final Workload workload;
    private final BufferAllocator allocator;
    private final DuckDBConnection connection;
    /** A connection that uses each layout that is there. */
    private final Map<Layout, Connection> layouts = new LinkedHashMap<>();

    private record Layout(String name, boolean bySeries, boolean hasEnums) {}

    public DuckDbContender(Path directory, Workload workload, int threads, BufferAllocator allocator)
            throws IOException, SQLException {
        this.directory = Files.createDirectories(directory);
        this.workload = workload;
        this.allocator = allocator;
        Properties settings = new Properties();
        settings.setProperty("threads", Integer.toString(threads));
        settings.setProperty("autoinstall_known_extensions", "false");
        connection = DriverManager.getConnection("jdbc:duckdb:" + file(LOADED), settings)
                .unwrap(DuckDBConnection.class);
        layouts.put(LOADED, connection);
        for (Layout layout : DERIVED) {
            if (Files.exists(file(layout))) {
                attach(layout);
            }
        }
    }

    @Override
    public void load(Dataset data) throws SQLException {
        String name = data.table().tableName();
        store("CREATE TABLE " + name + " AS", name, data.reader(data.batches()));
        execute("CHECKPOINT");
    }

    /** Commits each batch, as Runfold's {@code append} does. */
    public void loadBatchByBatch(Dataset data) throws SQLException {
        String name = data.table().tableName();
        for (int at = 0; at < data.batches().size(); at++) {
            String start = at == 0 ? "CREATE TABLE " + name + " AS" : "INSERT INTO " + name;
            store(start, name + at, data.reader(data.batches().subList(at, at + 1)));
        }
    }

    private void store(String statementStart, String streamName, ArrowReader batches) throws SQLException {
        try (ArrowArrayStream stream = ArrowArrayStream.allocateNew(allocator)) {
            Data.exportArrayStream(allocator, batches, stream);
            connection.registerArrowStream("arriving_" + streamName, stream);
            execute(statementStart + " SELECT * FROM arriving_" + streamName);
        }
    }

    @Override
    public void settle() throws SQLException {
        for (Layout layout : DERIVED) {
            Connection own = attach(layout);
            Set<String> enums = layout.hasEnums() ? createEnums(own) : Set.of();
            for (Table table : workload.tables()) {
                String columns = table.columns().stream()
                        .map(Table.Column::name)
                        .map(name -> enums.contains(name) ? name + "::" + name + "_enum AS " + name : name)
                        .collect(Collectors.joining(", "));
                String order =
                        layout.bySeries() ? " ORDER BY " + String.join(", ", table.seriesColumns()) + ", time" : "";
                execute(
                        own,
                        "CREATE TABLE " + table.tableName() + " AS SELECT time, " + columns + " FROM by_time."
                                + table.tableName() + order);
            }
            execute(own, "CHECKPOINT");
        }
    }

    @Override
    public long bytes() {
        return layouts.keySet().stream()
                .mapToLong(layout -> file(layout).toFile().length())
                .min()
                .orElseThrow();
    }

    @Override
    public List<Asker> askers(Query query) {
        return layouts.values().stream()
                .<Asker>flatMap(own -> Stream.of(query.duckDb(), withoutTimeBucket(query.duckDb()))
                        .distinct()
                        .map(sql -> asker(own, sql)))
                .toList();
    }

    @Override
    public void close() {
        try {
            for (Connection own : layouts.values()) {
                own.close();
            }
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    public void execute(String sql) throws SQLException {
        execute(connection, sql);
    }

    /** DuckDB is mostly faster with other spellings of a bucket. */
    private static String withoutTimeBucket(String sql) {
        return BUCKET.matcher(sql).replaceAll(bucket -> {
            long count = Long.parseLong(bucket.group(1));
            long micros = ChronoUnit.valueOf(bucket.group(2) + "S")
                            .getDuration()
                            .multipliedBy(count)
                            .toNanos()
                    / 1000;
            return count == 1
                    ? "date_trunc('$2', time)"
                    : "make_timestamp(epoch_us(time) // " + micros + " * " + micros + ")";
        });
    }

    private Path file(Layout layout) {
        return directory.resolve(layout.name() + ".db");
    }

    private Connection attach(Layout layout) throws SQLException {
        execute("ATTACH " + SqlText.string(file(layout).toString()));
        Connection own = connection.duplicate();
        layouts.put(layout, own);
        execute(own, "USE " + layout.name());
        return own;
    }

    /** Columns of one name share a type, so that joins compare codes. Its values are sorted, so that it orders as text does. */
    private Set<String> createEnums(Connection own) throws SQLException {
        Map<String, String> values = new LinkedHashMap<>();
        for (Table table : workload.tables()) {
            for (Table.Column column : table.columns()) {
                if (column.values() > 0 && column.values() <= MOST_ENUM_VALUES) {
                    values.merge(
                            column.name(),
                            "SELECT DISTINCT " + column.name() + " FROM by_time." + table.tableName(),
                            (a, b) -> a + " UNION " + b);
                }
            }
        }
        for (Map.Entry<String, String> type : values.entrySet()) {
            execute(own, "CREATE TYPE " + type.getKey() + "_enum AS ENUM (" + type.getValue() + " ORDER BY 1)");
        }
        return values.keySet();
    }

    /** The statement is prepared by its first run, and closed with its connection. */
    private ArrowAsker asker(Connection own, String sql) {
        return new ArrowAsker() {
            private @Nullable PreparedStatement statement;

            @Override
            public void ask(BiConsumer<VectorSchemaRoot, DictionaryProvider> batches) throws Exception {
                statement = statement == null ? own.prepareStatement(sql) : statement;
                try (DuckDBResultSet result = statement.executeQuery().unwrap(DuckDBResultSet.class)) {
                    ArrowAsker.drain((ArrowReader) result.arrowExportStream(allocator, RESULT_BATCH_ROWS), batches);
                }
            }
        };
    }

    private static void execute(Connection own, String sql) throws SQLException {
        try (Statement statement = own.createStatement()) {
            statement.execute(sql);
        }
    }
}
