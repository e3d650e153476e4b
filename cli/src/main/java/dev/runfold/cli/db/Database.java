package dev.runfold.cli.db;

import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.generated.BackupChunk;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;

/** A database in this process or behind a server. Either way, a failure is a RunfoldException. */
public interface Database extends AutoCloseable {
    /** The group of measures that are named without one. */
    String defaultGroup();

    /** Starts one statement. */
    Rows query(String sql);

    /** Stores a batch, matched by column name. It is on disk when this returns. */
    void append(MeasureName measure, VectorSchemaRoot batch);

    /** Passes on the files that hold all that was acknowledged before the call. */
    void backUp(Consumer<BackupChunk> receiver);

    @Override
    void close();

    default void execute(String sql) {
        list(sql);
    }

    /** A small result, each row as its values' text by column name. Null values are left out. */
    default List<Map<String, String>> list(String sql) {
        List<Map<String, String>> all = new ArrayList<>();
        try (Rows rows = query(sql)) {
            while (rows.next()) {
                for (int row = 0; row < rows.batch().getRowCount(); row++) {
                    Map<String, String> values = new HashMap<>();
                    for (FieldVector column : rows.batch().getFieldVectors()) {
                        if (!column.isNull(row)) {
                            values.put(column.getName(), String.valueOf(column.getObject(row)));
                        }
                    }
                    all.add(values);
                }
            }
        }
        return all;
    }
}
