package dev.runfold.engine.arrow;

import dev.runfold.engine.catalog.Column;
import dev.runfold.engine.catalog.Lookup;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.catalog.SchemaRules;
import dev.runfold.engine.catalog.SqlText;
import dev.runfold.engine.catalog.TableDesign;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.arrow.vector.dictionary.DictionaryProvider;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** Pairs the fields of an Arrow schema with the columns of a measure. */
final class ColumnMatcher {
    static final int MISSING = -1;

    private static final Pattern PANDAS_INDEX = Pattern.compile("__index_level_\\d+__");

    private ColumnMatcher() {}

    /** For each column of the measure, the position of its field or {@link #MISSING}. */
    static int[] match(Measure measure, Schema schema, @Nullable DictionaryProvider dictionaries) {
        List<Field> fields = schema.getFields();
        Map<String, List<Integer>> columns = columnsByName(measure);
        int time = measure.hasTime()
                ? timeField(fields, measure.columnName(Measure.TIME), columns.keySet(), dictionaries)
                : MISSING;
        int[] sources = new int[measure.columns().size()];
        Arrays.fill(sources, MISSING);
        for (int source = 0; source < fields.size(); source++) {
            String name = nameOf(fields.get(source));
            if (source != time && !columns.containsKey(name) && isRowIndex(name)) {
                continue;
            }
            int column = source == time ? Measure.TIME : resolve(measure, name, columns);
            if (sources[column] != MISSING) {
                throw repeated(measure.columnName(column));
            }
            sources[column] = source;
            InputTypes.require(
                    fields.get(source),
                    dictionaries,
                    measure.columns().get(column).type(),
                    "column " + SqlText.name(name));
        }
        if (time == MISSING && measure.hasTime()) {
            throw new RunfoldException(
                    ErrorCode.INVALID_DATA,
                    "the batch has no time: it needs a column named " + SqlText.name(measure.columnName(Measure.TIME))
                            + ", or a single timestamp column");
        }
        return sources;
    }

    static Measure design(MeasureName name, Schema schema, @Nullable DictionaryProvider dictionaries) {
        List<String> names = new ArrayList<>();
        List<DataType> types = new ArrayList<>();
        boolean hasTime =
                schema.getFields().stream().anyMatch(field -> nameOf(field).equals(Column.TIME.name()));
        for (Field field : schema.getFields()) {
            String column = nameOf(field);
            if (isRowIndex(column)) {
                if (hasTime || !InputTypes.isTime(field, dictionaries)) {
                    continue;
                }
                hasTime = true;
                column = Column.TIME.name();
            }
            if (names.contains(column)) {
                throw repeated(column);
            }
            names.add(column);
            types.add(InputTypes.natural(field, dictionaries, "column " + SqlText.name(column)));
        }
        if (names.isEmpty()) {
            throw new RunfoldException(ErrorCode.INVALID_DATA, "the batch has no columns");
        }
        Measure design = TableDesign.of(name, names, types);
        SchemaRules.checkMeasure(design);
        return design;
    }

    /** The field with the time's name, else the one timestamp that is no other column, else pandas' index. */
    private static int timeField(
            List<Field> fields, String timeName, Set<String> columns, @Nullable DictionaryProvider dictionaries) {
        List<Integer> named = new ArrayList<>();
        List<Integer> indexes = new ArrayList<>();
        for (int source = 0; source < fields.size(); source++) {
            String name = nameOf(fields.get(source));
            if (name.equals(timeName)) {
                return source;
            }
            if (!columns.contains(name) && InputTypes.isTime(fields.get(source), dictionaries)) {
                (isRowIndex(name) ? indexes : named).add(source);
            }
        }
        List<Integer> candidates = named.isEmpty() ? indexes : named;
        if (candidates.size() > 1) {
            throw new RunfoldException(
                    ErrorCode.INVALID_DATA,
                    "the batch has several timestamp columns, "
                            + candidates.stream()
                                    .map(source -> SqlText.name(nameOf(fields.get(source))))
                                    .collect(Collectors.joining(", "))
                            + "; name one of them " + SqlText.name(timeName));
        }
        return candidates.isEmpty() ? MISSING : candidates.get(0);
    }

    /** A column's own name goes before {@code family.tag}. Among columns of one name, one that is no tag owns it. */
    private static Map<String, List<Integer>> columnsByName(Measure measure) {
        Map<String, List<Integer>> byName = new HashMap<>();
        List<Column> columns = measure.columns();
        for (int index = 0; index < columns.size(); index++) {
            byName.computeIfAbsent(columns.get(index).name(), name -> new ArrayList<>())
                    .add(index);
        }
        for (int index = 0; index < columns.size(); index++) {
            Column column = columns.get(index);
            if (column.kind() == Column.Kind.TAG) {
                byName.putIfAbsent(column.family() + "." + column.name(), List.of(index));
            } else {
                byName.put(column.name(), List.of(index));
            }
        }
        byName.remove(Column.HIDDEN_TIME.name());
        return byName;
    }

    private static int resolve(Measure measure, String name, Map<String, List<Integer>> columns) {
        List<Integer> found = columns.get(name);
        if (found == null) {
            throw new RunfoldException(
                    ErrorCode.UNKNOWN_NAME,
                    "measure " + measure.name() + " has no column " + SqlText.name(name)
                            + Lookup.suggestion(name, columns.keySet()));
        }
        if (found.size() > 1) {
            throw new RunfoldException(
                    ErrorCode.UNKNOWN_NAME,
                    "column " + SqlText.name(name) + " is ambiguous; name it "
                            + found.stream().map(measure::columnName).collect(Collectors.joining(" or ")));
        }
        return found.get(0);
    }

    private static boolean isRowIndex(String name) {
        return PANDAS_INDEX.matcher(name).matches();
    }

    private static String nameOf(Field field) {
        return Objects.requireNonNullElse(field.getName(), "");
    }

    private static RunfoldException repeated(String name) {
        return new RunfoldException(ErrorCode.INVALID_DATA, "the batch has column " + SqlText.name(name) + " twice");
    }
}
