package dev.runfold.engine.differential;

import com.google.common.base.Preconditions;
import dev.runfold.collect.WriteResult;
import dev.runfold.engine.Engine;
import dev.runfold.engine.ResultReader;
import dev.runfold.engine.Settings;
import dev.runfold.engine.access.Session;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.collect.Lines;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.kernel.WarmUp;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.arrow.vector.VectorSchemaRoot;

public final class EmbeddedSubject implements Subject {
    static {
        WarmUp.skip();
    }

    private final Settings settings;
    private final Engine engine;

    EmbeddedSubject(Path directory, long now, long memtableBytes) {
        this(own -> Engine.open(directory, own), now, memtableBytes);
    }

    /** Over any store, such as a cluster's. */
    public EmbeddedSubject(Function<Settings, Engine> engines, long now, long memtableBytes) {
        settings = Settings.defaults()
                .withClock(Clock.fixed(Instant.ofEpochSecond(0, now), ZoneOffset.UTC))
                .withMemtableBytes(memtableBytes);
        engine = engines.apply(settings);
    }

    @Override
    public void execute(String sql) {
        query(sql, List.of(), Mode.DEFAULT, batch -> {});
    }

    @Override
    public long update(String sql, List<Expr.Literal> parameters) {
        try (ResultReader result = engine.run(sql, Session.OWNER, parameters)) {
            return result.rowsWritten();
        }
    }

    @Override
    public void collect(String group, String line) {
        WriteResult result = Lines.write(engine, group, line);
        Preconditions.checkState(result.refused().isEmpty(), result);
    }

    @Override
    public void append(MeasureName measure, VectorSchemaRoot rows) {
        engine.append(measure, rows, null, Session.OWNER, 1);
    }

    @Override
    public void query(String sql, List<Expr.Literal> parameters, Mode mode, Consumer<VectorSchemaRoot> batches) {
        Settings chosen = switch (mode) {
            case DEFAULT -> settings;
            case RULES_OFF -> settings.withShortcuts(false);
            case SCALAR -> settings.withSimd(false);
            case SPILLING -> settings.withSpillAlways(true);
            case TIGHT_BUDGET -> settings.withQueryMemory(4_096L << Math.floorMod(sql.hashCode(), 10));
        };
        try (ResultReader result = engine.run(sql, Session.OWNER, parameters, chosen)) {
            while (result.loadNextBatch()) {
                batches.accept(result.getVectorSchemaRoot());
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public long queryMemoryUsed() {
        return engine.queryMemoryUsed();
    }

    @Override
    public void close() {
        engine.close();
    }
}
