package dev.runfold.engine;

import dev.runfold.engine.access.Session;
import dev.runfold.engine.arrow.ArrowTypes;
import dev.runfold.engine.arrow.TestVectors;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.expr.Values;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.DataType;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.util.Text;

/** An engine for tests that need more rows than a script can hold. */
public final class TestDatabase implements AutoCloseable {
    private final Path directory;
    public final Settings settings;
    public Engine engine;

    public TestDatabase(Path directory, Settings settings) {
        this.directory = directory;
        this.settings = settings;
        engine = Engine.open(directory, settings);
    }

    public void reopen() {
        engine.close();
        engine = Engine.open(directory, settings);
    }

    /** Writes rows of the time and then the declared columns. */
    public void write(String group, String name, int rows, IntFunction<Object[]> row) {
        Measure measure = engine.catalog().measures().get(new MeasureName(group, name));
        try (Account account = Account.unlimited()) {
            Batch batch = Batch.empty(measure.types(), account);
            for (int i = 0; i < rows; i++) {
                Object[] values = row.apply(i);
                Values.append(batch.column(Measure.VERSION), 0L);
                for (int column = 0; column < values.length; column++) {
                    Values.append(batch.column(column == 0 ? Measure.TIME : column + 1), values[column]);
                }
            }
            batch.setRows(rows);
            engine.write(measure, batch, Session.OWNER);
        }
    }

    /** Lends some rows of these columns as an Arrow batch. */
    public void withBatch(
            List<String> names, List<DataType> types, List<List<Object>> rows, Consumer<VectorSchemaRoot> use) {
        try (VectorSchemaRoot root = VectorSchemaRoot.create(ArrowTypes.schema(names, types), engine.allocator())) {
            for (int column = 0; column < names.size(); column++) {
                int at = column;
                TestVectors.fill(
                        root.getVector(column),
                        rows.stream().map(row -> row.get(at)).toList());
            }
            root.setRowCount(rows.size());
            use.accept(root);
        }
    }

    public List<List<Object>> rows(String sql) {
        return rows(sql, settings);
    }

    public List<List<Object>> rows(String sql, Settings own) {
        return read(engine.run(sql, Session.OWNER, List.of(), own));
    }

    public static List<List<Object>> read(ResultReader result) {
        List<List<Object>> rows = new ArrayList<>();
        try (result) {
            while (result.loadNextBatch()) {
                VectorSchemaRoot batch = result.getVectorSchemaRoot();
                for (int row = 0; row < batch.getRowCount(); row++) {
                    int at = row;
                    rows.add(batch.getFieldVectors().stream()
                            .map(vector ->
                                    vector.getObject(at) instanceof Text text ? text.toString() : vector.getObject(at))
                            .toList());
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return rows;
    }

    public String profile(String sql, Settings own) {
        return String.join(
                "\n",
                rows("EXPLAIN ANALYZE " + sql, own).stream()
                        .map(row -> (String) row.get(0))
                        .toList());
    }

    public List<Path> files(String prefix) throws IOException {
        return LiveFiles.under(directory).stream()
                .filter(file -> Files.isRegularFile(file)
                        && file.getFileName().toString().startsWith(prefix))
                .toList();
    }

    @Override
    public void close() {
        engine.close();
    }
}
