package dev.runfold.bench.contender;

import dev.runfold.bench.workload.Dataset;
import dev.runfold.bench.workload.Query;
import dev.runfold.bench.workload.Table;
import dev.runfold.bench.workload.Workload;
import dev.runfold.engine.Engine;
import dev.runfold.engine.Load;
import dev.runfold.engine.ResultReader;
import dev.runfold.engine.Settings;
import dev.runfold.engine.access.Session;
import dev.runfold.engine.catalog.MeasureName;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.arrow.vector.VectorSchemaRoot;

/** Runfold in this process, with its default settings. */
public final class RunfoldContender implements Contender {

    private static final Pattern NUMBER = Pattern.compile("\\d+");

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

    /** Stores all batches in one load. */
    public void loadAtOnce(Dataset data) {
        run(data.table().createMeasure()).close();
        MeasureName name = new MeasureName("public", data.table().tableName());
        try (Load load = engine.load(name, Load.Options.DEFAULTS, Session.OWNER)) {
            data.batches().forEach(batch -> load.add(batch, null));
            load.commit();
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

    /** The most bytes of memory that one run of a query held, and whether it decoded any stored value. */
    public record Usage(long peakBytes, boolean readsValues) {}

    public Usage usage(String sql) throws Exception {
        List<String> lines = explainAnalyze(sql);
        return new Usage(number(lines, "peak memory: "), number(lines, "bytes decoded: ") > 0);
    }

    /** The greatest number in the line with this start. */
    private static long number(List<String> lines, String start) {
        String line = lines.stream()
                .filter(text -> text.startsWith(start))
                .findFirst()
                .orElseThrow();
        return NUMBER.matcher(line)
                .results()
                .mapToLong(found -> Long.parseLong(found.group()))
                .max()
                .orElseThrow();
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
