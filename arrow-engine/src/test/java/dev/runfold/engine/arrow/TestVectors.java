package dev.runfold.engine.arrow;

import com.google.protobuf.ByteString;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.apache.arrow.vector.BaseIntVector;
import org.apache.arrow.vector.BitVector;
import org.apache.arrow.vector.DateDayVector;
import org.apache.arrow.vector.DecimalVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.FloatingPointVector;
import org.apache.arrow.vector.TimeStampVector;
import org.apache.arrow.vector.VariableWidthFieldVector;
import org.apache.arrow.vector.complex.ListVector;

/** Fills vectors through Arrow's own setters. */
public final class TestVectors {
    private TestVectors() {}

    public static void fill(FieldVector vector, List<?> values) {
        vector.setInitialCapacity(values.size());
        vector.allocateNew();
        for (int row = 0; row < values.size(); row++) {
            if (values.get(row) != null) {
                set(vector, row, values.get(row));
            }
        }
        vector.setValueCount(values.size());
    }

    private static void set(FieldVector vector, int row, Object value) {
        if (vector instanceof BaseIntVector integers) {
            integers.setWithPossibleTruncate(row, (Long) value);
        } else if (vector instanceof FloatingPointVector floats) {
            floats.setSafeWithPossibleTruncate(row, (Double) value);
        } else if (vector instanceof DecimalVector decimals) {
            decimals.setSafe(row, (BigDecimal) value);
        } else if (vector instanceof BitVector bits) {
            bits.setSafe(row, (Boolean) value ? 1 : 0);
        } else if (vector instanceof TimeStampVector times) {
            times.setSafe(row, (Long) value);
        } else if (vector instanceof DateDayVector days) {
            days.setSafe(row, ((Long) value).intValue());
        } else if (vector instanceof ListVector lists) {
            int at = lists.startNewValue(row);
            for (Object element : (List<?>) value) {
                set(lists.getDataVector(), at++, element);
            }
            lists.endValue(row, ((List<?>) value).size());
        } else {
            ((VariableWidthFieldVector) vector).setSafe(row, bytes(value));
        }
    }

    private static byte[] bytes(Object value) {
        if (value instanceof String text) {
            return text.getBytes(StandardCharsets.UTF_8);
        }
        return value instanceof ByteString bytes ? bytes.toByteArray() : (byte[]) value;
    }
}
