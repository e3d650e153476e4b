package dev.runfold.engine.arrow;

import dev.runfold.engine.expr.Times;
import dev.runfold.engine.expr.Values;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.LongArray;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.time.Duration;
import java.time.Instant;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.vector.BaseIntVector;
import org.apache.arrow.vector.DateDayVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.FloatingPointVector;
import org.apache.arrow.vector.TimeStampVector;
import org.apache.arrow.vector.UInt8Vector;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.jspecify.annotations.Nullable;

/** Converts Arrow's numbers, dates and timestamps, and refuses a value that would not stay the same. */
final class NumberReaders {
    private static final long NANOS_PER_DAY = Duration.ofDays(1).toNanos();
    /** No float is this far from 1, and arithmetic on a decimal that is would take long. */
    private static final int MAX_SCALE = 400;

    private NumberReaders() {}

    static ValueReader.Words integers(FieldVector vector) {
        if (vector instanceof FloatingPointVector floats) {
            return (index, out) -> {
                double value = floats.getValueAsDouble(index);
                if (!Values.fitsInt(value)) {
                    throw BadValue.lossy(value, DataType.INT);
                }
                return (long) value;
            };
        }
        if (vector instanceof BaseIntVector integers) {
            boolean unsigned = vector instanceof UInt8Vector;
            return (index, out) -> {
                long value = integers.getValueAsLong(index);
                if (unsigned && value < 0) {
                    throw BadValue.lossy(Long.toUnsignedString(value), DataType.INT);
                }
                return value;
            };
        }
        return (index, out) -> {
            BigDecimal value = (BigDecimal) vector.getObject(index);
            try {
                return value.longValueExact();
            } catch (ArithmeticException e) {
                throw BadValue.lossy(value, DataType.INT);
            }
        };
    }

    static ValueReader.Words floats(FieldVector vector) {
        if (vector instanceof FloatingPointVector floats) {
            return (index, out) -> Double.doubleToRawLongBits(floats.getValueAsDouble(index));
        }
        if (vector instanceof BaseIntVector integers) {
            boolean unsigned = vector instanceof UInt8Vector;
            return (index, out) -> Double.doubleToRawLongBits(exactFloat(integers.getValueAsLong(index), unsigned));
        }
        return (index, out) -> Double.doubleToRawLongBits(faithfulFloat((BigDecimal) vector.getObject(index)));
    }

    /** A timestamp without a zone is taken as UTC, and a date as its midnight in UTC. */
    static ValueReader.Words times(FieldVector vector) {
        ArrowType type = vector.getField().getType();
        boolean days = vector instanceof DateDayVector;
        long scale = type instanceof ArrowType.Timestamp timestamp
                ? nanosIn(timestamp.getUnit())
                : days ? NANOS_PER_DAY : nanosIn(TimeUnit.MILLISECOND);
        ArrowBuf data = vector.getDataBuffer();
        return (index, out) -> {
            long value = days ? data.getInt((long) index * Integer.BYTES) : data.getLong((long) index * Long.BYTES);
            try {
                return Math.multiplyExact(value, scale);
            } catch (ArithmeticException e) {
                throw outOfRange(value, type);
            }
        };
    }

    static ValueReader.Words intervals(FieldVector vector) {
        long scale = nanosIn(((ArrowType.Duration) vector.getField().getType()).getUnit());
        ArrowBuf data = vector.getDataBuffer();
        return (index, out) -> {
            long value = data.getLong((long) index * Long.BYTES);
            try {
                return Math.multiplyExact(value, scale);
            } catch (ArithmeticException e) {
                throw BadValue.lossy(value, DataType.INTERVAL);
            }
        };
    }

    /** The time as text, if it lies beyond the range of times in a year of four digits; else null. */
    static @Nullable String beyondRange(TimeStampVector times, int index) {
        long perSecond =
                Times.SECOND / nanosIn(((ArrowType.Timestamp) times.getField().getType()).getUnit());
        long seconds = times.get(index) / perSecond;
        String text = seconds > Instant.MIN.getEpochSecond() && seconds < Instant.MAX.getEpochSecond()
                ? Instant.ofEpochSecond(seconds).toString()
                : "";
        return Times.beyond(text) == 0 ? null : text;
    }

    /** Turns counts of the type's unit into nanoseconds, in place. */
    static void toNanos(ColumnVector times, ArrowType.Timestamp type) {
        long scale = nanosIn(type.getUnit());
        LongArray words = times.words();
        int row = 0;
        try {
            for (; scale > 1 && row < times.size(); row++) {
                words.set(row, Math.multiplyExact(words.get(row), scale));
            }
        } catch (ArithmeticException e) {
            throw outOfRange(words.get(row), type).inRow(row);
        }
    }

    private static BadValue outOfRange(long value, ArrowType type) {
        return new BadValue(String.valueOf(
                Times.outOfRange("the value " + value + " of " + type).getMessage()));
    }

    private static long nanosIn(TimeUnit unit) {
        return switch (unit) {
            case SECOND -> 1_000_000_000;
            case MILLISECOND -> 1_000_000;
            case MICROSECOND -> 1_000;
            case NANOSECOND -> 1;
        };
    }

    private static double exactFloat(long value, boolean unsigned) {
        if (unsigned && value < 0) {
            if ((value & 1) == 0 && Values.fitsFloat(value >>> 1)) {
                return 2.0 * (double) (value >>> 1);
            }
            throw BadValue.lossy(Long.toUnsignedString(value), DataType.FLOAT);
        }
        if (!Values.fitsFloat(value)) {
            throw BadValue.lossy(value, DataType.FLOAT);
        }
        return (double) value;
    }

    /** No float is exactly 0.1, but nothing is lost while the float gives the decimal's digits back. */
    private static double faithfulFloat(BigDecimal value) {
        BigDecimal digits = value.stripTrailingZeros();
        double nearest = Math.abs((long) digits.scale()) > MAX_SCALE ? Double.NaN : digits.doubleValue();
        if (!Double.isFinite(nearest)
                || new BigDecimal(nearest)
                                .round(new MathContext(digits.precision(), RoundingMode.HALF_EVEN))
                                .compareTo(digits)
                        != 0) {
            throw BadValue.lossy(value, DataType.FLOAT);
        }
        return nearest;
    }
}
