package dev.runfold.bench.contender;

import dev.runfold.bench.workload.Dataset;
import dev.runfold.bench.workload.Query;
import dev.runfold.bench.workload.Table;
import dev.runfold.bench.workload.Workload;
import dev.runfold.engine.Engine;
import dev.runfold.engine.ResultReader;
import dev.runfold.engine.Settings;
import dev.runfold.engine.access.Session;
import dev.runfold.engine.catalog.MeasureName;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.vector.VectorSchemaRoot;

/** Runfold in this process, with its default settings. */
public final class RunfoldContender implements Contender {

    private static final String PEAK_LINE = "peak memory: ";

    private final Path directory;
    private final Workload workload;
    private final Engine engine;

    public RunfoldContender(Path directory, Workload workload, int threads) {
        this.directory = directory;
        this.workload = workload;
        engine = Engine.open(directory, Settings.defaults().withThreads(threads));
    }

    public Engine engine() {
        return engine;
    }

    @Override
    public void load(Dataset data) {
        run(data.table().createMeasure()).close();
        for (VectorSchemaRoot batch : data.batches()) {
            append(data.table(), batch);
        }
    }

    /** Stores the points as they are made, without holding them. */
    public void generate() {
        run(workload.createMeasure()).close();
        Dataset.generate(workload, false, engine.allocator(), batch -> {
            try (batch) {
                append(workload, batch);
            }
        });
    }

    @Override
    public void settle() {
        if (!workload.overwrites()) {
            run("COMPACT").close();
        }
    }

    @Override
    public long bytes() throws IOException {
        return Directories.bytes(directory);
    }

    @Override
    public List<Asker> askers(Query query) {
        return List.<Asker>of((ArrowAsker) batches -> ArrowAsker.drain(run(query.runfold()), batches));
    }

    public List<String> explainAnalyze(String sql) throws Exception {
        List<String> lines = new ArrayList<>();
        ArrowAsker.drain(run("EXPLAIN ANALYZE " + sql), (batch, dictionaries) -> {
            for (int row = 0; row < batch.getRowCount(); row++) {
                lines.add(batch.getVector(0).getObject(row).toString());
            }
        });
        return lines;
    }

    /** The most memory, in bytes, that one run of a query held. */
    public long peakMemory(String sql) throws Exception {
        String line = explainAnalyze(sql).stream()
                .filter(text -> text.startsWith(PEAK_LINE))
                .findFirst()
                .orElseThrow();
        return Long.parseLong(line.replaceAll("\\D", ""));
    }

    @Override
    public void close() {
        engine.close();
    }

    private void append(Table table, VectorSchemaRoot batch) {
        engine.append(new MeasureName("public", table.tableName()), batch, null, Session.OWNER, 1);
    }

    private ResultReader run(String sql) {
        return engine.run(sql, Session.OWNER, List.of());
    }
}
