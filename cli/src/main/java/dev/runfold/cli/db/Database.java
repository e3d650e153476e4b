package dev.runfold.cli.db;

import dev.runfold.engine.Load;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.catalog.OnDuplicate;
import dev.runfold.engine.generated.BackupChunk;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.arrow.vector.FieldVector;
import org.jspecify.annotations.Nullable;

/** A database in this process or behind a server. Either way, a failure is a RunfoldException. */
public interface Database extends AutoCloseable {
    /** The group of measures that are named without one. */
    String defaultGroup();

    /** Starts one statement. */
    Rows query(String sql);

    /**
     * Begins a load, which the caller closes. Nothing else may use this database meanwhile.
     *
     * @param definition the measure to create together with its rows, or null to add to one that exists
     * @param onDuplicate as in {@link Load.Options}
     */
    Loading load(MeasureName measure, @Nullable Measure definition, @Nullable OnDuplicate onDuplicate);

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
