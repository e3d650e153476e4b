package dev.runfold.ingest.format;

import dev.runfold.engine.sql.parse.TypeNames;
import dev.runfold.ingest.report.Refusal;
import dev.runfold.ingest.text.ColumnNames;
import dev.runfold.memory.DataType;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** The types that {@code --type} gives columns. */
public final class ToldTypes {
    private final Map<String, DataType> types = new LinkedHashMap<>();

    /** Each of the {@code pairs} is COL=TYPE. */
    ToldTypes(List<String> pairs) {
        for (String pair : pairs) {
            int equals = pair.lastIndexOf('=');
            DataType type = TypeNames.find(pair.substring(equals + 1).strip().toLowerCase(Locale.ROOT));
            if (equals <= 0 || type == null || !DataType.STORED.contains(type)) {
                throw Refusal.of("--type takes COL=TYPE, not " + pair + "; the types are "
                        + Refusal.list(
                                DataType.STORED.stream().map(DataType::toString).toList()));
            }
            String column = pair.substring(0, equals).strip();
            if (types.getOrDefault(column, type) != type) {
                throw Refusal.of("--type gives column " + column + " two types");
            }
            types.put(column, type);
        }
    }

    @Nullable
    DataType of(String column) {
        String name = ColumnNames.match(column, List.copyOf(types.keySet()));
        return name == null ? null : types.get(name);
    }

    public void forEach(BiConsumer<String, DataType> action) {
        types.forEach(action);
    }
}
