package dev.runfold.it.writes;

import dev.runfold.it.writes.Rows.Column;
import dev.runfold.memory.DataType;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * What one measure should hold, by the rules of docs/data-model.md. Its entity is the column host. A method that
 * returns false says that the write is to be refused, and changes nothing.
 */
final class Model {
    static final Column TIME = new Column("time", DataType.TIMESTAMP);
    static final Column VERSION = new Column("_version", DataType.INT);
    static final Column HOST = new Column("host", DataType.STRING);

    enum Kind {
        MISSING,
        KEYED,
        KEYED_LAST,
        INDEX,
        APPEND
    }

    private Kind kind = Kind.MISSING;
    private final List<Column> columns = new ArrayList<>();
    /** By what identifies them. In append mode nothing does, so each has a key of its own. */
    private final Map<Object, Map<Column, Object>> points = new HashMap<>();

    Kind kind() {
        return kind;
    }

    List<Column> columns() {
        return List.copyOf(columns);
    }

    /** The stored rows, with the values of {@link #columns}. */
    List<List<Object>> rows() {
        return points.values().stream()
                .map(point -> columns.stream().map(point::get).toList())
                .toList();
    }

    void define(Kind kind, List<Column> columns) {
        this.kind = kind;
        this.columns.clear();
        this.columns.addAll(columns);
        points.clear();
    }

    void addColumn(Column column) {
        columns.add(column);
    }

    /** Puts a measure that keeps every row in the place of this one. */
    boolean replace(Rows rows) {
        define(Kind.APPEND, rows.columns());
        return write(rows);
    }

    boolean create(Rows rows) {
        return kind == Kind.MISSING && replace(rows);
    }

    boolean createOrAppend(Rows rows) {
        return create(rows) || append(rows);
    }

    /** One Arrow batch. If it lacks the entity, even equal rows are taken for those of different series. */
    boolean append(Rows rows) {
        boolean ambiguous = kind != Kind.APPEND
                && !rows.columns().contains(HOST)
                && named(rows).map(Model::identity).distinct().count() < rows.size();
        return !ambiguous && write(rows);
    }

    /** One statement. */
    boolean write(Rows rows) {
        if (!fits(rows) || (kind == Kind.KEYED && hasRivals(rows, Model::identity))) {
            return false;
        }
        named(rows).forEach(row -> put(row, kind != Kind.INDEX));
        return true;
    }

    /** BanyanDB's rule: each point has a time, and replaces the whole of an earlier one. */
    boolean writePoints(Rows rows) {
        if (!fits(rows) || !columns.contains(TIME)) {
            return false;
        }
        named(rows).forEach(row -> put(row, false));
        return true;
    }

    /**
     * An import. Unless in append mode it needs the entity, and its rows must agree whatever their versions. In a keyed
     * measure they must also agree with the stored points.
     */
    boolean load(Rows rows) {
        boolean sound = rows.columns().contains(HOST)
                && !hasRivals(rows, row -> Arrays.asList(row.get(HOST), row.get(TIME)))
                && (kind == Kind.INDEX || named(rows).noneMatch(this::contradicts));
        return (kind == Kind.APPEND || sound) && write(rows);
    }

    private boolean contradicts(Map<Column, Object> row) {
        Map<Column, Object> stored = points.get(key(row));
        return stored != null
                && row.keySet().stream()
                        .anyMatch(column ->
                                !column.equals(VERSION) && !Objects.equals(row.get(column), stored.get(column)));
    }

    private boolean fits(Rows rows) {
        return kind != Kind.MISSING
                && columns.containsAll(rows.columns())
                && rows.columns().contains(TIME) == columns.contains(TIME);
    }

    private static boolean hasRivals(Rows rows, Function<Map<Column, Object>, Object> identity) {
        List<Map<Column, Object>> distinct = named(rows).distinct().toList();
        return distinct.stream().map(identity).distinct().count() < distinct.size();
    }

    private static List<Object> identity(Map<Column, Object> row) {
        return Arrays.asList(row.get(HOST), row.get(TIME), row.get(VERSION));
    }

    private Object key(Map<Column, Object> row) {
        return switch (kind) {
            case KEYED, KEYED_LAST -> Arrays.asList(row.get(HOST), row.get(TIME));
            case INDEX -> Arrays.asList(row.get(HOST));
            case APPEND, MISSING -> new Object();
        };
    }

    private void put(Map<Column, Object> row, boolean keepOmitted) {
        Object key = key(row);
        Map<Column, Object> stored = points.get(key);
        Comparator<Map<Column, Object>> newer = Comparator.<Map<Column, Object>, Instant>comparing(
                        point -> (Instant) point.get(TIME))
                .thenComparing(point -> (Long) point.get(VERSION));
        if (stored == null || newer.compare(row, stored) >= 0) {
            Map<Column, Object> point = new HashMap<>(stored != null && keepOmitted ? stored : Map.of());
            point.putAll(row);
            point.values().removeIf(Objects::isNull);
            points.put(key, point);
        }
    }

    private static Stream<Map<Column, Object>> named(Rows rows) {
        return rows.values().stream().map(values -> {
            Map<Column, Object> row = new HashMap<>(Map.of(VERSION, 0L));
            for (int column = 0; column < values.size(); column++) {
                row.put(rows.columns().get(column), values.get(column));
            }
            return row;
        });
    }
}
