package dev.runfold.ingest;

import dev.runfold.engine.Engine;
import dev.runfold.engine.Load;
import dev.runfold.engine.ResultReader;
import dev.runfold.engine.access.Session;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.catalog.OnDuplicate;
import dev.runfold.engine.storage.shard.LoadCounts;
import dev.runfold.ingest.design.Listings;
import dev.runfold.ingest.load.Loading;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.jspecify.annotations.Nullable;

/** An engine in this process, as an import sees it. */
public record EngineDestination(Engine engine, Session session) implements Destination {
    @Override
    public List<Map<String, String>> list(String sql) {
        List<Map<String, String>> all = new ArrayList<>();
        try (ResultReader result = engine.run(sql, session, List.of())) {
            while (result.loadNextBatch()) {
                all.addAll(Listings.rowsOf(result.getVectorSchemaRoot()));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return all;
    }

    @Override
    public Loading load(MeasureName measure, @Nullable Measure definition, @Nullable OnDuplicate onDuplicate) {
        return new EngineLoading(engine.load(measure, new Load.Options(definition, false, onDuplicate), session));
    }

    private record EngineLoading(Load load) implements Loading {
        @Override
        public void add(VectorSchemaRoot batch) {
            load.add(batch, null);
        }

        @Override
        public LoadCounts commit() {
            return load.commit();
        }

        @Override
        public void close() {
            load.close();
        }
    }
}
