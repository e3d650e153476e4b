package dev.runfold.cli.importer;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.runfold.engine.arrow.ArrowInput;
import dev.runfold.engine.expr.Times;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.DataType;
import dev.runfold.memory.Vec;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.List;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.UInt8Vector;
import org.apache.arrow.vector.dictionary.DictionaryProvider;
import org.apache.arrow.vector.types.pojo.ArrowType;

/** Turns an Arrow vector into cells that remember its type. */
final class ArrowCells {
    private ArrowCells() {}

    static Cells of(FieldVector vector, DictionaryProvider dictionaries, long firstRow, ImportOptions options) {
        ArrowType type = vector.getField().getType();
        if (type instanceof ArrowType.Null) {
            return new CellsBuilder(vector.getValueCount(), List.of()).build(null);
        }
        if (type instanceof ArrowType.Decimal
                || (vector instanceof UInt8Vector && vector.getField().getDictionary() == null)) {
            return digits(vector);
        }
        Vec values = ArrowInput.column(vector, dictionaries, firstRow);
        boolean local = type instanceof ArrowType.Date
                || (type instanceof ArrowType.Timestamp time
                        && (time.getTimezone() == null || time.getTimezone().isEmpty()));
        boolean shifted = local && !options.zone.normalized().equals(ZoneOffset.UTC);
        CellsBuilder cells =
                new CellsBuilder(values.size(), values.type() == DataType.STRING ? options.nullWords : List.of());
        for (int row = 0; row < values.size(); row++) {
            long word = values.word(row);
            if (values.isNull(row)) {
                continue;
            }
            if (values.type().isBytes()) {
                cells.setText(row, values.heap(), Vec.offset(word), Vec.offset(word) + Vec.length(word));
            } else if (values.type() == DataType.INT) {
                cells.set(row, (byte) 0, word);
            } else {
                cells.set(row, Cells.VALUE, shifted ? inZone(word, options, vector, firstRow + row) : word);
            }
        }
        return cells.build(values.type());
    }

    /** Numbers that may fit neither INT nor FLOAT go as their digits, and are judged as those of a text file are. */
    private static Cells digits(FieldVector vector) {
        CellsBuilder cells = new CellsBuilder(vector.getValueCount(), List.of());
        for (int row = 0; row < vector.getValueCount(); row++) {
            if (!vector.isNull(row)) {
                String text = vector instanceof UInt8Vector unsigned
                        ? Long.toUnsignedString(unsigned.get(row))
                        : ((BigDecimal) vector.getObject(row)).toPlainString();
                cells.setWritten(row, text.getBytes(UTF_8), 0, text.length());
            }
        }
        return cells.build(DataType.INT);
    }

    private static long inZone(long localNanos, ImportOptions options, FieldVector vector, long row) {
        LocalDateTime local = LocalDateTime.ofInstant(Instant.ofEpochSecond(0, localNanos), ZoneOffset.UTC);
        try {
            return Times.parse(local.toString(), options.zone);
        } catch (RunfoldException e) {
            throw Refusal.of("column " + vector.getName() + ", row " + row + ": " + e.getMessage());
        }
    }
}
