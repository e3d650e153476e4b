package dev.runfold.memory;

/** Turns the elements of an array into one value of an array type, and back. */
public final class ArrayValues {
    private ArrayValues() {}

    /** The bytes of the array of these elements, each of which has a value of its own in the vector's dictionary. */
    public static long length(ColumnVector elements) {
        return elements.type().isBytes()
                ? (long) elements.size() * Integer.BYTES + elements.dataSize()
                : (long) elements.size() * Long.BYTES;
    }

    /** Adds that array to the dictionary of {@code out}, and returns its code. */
    public static long add(ColumnVector elements, ColumnVector out) {
        long code = out.ownDictionary().allocate(Math.toIntExact(length(elements)));
        ByteArray data = out.data();
        for (int row = 0, at = out.dictionary().start(code); row < elements.size(); row++) {
            if (elements.type().isBytes()) {
                data.setInt(at, elements.length(row));
                data.set(at + Integer.BYTES, elements.data(), elements.start(row), elements.length(row));
                at += Integer.BYTES + elements.length(row);
            } else {
                data.setLong(at, elements.word(row));
                at += Long.BYTES;
            }
        }
        return code;
    }

    /** Appends the elements of one row's array to {@code elements}. */
    public static void spread(ColumnVector arrays, int row, ColumnVector elements) {
        ByteArray data = arrays.data();
        for (int at = arrays.start(row), end = at + arrays.length(row); at < end; ) {
            if (elements.type().isBytes()) {
                int length = data.getInt(at);
                elements.append(elements.ownDictionary().add(data, at + Integer.BYTES, length));
                at += Integer.BYTES + length;
            } else {
                elements.append(data.getLong(at));
                at += Long.BYTES;
            }
        }
    }
}
