package dev.runfold.engine.script;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.runfold.engine.Engine;
import dev.runfold.engine.ResultReader;
import dev.runfold.engine.Settings;
import dev.runfold.engine.access.Session;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Times;
import dev.runfold.engine.kernel.WarmUp;
import dev.runfold.memory.DataType;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.function.Function;

/** An engine in this process, on a clock that stands still until it is set. */
public final class EmbeddedDatabase implements Database {
    static {
        WarmUp.skip();
    }

    public static final Instant START = Instant.parse("2026-01-01T12:00:00Z");

    /** The ways to run a script, which must all give the same answers. */
    public enum Mode {
        IN_MEMTABLES,
        FLUSHED,
        RULES_OFF,
        SCALAR_KERNELS
    }

    private final Function<Settings, Engine> engines;
    private final Mode mode;
    private volatile Instant now = START;
    private Settings settings;
    private Engine engine;
    private long count;

    public EmbeddedDatabase(Path directory, Mode mode) {
        this(settings -> Engine.open(directory, settings), mode);
    }

    /** Over any store, such as a cluster's. */
    public EmbeddedDatabase(Function<Settings, Engine> engines, Mode mode) {
        this.engines = engines;
        this.mode = mode;
        settings = Settings.defaults()
                .withClock(new ScriptClock())
                .withShortcuts(mode != Mode.RULES_OFF)
                .withSimd(mode != Mode.SCALAR_KERNELS);
        engine = engines.apply(settings);
    }

    public Engine engine() {
        return engine;
    }

    @Override
    public Table run(String sql, List<Object> parameters) {
        Table table;
        long written;
        try (ResultReader result = engine.run(
                sql,
                Session.OWNER,
                parameters.stream().map(EmbeddedDatabase::literal).toList())) {
            table = Table.read(result);
            written = result.rowsWritten();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } finally {
            assertThat(engine.queryMemoryUsed())
                    .as("memory held after the query")
                    .isZero();
        }
        if (written > 0 && (mode == Mode.FLUSHED || mode == Mode.SCALAR_KERNELS)) {
            run("FLUSH");
        }
        count = written;
        return table;
    }

    @Override
    public long count() {
        return count;
    }

    @Override
    public void reopen() {
        engine.close();
        engine = engines.apply(settings);
    }

    @Override
    public void setClock(Instant now) {
        this.now = now;
    }

    @Override
    public void setQueryMemory(long bytes) {
        settings = settings.withQueryMemory(bytes);
        reopen();
    }

    @Override
    public void close() {
        engine.close();
    }

    private static Expr.Literal literal(Object value) {
        if (value instanceof Instant time) {
            return new Expr.Literal(DataType.TIMESTAMP, Times.parse(time.toString()));
        } else if (value instanceof List<?> list) {
            return new Expr.Literal(
                    !list.isEmpty() && list.get(0) instanceof Long ? DataType.INT_ARRAY : DataType.STRING_ARRAY, value);
        } else if (value instanceof Number) {
            return new Expr.Literal(value instanceof Long ? DataType.INT : DataType.FLOAT, value);
        }
        return new Expr.Literal(
                value instanceof Boolean
                        ? DataType.BOOL
                        : value instanceof ByteString ? DataType.BINARY : DataType.STRING,
                value);
    }

    private final class ScriptClock extends Clock {
        @Override
        public Instant instant() {
            return now;
        }

        @Override
        public ZoneId getZone() {
            return ZoneOffset.UTC;
        }

        @Override
        public Clock withZone(ZoneId zone) {
            return Clock.fixed(now, zone);
        }
    }
}
