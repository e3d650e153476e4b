package dev.runfold.memory;

import java.lang.ref.WeakReference;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.WeakHashMap;

/** The type of a value, and how a {@link ColumnVector} holds it. There is one object for each type, so {@code ==} compares them. */
public final class DataType implements Comparable<DataType> {
    /** Names and ordinals are part of the stored and wire formats: only append. */
    public enum Kind {
        INT,
        /** Held as its IEEE 754 bits. */
        FLOAT,
        /** Held as 0 or 1. */
        BOOL,
        /** Nanoseconds since the epoch, UTC. */
        TIMESTAMP,
        /** Valid UTF-8, ordered by its bytes. */
        STRING,
        BINARY,
        /** Bytes, as {@link ArrayValues} lays them out. So are all arrays. */
        STRING_ARRAY,
        INT_ARRAY,
        /** A length of time in nanoseconds. */
        INTERVAL,
        FLOAT_ARRAY,
        TIMESTAMP_ARRAY,
        /** An array of any other type. */
        ARRAY,
        /** Bytes, as {@link StructValues} lays them out. */
        STRUCT,
        /** An array of structs of a key and a value. The keys differ, and none is null. */
        MAP
    }

    public static final DataType INT = scalar(Kind.INT);
    public static final DataType FLOAT = scalar(Kind.FLOAT);
    public static final DataType BOOL = scalar(Kind.BOOL);
    public static final DataType TIMESTAMP = scalar(Kind.TIMESTAMP);
    public static final DataType STRING = scalar(Kind.STRING);
    public static final DataType BINARY = scalar(Kind.BINARY);
    public static final DataType INTERVAL = scalar(Kind.INTERVAL);
    public static final DataType STRING_ARRAY = arrayOf(Kind.STRING_ARRAY, STRING);
    public static final DataType INT_ARRAY = arrayOf(Kind.INT_ARRAY, INT);
    public static final DataType FLOAT_ARRAY = arrayOf(Kind.FLOAT_ARRAY, FLOAT);
    public static final DataType TIMESTAMP_ARRAY = arrayOf(Kind.TIMESTAMP_ARRAY, TIMESTAMP);

    /** The types that a column of a measure can have. Only queries compute the others, and arrays that hold a null. */
    public static final List<DataType> STORED =
            List.of(INT, FLOAT, BOOL, TIMESTAMP, STRING, BINARY, STRING_ARRAY, INT_ARRAY);

    /** The nested types in use, by name. A type holds its name, so an entry lasts as long as its type is used. */
    private static final Map<String, WeakReference<DataType>> COMPOSED = new WeakHashMap<>();

    private final Kind kind;
    private final String sqlName;
    private final List<String> fieldNames;
    private final List<DataType> parts;
    private final boolean isBytes;
    private final boolean isOrdered;
    private final int depth;

    private DataType(Kind kind, String sqlName, List<String> fieldNames, List<DataType> parts) {
        this.kind = kind;
        this.sqlName = sqlName;
        this.fieldNames = List.copyOf(fieldNames);
        this.parts = List.copyOf(parts);
        isBytes = kind.compareTo(Kind.STRING) >= 0 && kind != Kind.INTERVAL;
        boolean ordered = parts.isEmpty() || kind == Kind.STRUCT;
        int deepest = 0;
        for (DataType part : parts) {
            ordered &= part.isOrdered;
            deepest = Math.max(deepest, part.depth + 1);
        }
        isOrdered = ordered;
        depth = deepest;
    }

    /** The types that are the only one of their kind, each at its {@link #ordinal}. */
    public static DataType[] values() {
        return new DataType[] {
            INT, FLOAT, BOOL, TIMESTAMP, STRING, BINARY, STRING_ARRAY, INT_ARRAY, INTERVAL, FLOAT_ARRAY, TIMESTAMP_ARRAY
        };
    }

    /** The one of {@link #values} with this {@link #name}. */
    public static DataType valueOf(String name) {
        int ordinal = Kind.valueOf(name).ordinal();
        if (ordinal >= Kind.ARRAY.ordinal()) {
            throw new IllegalArgumentException(name + " is no whole type");
        }
        return values()[ordinal];
    }

