package dev.runfold.ingest.design;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;

/** Answers statements such as SHOW and DESCRIBE, by which an import learns what exists. */
public interface Listings {
    /** A small result, each row as its values' text by column name. Null values are left out. */
    List<Map<String, String>> list(String sql);

    /** One batch of such a result. */
    static List<Map<String, String>> rowsOf(VectorSchemaRoot batch) {
        List<Map<String, String>> rows = new ArrayList<>();
        for (int row = 0; row < batch.getRowCount(); row++) {
            Map<String, String> values = new HashMap<>();
            for (FieldVector column : batch.getFieldVectors()) {
                if (!column.isNull(row)) {
                    values.put(column.getName(), String.valueOf(column.getObject(row)));
                }
            }
            rows.add(values);
        }
        return rows;
    }
}
