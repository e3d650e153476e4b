package dev.runfold.engine.collect;

import com.google.common.base.Utf8;
import dev.runfold.engine.catalog.Column;
import dev.runfold.engine.catalog.SchemaEvolution;
import dev.runfold.engine.catalog.SqlText;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.DataType;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.util.Objects;
import org.apache.arrow.vector.BaseIntVector;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.BitVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.Float4Vector;
import org.apache.arrow.vector.Float8Vector;
import org.apache.arrow.vector.TimeStampVector;
import org.apache.arrow.vector.VariableWidthFieldVector;
import org.jspecify.annotations.Nullable;

/** A column of a collector's batch, read in place. One thread at a time. */
final class InputColumn {
    private final FieldVector vector;
    private final Column column;

    /** Null if no row is null. */
    private final @Nullable ByteBuffer validity;

    /** Null unless the vector holds words. */
    private final @Nullable LongBuffer words;

    InputColumn(FieldVector vector, int rows) {
        this.vector = vector;
        String name = Objects.requireNonNullElse(vector.getName(), "");
        if (vector.getValueCount() < rows) {
            throw new RunfoldException(
                    ErrorCode.INVALID_DATA, "column " + SqlText.name(name) + " ends before its batch does");
        }
        column = Column.field(SchemaEvolution.columnName(name), typeOf(vector, name));
        validity =
                vector.getNullCount() == 0 ? null : vector.getValidityBuffer().nioBuffer(0, (rows + 7) / Byte.SIZE);
        boolean holdsWords =
                vector instanceof BigIntVector || vector instanceof Float8Vector || vector instanceof TimeStampVector;
        words = holdsWords
                ? vector.getDataBuffer()
                        .nioBuffer(0, Math.multiplyExact(rows, Long.BYTES))
                        .order(ByteOrder.LITTLE_ENDIAN)
                        .asLongBuffer()
                : null;
    }

    /** The field that this column would create in a measure. */
    Column column() {
        return column;
    }

    DataType type() {
        return column.type();
    }

    boolean has(int row) {
        return validity == null || (validity.get(row >>> 3) & (1 << (row & 7))) != 0;
    }

    long word(int row) {
        if (words != null) {
            return words.get(row);
        } else if (vector instanceof BitVector bits) {
            return bits.get(row);
        }
        return vector instanceof Float4Vector floats
                ? Double.doubleToRawLongBits(floats.get(row))
                : ((BaseIntVector) vector).getValueAsLong(row);
    }

    /** Whether the column holds words, and has no null. */
    boolean isDense() {
        return words != null && validity == null;
    }

    /** Puts the words of the first {@code count} of some rows into {@code out}. The column must be dense. */
    void gather(int[] rows, int count, long[] out) {
        LongBuffer in = Objects.requireNonNull(words);
        for (int nth = 0; nth < count; nth++) {
            out[nth] = in.get(rows[nth]);
        }
    }

    /** The value of a byte type. */
    byte[] bytes(int row) {
        return ((VariableWidthFieldVector) vector).get(row);
    }

    /** Refuses a value that no field could hold. */
    void check(int row) {
        if (type().isBytes()) {
            byte[] value = bytes(row);
            MeasureMapping.checkSize(column.name(), value);
            if (type() == DataType.STRING && !Utf8.isWellFormed(value)) {
                throw new RunfoldException(
                        ErrorCode.INVALID_DATA, "the value of " + SqlText.name(column.name()) + " is not valid UTF-8");
            }
        }
    }

    private static DataType typeOf(FieldVector vector, String name) {
        DataType type = switch (vector.getMinorType()) {
            case TINYINT, SMALLINT, INT, BIGINT, UINT1, UINT2, UINT4 -> DataType.INT;
            case FLOAT4, FLOAT8 -> DataType.FLOAT;
            case BIT -> DataType.BOOL;
            case VARCHAR -> DataType.STRING;
            case VARBINARY -> DataType.BINARY;
            default -> vector instanceof TimeStampVector ? DataType.TIMESTAMP : null;
        };
        if (type == null || vector.getField().getDictionary() != null) {
            throw new RunfoldException(
                    ErrorCode.TYPE_MISMATCH,
                    "column " + SqlText.name(name) + " has the Arrow type "
                            + vector.getField().getType() + (type == null ? "" : " with a dictionary")
                            + ", which a field cannot have");
        }
        return type;
    }
}
