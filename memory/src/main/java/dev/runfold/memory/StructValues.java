package dev.runfold.memory;

/**
 * Turns the fields of a struct into one value, and back. Structs compare as their bytes do: field by field, with a null last.
 *
 * <p>Each field starts with a byte that is 1 for a null, and then nothing follows. A word is big-endian with its sign flipped, a
 * float's in its {@link Floats#sortable} form. Ordered bytes have a 1 after each 0, and end in two 0s. Others follow their 32-bit length.
 */
public final class StructValues {
    private StructValues() {}

    /** A vector for each field of a struct type. */
    public static ColumnVector[] fields(DataType struct, Account account) {
        return Batch.empty(struct.parts(), account).columns();
    }

    /** Adds the struct of one row of the fields to the dictionary of {@code out}, and returns its code. */
    public static long add(ColumnVector[] fields, int row, ColumnVector out) {
        long length = 0;
        for (ColumnVector field : fields) {
            length += 1 + (field.isNull(row) ? 0 : length(field, row));
        }
        long code = out.ownDictionary().allocate(Math.toIntExact(length));
        int at = out.dictionary().start(code);
        for (ColumnVector field : fields) {
            out.data().set(at++, (byte) (field.isNull(row) ? 1 : 0));
            at = field.isNull(row) ? at : write(field, row, out.data(), at);
        }
        return code;
    }

    /** Appends a row to each of the fields. Those of a null struct are null. */
    public static void spread(ColumnVector structs, int row, ColumnVector[] fields) {
        int at = structs.start(row);
        for (ColumnVector field : fields) {
            if (structs.isNull(row) || structs.data().get(at++) != 0) {
                field.appendNull();
            } else {
                at = read(structs.data(), at, field);
            }
        }
    }

    private static long length(ColumnVector field, int row) {
        if (!field.type().isBytes()) {
            return Long.BYTES;
        } else if (!field.type().isOrdered()) {
            return (long) Integer.BYTES + field.length(row);
        }
        long length = 2;
        for (int at = field.start(row), end = at + field.length(row); at < end; at++) {
            length += field.data().get(at) == 0 ? 2 : 1;
        }
        return length;
    }

    private static int write(ColumnVector field, int row, ByteArray out, int start) {
        if (!field.type().isBytes()) {
            long word = field.type() == DataType.FLOAT ? Floats.sortable(field.word(row)) : field.word(row);
            out.setLong(start, Long.reverseBytes(word ^ Long.MIN_VALUE));
            return start + Long.BYTES;
        } else if (!field.type().isOrdered()) {
            out.setInt(start, field.length(row));
            out.set(start + Integer.BYTES, field.data(), field.start(row), field.length(row));
            return start + Integer.BYTES + field.length(row);
        }
        int at = start;
        for (int from = field.start(row), end = from + field.length(row); from < end; from++) {
            byte unit = field.data().get(from);
            out.set(at++, unit);
            if (unit == 0) {
                out.set(at++, (byte) 1);
            }
        }
        out.set(at, (byte) 0);
        out.set(at + 1, (byte) 0);
        return at + 2;
    }

    private static int read(ByteArray in, int start, ColumnVector field) {
        if (!field.type().isBytes()) {
            long word = Long.reverseBytes(in.getLong(start)) ^ Long.MIN_VALUE;
            field.append(field.type() == DataType.FLOAT ? Floats.fromSortable(word) : word);
            return start + Long.BYTES;
        } else if (!field.type().isOrdered()) {
            field.append(field.ownDictionary().add(in, start + Integer.BYTES, in.getInt(start)));
            return start + Integer.BYTES + in.getInt(start);
        }
        int length = 0;
        int end = start;
        for (; in.get(end) != 0 || in.get(end + 1) != 0; end += in.get(end) == 0 ? 2 : 1) {
            length++;
        }
        long code = field.ownDictionary().allocate(length);
        for (int at = start, to = field.dictionary().start(code); at < end; at += in.get(at) == 0 ? 2 : 1) {
            field.data().set(to++, in.get(at));
        }
        field.append(code);
        return end + 2;
    }
}
