package dev.runfold.engine.differential;

import com.google.protobuf.ByteString;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.util.Text;

/** The values of results, in a form in which equal values are equal objects. */
final class Cells {
    private Cells() {}

    static void addRows(VectorSchemaRoot batch, List<List<Object>> rows) {
        for (int row = 0; row < batch.getRowCount(); row++) {
            List<Object> cells = new ArrayList<>();
            for (FieldVector vector : batch.getFieldVectors()) {
                cells.add(canonical(vector.getObject(row)));
            }
            rows.add(cells);
        }
    }

    static Object canonical(Object value) {
        if (value instanceof List<?> elements) {
            return elements.stream().map(Cells::canonical).toList();
        }
        if (value instanceof byte[] bytes) {
            return ByteString.copyFrom(bytes);
        }
        if (value instanceof Double real) {
            return real == 0 ? 0.0 : real;
        }
        return value instanceof Text ? value.toString() : value;
    }

    /** Null is the greatest of all values. A value of another type than the bounds lies between none. */
    static boolean isBetween(Object value, Object least, Object greatest) {
        if (value == null || least == null) {
            return value == null && greatest == null;
        }
        return (value instanceof ByteString
                        ? least instanceof ByteString
                        : value.getClass().isInstance(least))
                && compare(least, value) <= 0
                && (greatest == null || compare(value, greatest) <= 0);
    }

    @SuppressWarnings("unchecked")
    private static int compare(Object a, Object b) {
        if (a instanceof String text) {
            return compare(ByteString.copyFromUtf8(text), ByteString.copyFromUtf8((String) b));
        }
        return a instanceof ByteString bytes
                ? ByteString.unsignedLexicographicalComparator().compare(bytes, (ByteString) b)
                : ((Comparable<Object>) a).compareTo(b);
    }
}
