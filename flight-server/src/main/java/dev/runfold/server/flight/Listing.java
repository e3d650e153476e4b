package dev.runfold.server.flight;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Iterators;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.BaseVariableWidthVector;
import org.apache.arrow.vector.BitVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.IntVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** The answer to a Flight SQL metadata command. The rows are made only when they are sent. */
record Listing(Schema schema, Consumer<BatchSender> sender) {
    private static final int BATCH_ROWS = 256;

    /** A row's values are String, byte[], Integer, Boolean or null; columns past its end are null. */
    static Listing of(Schema schema, BufferAllocator allocator, Supplier<Stream<List<?>>> rows) {
        return new Listing(schema, sender -> {
            sender.start(schema);
            Iterators.partition(rows.get().iterator(), BATCH_ROWS).forEachRemaining(batch -> {
                try (VectorSchemaRoot root = VectorSchemaRoot.create(schema, allocator)) {
                    root.allocateNew();
                    for (int row = 0; row < batch.size(); row++) {
                        for (int column = 0; column < batch.get(row).size(); column++) {
                            set(root.getVector(column), row, batch.get(row).get(column));
                        }
                    }
                    root.setRowCount(batch.size());
                    sender.send(root);
                }
            });
        });
    }

    static List<?> row(@Nullable Object... values) {
        return Arrays.asList(values);
    }

    private static void set(FieldVector vector, int row, @Nullable Object value) {
        if (value instanceof String text) {
            ((BaseVariableWidthVector) vector).setSafe(row, text.getBytes(UTF_8));
        } else if (value instanceof byte[] bytes) {
            ((BaseVariableWidthVector) vector).setSafe(row, bytes);
        } else if (value instanceof Integer number) {
            ((IntVector) vector).setSafe(row, number);
        } else if (value instanceof Boolean flag) {
            ((BitVector) vector).setSafe(row, flag ? 1 : 0);
        }
    }
}
