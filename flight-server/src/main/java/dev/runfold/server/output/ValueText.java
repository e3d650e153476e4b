package dev.runfold.server.output;

import com.fasterxml.jackson.core.io.NumberOutput;
import dev.runfold.engine.expr.Times;
import dev.runfold.ingest.report.Printable;
import java.math.BigDecimal;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.Float8Vector;
import org.apache.arrow.vector.TimeStampVector;
import org.apache.arrow.vector.VarBinaryVector;
import org.apache.arrow.vector.complex.ListVector;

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
        if (column instanceof VarBinaryVector bytes) {
            return "\\x" + HexFormat.of().formatHex(bytes.get(row));
        }
        if (column instanceof ListVector lists) {
            List<?> elements = lists.getObject(row);
            return elements.stream()
                    .map(element -> element instanceof Long ? element.toString() : jsonString(element.toString()))
                    .collect(Collectors.joining(",", "[", "]"));
        }
        return String.valueOf(column.getObject(row));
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
