package dev.runfold.engine.expr;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import com.google.protobuf.ByteString;
import dev.runfold.engine.catalog.Durations;
import dev.runfold.memory.DataType;
import java.util.HexFormat;
import java.util.List;
import java.util.function.LongFunction;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Writes {@link Values} as DuckDB casts them to text, or as JSON. */
public final class NestedFormat {
    private static final Pattern NEEDS_QUOTES = Pattern.compile("(?i)^(null)?$|^\\s|\\s$|[\"'()\\[\\]{},:=]");

    private final StringBuilder out = new StringBuilder();
    private final LongFunction<String> times;
    private final boolean json;

    private NestedFormat(LongFunction<String> times, boolean json) {
        this.times = times;
        this.json = json;
    }

    public static String text(DataType type, Object value, LongFunction<String> times) {
        NestedFormat format = new NestedFormat(times, false);
        // The elements of a plain array stand without quotes.
        return type.isNested()
                ? format.write(type, value, type.isStruct() || type.depth() > 1)
                        .out
                        .toString()
                : format.plain(type, value);
    }

    public static String json(DataType type, Object value, LongFunction<String> times) {
        return new NestedFormat(times, true).write(type, value, true).out.toString();
    }

    /** The names of the fields of a row such as {@code (a, b)}. */
    public static List<String> rowNames(int count) {
        return IntStream.rangeClosed(1, count).mapToObj(nth -> "f" + nth).toList();
    }

    private NestedFormat write(DataType type, @Nullable Object value, boolean quotes) {
        if (value == null) {
            out.append(json ? "null" : "NULL");
        } else if (value instanceof List<?> parts) {
            writeParts(type, parts, quotes);
        } else {
            String text = plain(type, value);
            boolean bare = type.isNumeric() || type == DataType.BOOL;
            out.append(!bare && quotes && (json || NEEDS_QUOTES.matcher(text).find()) ? quoted(text) : text);
        }
        Utf8Text.checkLength(out.length());
        return this;
    }

    private void writeParts(DataType type, List<?> parts, boolean quotes) {
        boolean isRow = !json && type.isStruct() && type.fieldNames().equals(rowNames(parts.size()));
        String brackets = isRow ? "()" : type.isArray() ? "[]" : "{}";
        out.append(brackets.charAt(0));
        for (int nth = 0; nth < parts.size(); nth++) {
            out.append(nth == 0 ? "" : json ? "," : ", ");
            if (type.isMap()) {
                writeEntry(type.element().parts(), (List<?>) parts.get(nth));
                continue;
            } else if (type.isStruct() && !isRow) {
                out.append(quoted(type.fieldNames().get(nth))).append(json ? ":" : ": ");
            }
            write(type.parts().get(type.isStruct() ? nth : 0), parts.get(nth), quotes);
        }
        out.append(brackets.charAt(1));
    }

    private void writeEntry(List<DataType> types, List<?> entry) {
        if (json) {
            out.append(quoted(text(types.get(0), entry.get(0), times))).append(':');
        } else {
            write(types.get(0), entry.get(0), true).out.append('=');
        }
        write(types.get(1), entry.get(1), true);
    }

    private String plain(DataType type, Object value) {
        return switch (type.kind()) {
            case FLOAT ->
                json && !Double.isFinite((Double) value) ? value.toString() : FloatText.format((Double) value);
            case TIMESTAMP -> times.apply((Long) value);
            case INTERVAL -> Durations.clock((Long) value);
            case BINARY -> "\\x" + HexFormat.of().formatHex(((ByteString) value).toByteArray());
            default -> value.toString();
        };
    }

    private String quoted(String text) {
        return json
                ? '"' + new String(JsonStringEncoder.getInstance().quoteAsString(text)) + '"'
                : "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'";
    }
}
