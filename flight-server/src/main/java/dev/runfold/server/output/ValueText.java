package dev.runfold.server.output;

import com.fasterxml.jackson.core.io.NumberOutput;
import dev.runfold.engine.catalog.Durations;
import dev.runfold.engine.expr.Times;
import dev.runfold.ingest.report.Printable;
import java.math.BigDecimal;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.arrow.vector.DurationVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.Float8Vector;
import org.apache.arrow.vector.TimeStampVector;
import org.apache.arrow.vector.VarBinaryVector;
import org.apache.arrow.vector.complex.ListVector;
import org.apache.arrow.vector.complex.MapVector;
import org.apache.arrow.vector.complex.StructVector;

/** Values that are not null, as every format spells them. No digit is dropped. */
public final class ValueText {
    private ValueText() {}

    public static String of(FieldVector column, int row) {
        if (column instanceof TimeStampVector times) {
            return Times.format(times.get(row));
        }
        if (column instanceof Float8Vector floats) {
            return of(floats.get(row));
        }
        if (column instanceof DurationVector intervals) {
            return Durations.clock(DurationVector.get(intervals.getDataBuffer(), row));
        }
        if (column instanceof VarBinaryVector bytes) {
            return "\\x" + HexFormat.of().formatHex(bytes.get(row));
        }
        if (column instanceof StructVector struct) {
            return struct.getChildrenFromFields().stream()
                    .map(field -> jsonString(field.getName()) + ":" + json(field, row))
                    .collect(Collectors.joining(",", "{", "}"));
        }
        if (column instanceof MapVector maps) {
            List<FieldVector> entries = maps.getDataVector().getChildrenFromFields();
            return IntStream.range(maps.getElementStartIndex(row), maps.getElementEndIndex(row))
                    .mapToObj(entry -> jsonString(of(entries.get(0), entry)) + ":" + json(entries.get(1), entry))
                    .collect(Collectors.joining(",", "{", "}"));
        }
        if (column instanceof ListVector lists) {
            return IntStream.range(lists.getElementStartIndex(row), lists.getElementEndIndex(row))
                    .mapToObj(element -> json(lists.getDataVector(), element))
                    .collect(Collectors.joining(",", "[", "]"));
        }
        return String.valueOf(column.getObject(row));
    }

    /** Any value, null too, as JSON. */
    static String json(FieldVector column, int row) {
        if (column.isNull(row)) {
            return "null";
        }
        boolean bare = switch (column.getMinorType()) {
            case BIGINT, BIT, LIST, STRUCT, MAP -> true;
            case FLOAT8 -> Double.isFinite(((Float8Vector) column).get(row));
            default -> false;
        };
        String text = of(column, row);
        return bare ? text : jsonString(text);
    }

    /** Escapes more than JSON demands: everything that a terminal would obey. */
    public static String jsonString(String text) {
        return '"' + Printable.line(text.replace("\\", "\\\\").replace("\"", "\\\"")) + '"';
    }

    /** The shortest digits that read back as the value, with an exponent only for the very large and small. */
    private static String of(double value) {
        String text = NumberOutput.toString(value, true);
        if (text.indexOf('E') < 0 || Math.abs(value) < 1e-5 || Math.abs(value) >= 1e15) {
            return text.replace('E', 'e');
        }
        String plain = new BigDecimal(text).stripTrailingZeros().toPlainString();
        return plain.contains(".") ? plain : plain + ".0";
    }
}
