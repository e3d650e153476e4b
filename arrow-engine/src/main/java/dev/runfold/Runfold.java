package dev.runfold;

import dev.runfold.collect.PointBatch;
import dev.runfold.collect.WriteResult;
import dev.runfold.engine.Engine;
import dev.runfold.engine.access.Session;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.sql.Analyzer;
import dev.runfold.error.RunfoldException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.dictionary.DictionaryProvider;
import org.jspecify.annotations.Nullable;

/**
 * A Runfold database inside this JVM. Thread-safe. Every failure is a {@link RunfoldException}.
 *
 * <pre>{@code
 * try (Runfold db = Runfold.open(Path.of("data"))) {
 *     db.execute("CREATE MEASURE IF NOT EXISTS cpu (host STRING TAG, load FLOAT, ENTITY (host))");
 *     db.execute("INSERT INTO cpu (time, host, load) VALUES (?, ?, ?)", Instant.now(), "a", 0.5);
 *     try (ArrowReader result = db.query("SELECT host, AVG(load) FROM cpu GROUP BY host")) {
 *         while (result.loadNextBatch()) {
 *             System.out.print(result.getVectorSchemaRoot().contentToTSVString());
 *         }
 *     }
 * }
 * }</pre>
 *
 * <p>The JVM needs {@code --add-opens=java.base/java.nio=ALL-UNNAMED}, and is faster with
 * {@code --add-modules=jdk.incubator.vector}.
 *
 * <p>A {@code ?} takes null, a Boolean, a Byte, Short, Integer, Long, Float or Double, a BigInteger or BigDecimal, a
 * String, a byte array, an Instant, OffsetDateTime or ZonedDateTime, or a List of strings or of integers.
 */
public final class Runfold implements AutoCloseable {
    private final Engine engine;

    private Runfold(Engine engine) {
        this.engine = engine;
    }

    /** Opens the database in a directory, or creates it. A directory that is already open is refused. */
    public static Runfold open(Path directory) {
        return open(directory, Options.defaults());
    }

    /** Opens or creates a database with other than the default options. */
    public static Runfold open(Path directory, Options options) {
        return new Runfold(Engine.open(directory, options.settings()));
    }

    /** Runs one statement to its end, and returns how many rows it stored or deleted. Result rows are dropped. */
    public long execute(String sql, @Nullable Object... parameters) {
        try (QueryResult result = query(sql, parameters)) {
            boolean more = true;
            while (more) {
                more = result.loadNextBatch();
            }
            return result.rowsWritten();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Starts one statement. It sees every write that was acknowledged before this call, and none made after it. */
    public QueryResult query(String sql, @Nullable Object... parameters) {
        return new QueryResult(engine.allocator(), engine.run(sql, Session.OWNER, JavaValues.literals(parameters)));
    }

    /**
     * Stores a batch in {@code [group.]measure}, matching columns by name, and returns its number of rows once they are
     * on disk. A batch with any bad value is refused whole. A missing measure is created, in append mode.
     * The caller keeps the batch.
     */
    public long append(String measure, VectorSchemaRoot rows) {
        return append(measure, rows, null);
    }

    /** Stores a batch that has dictionary-encoded columns. */
    public long append(String measure, VectorSchemaRoot rows, @Nullable DictionaryProvider dictionaries) {
        MeasureName name = Analyzer.measureName(measure, Session.OWNER.defaultGroup());
        return engine.append(name, rows, dictionaries, Session.OWNER, 1);
    }

    /**
     * Stores points of any number of measures in a group, with one sync for each shard, and returns once they are on
     * disk. A missing group, keyed measure, tag or field is created. Rows with one series and time merge their fields,
     * and the last wins. A bad row is refused alone, and the result says why. After an exception whose code {@link
     * dev.runfold.error.ErrorCode#isRetryable() is retryable}, write the same batches again.
     */
    public WriteResult write(String group, List<PointBatch> batches) {
        return engine.write(group, batches, Session.OWNER);
    }

    /** Starts a query whose result is read a row at a time. */
    public ResultCursor rows(String sql, @Nullable Object... parameters) {
        return new ResultCursor(query(sql, parameters));
    }

    /** Opens an appender for some columns of {@code [group.]measure}, which must exist. With none named, it takes all. */
    public Appender appender(String measure, String... columns) {
        return new Appender(engine, Analyzer.measureName(measure, Session.OWNER.defaultGroup()), List.of(columns));
    }

    /** Returns the engine, for Runfold's other modules. It is no part of the API, and may change. */
    public Engine engine() {
        return engine;
    }

    /** Cancels running queries, closes their results, flushes, and frees the directory. Safe to repeat. */
    @Override
    public void close() {
        engine.close();
    }
}