    /** There is at least one field, and their names differ. */
    public static DataType struct(List<String> names, List<DataType> types) {
        if (names.isEmpty() || names.size() != types.size()) {
            throw new IllegalArgumentException("a struct cannot have the fields " + names + " of " + types);
        }
        StringJoiner name = new StringJoiner(", ", "STRUCT(", ")");
        for (int field = 0; field < names.size(); field++) {
            String own = names.get(field);
            name.add((own.matches("\\w+") ? own : '"' + own.replace("\"", "\"\"") + '"') + " " + types.get(field));
        }
        return intern(new DataType(Kind.STRUCT, name.toString(), names, types));
    }

    public static DataType map(DataType key, DataType value) {
        DataType entry = struct(List.of("key", "value"), List.of(key, value));
        return intern(new DataType(Kind.MAP, "MAP(" + key + ", " + value + ")", List.of(), List.of(entry)));
    }

    public Kind kind() {
        return kind;
    }

    /** The name of the type's kind. */
    public String name() {
        return kind.name();
    }

    /** The ordinal of the type's kind. */
    public int ordinal() {
        return kind.ordinal();
    }

    /** Whether values are byte strings rather than 64-bit words. */
    public boolean isBytes() {
        return isBytes;
    }

    public boolean isArray() {
        return isNested() && !isStruct() && !isMap();
    }

    public boolean isStruct() {
        return kind == Kind.STRUCT;
    }

    public boolean isMap() {
        return kind == Kind.MAP;
    }

    /** Whether the type is an array, a struct or a map. */
    public boolean isNested() {
        return depth > 0;
    }

    /** Whether {@link ColumnVector#compare} gives SQL's order. Arrays, maps and the structs that hold one have none. */
    public boolean isOrdered() {
        return isOrdered;
    }

    public boolean isNumeric() {
        return this == INT || this == FLOAT;
    }

    /** How many levels of types lie within this one. */
    public int depth() {
        return depth;
    }

    /** The type of an array of such values. */
    public DataType array() {
        return switch (kind) {
            case STRING -> STRING_ARRAY;
            case INT -> INT_ARRAY;
            case FLOAT -> FLOAT_ARRAY;
            case TIMESTAMP -> TIMESTAMP_ARRAY;
            default -> intern(arrayOf(Kind.ARRAY, this));
        };
    }

    /** The type of an array's elements, or of a map's entries. */
    public DataType element() {
        if (!isNested() || isStruct()) {
            throw new IllegalStateException(this + " is no array");
        }
        return parts.get(0);
    }

    /** The types of a struct's fields, or else the {@link #element} if there is one. */
    public List<DataType> parts() {
        return parts;
    }

    /** The names of a struct's fields; empty for any other type. */
    public List<String> fieldNames() {
        return fieldNames;
    }

    /** A nested type like this one, with other {@link #parts}. */
    public DataType withParts(List<DataType> others) {
        DataType first = others.get(0);
        return isStruct()
                ? struct(fieldNames, others)
                : isMap() ? map(first.parts.get(0), first.parts.get(1)) : first.array();
    }

    @Override
    public int compareTo(DataType other) {
        return kind == other.kind ? sqlName.compareTo(other.sqlName) : kind.compareTo(other.kind);
    }

    /** The type's name in SQL. */
    @Override
    public String toString() {
        return sqlName;
    }

    private static DataType scalar(Kind kind) {
        return new DataType(kind, kind.name(), List.of(), List.of());
    }

    private static DataType arrayOf(Kind kind, DataType element) {
        return new DataType(kind, element + "[]", List.of(), List.of(element));
    }

    private static DataType intern(DataType fresh) {
        synchronized (COMPOSED) {
            WeakReference<DataType> entry = COMPOSED.get(fresh.sqlName);
            DataType known = entry == null ? null : entry.get();
            if (known != null) {
                return known;
            }
            // A put alone would keep a stale entry's key, which nothing holds, and the new entry would go with it.
            COMPOSED.remove(fresh.sqlName);
            COMPOSED.put(fresh.sqlName, new WeakReference<>(fresh));
            return fresh;
        }
    }
}
