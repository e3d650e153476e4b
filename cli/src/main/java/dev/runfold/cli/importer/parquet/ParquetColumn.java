package dev.runfold.cli.importer.parquet;

import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.util.List;
import java.util.Objects;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.complex.ListVector;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.ColumnReadStore;
import org.apache.parquet.column.ColumnReader;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.Type;
import org.jspecify.annotations.Nullable;

/** One top-level column: single values, or lists of them. */
final class ParquetColumn {
    private final String name;
    private final ColumnDescriptor leaf;
    private final ValueType type;
    private final boolean isList;
    /** The least definition level at which a list is not null; one more, and it has an element. */
    private final int listLevel;

    private @Nullable ColumnReader reader;
    private long valuesLeft;

    ParquetColumn(MessageType schema, Type field) {
        name = field.getName();
        List<ColumnDescriptor> leaves = schema.getColumns().stream()
                .filter(column -> column.getPath()[0].equals(field.getName()))
                .toList();
        boolean nested = leaves.size() != 1
                || leaves.get(0).getMaxRepetitionLevel() > 1
                || !(field.isPrimitive() || LogicalTypeAnnotation.listType().equals(field.getLogicalTypeAnnotation()))
                || leaves.get(0).getPath().length > 3;
        ValueType found = nested ? null : ValueType.of(leaves.get(0).getPrimitiveType());
        if (found == null) {
            throw new RunfoldException(
                    ErrorCode.TYPE_MISMATCH,
                    "column " + name + " has a type that cannot be stored ("
                            + field.toString().replaceAll("\\s+", " ") + "); flatten it, cast it or leave it out");
        }
        type = found;
        leaf = leaves.get(0);
        isList = leaf.getMaxRepetitionLevel() == 1;
        listLevel = field.isRepetition(Type.Repetition.OPTIONAL) ? 1 : 0;
    }

    Field field() {
        return isList
                ? new Field(
                        name,
                        FieldType.nullable(ArrowType.List.INSTANCE),
                        List.of(Field.nullable("item", type.arrow())))
                : Field.nullable(name, type.arrow());
    }

    void start(ColumnReadStore group, PageReadStore pages) {
        valuesLeft = pages.getPageReader(leaf).getTotalValueCount();
        reader = group.getColumnReader(leaf);
    }

    /** Lets go of the row group, before the next one is read. */
    void release() {
        reader = null;
    }

    /** Copies the next row's value, and returns about how many bytes it took. */
    long read(FieldVector out, int row) {
        ColumnReader values = Objects.requireNonNull(reader);
        if (!isList) {
            return readValue(values, out, row);
        }
        int level = values.getCurrentDefinitionLevel();
        if (level < listLevel) {
            return readValue(values, out, row);
        }
        ListVector lists = (ListVector) out;
        int start = lists.startNewValue(row);
        int count = 0;
        long bytes = 0;
        do {
            bytes += readValue(values, lists.getDataVector(), start + count++);
        } while (valuesLeft > 0 && values.getCurrentRepetitionLevel() > 0);
        lists.endValue(row, level == listLevel ? 0 : count);
        return bytes;
    }

    private int readValue(ColumnReader values, FieldVector out, int index) {
        if (valuesLeft-- == 0) {
            throw new IllegalStateException("column " + name + " ends before its row group does");
        }
        boolean present = values.getCurrentDefinitionLevel() == leaf.getMaxDefinitionLevel();
        int bytes = present ? type.copier().copy(values, out, index) : 0;
        values.consume();
        return Long.BYTES + bytes;
    }
}
