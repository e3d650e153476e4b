package dev.runfold.server.flight;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.arrow.flight.sql.FlightSqlProducer.Schemas.GET_SQL_INFO_SCHEMA;

import com.google.common.primitives.Ints;
import java.util.List;
import java.util.Map;
import org.apache.arrow.flight.sql.impl.FlightSql;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.BitVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.IntVector;
import org.apache.arrow.vector.UInt4Vector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.complex.DenseUnionVector;
import org.apache.arrow.vector.complex.ListVector;

/** Answers GetSqlInfo. Arrow's SqlInfoBuilder is not used, since it fails when asked for an item that it lacks. */
final class SqlInfo {
    /** The members of the value's union, by type id. */
    private static final List<Class<?>> MEMBERS =
            List.of(String.class, Boolean.class, Long.class, Integer.class, List.class, Map.class);

    private SqlInfo() {}

    static Listing listing(Backend backend, FlightSql.CommandGetSqlInfo command) {
        return new Listing(GET_SQL_INFO_SCHEMA, sender -> {
            int timeoutMillis = Ints.saturatedCast(
                    backend.engine().settings().queryTimeout().toMillis());
            try (VectorSchemaRoot root = VectorSchemaRoot.create(GET_SQL_INFO_SCHEMA, backend.allocator())) {
                root.allocateNew();
                Capabilities.all(timeoutMillis).forEach((item, value) -> {
                    if (command.getInfoCount() == 0 || command.getInfoList().contains(item.getNumber())) {
                        append(root, item.getNumber(), value);
                    }
                });
                sender.start(GET_SQL_INFO_SCHEMA);
                sender.send(root);
            }
        });
    }

    private static void append(VectorSchemaRoot root, int id, Object value) {
        int row = root.getRowCount();
        ((UInt4Vector) root.getVector(0)).setSafe(row, id);
        byte member = 0;
        while (!MEMBERS.get(member).isInstance(value)) {
            member++;
        }
        DenseUnionVector union = (DenseUnionVector) root.getVector(1);
        FieldVector values = union.getChildrenFromFields().get(member);
        int at = values.getValueCount();
        union.setTypeId(row, member);
        union.setOffset(row, at);
        set(values, at, value);
        values.setValueCount(at + 1);
        root.setRowCount(row + 1);
    }

    /** The one map, of the conversions that CONVERT can make, is empty. */
    private static void set(FieldVector vector, int at, Object value) {
        if (value instanceof String text) {
            ((VarCharVector) vector).setSafe(at, text.getBytes(UTF_8));
        } else if (value instanceof Boolean flag) {
            ((BitVector) vector).setSafe(at, flag ? 1 : 0);
        } else if (value instanceof Long number) {
            ((BigIntVector) vector).setSafe(at, number);
        } else if (value instanceof Integer number) {
            ((IntVector) vector).setSafe(at, number);
        } else {
            List<?> elements = value instanceof List<?> list ? list : List.of();
            ListVector lists = (ListVector) vector;
            int next = lists.startNewValue(at);
            for (Object element : elements) {
                set(lists.getDataVector(), next++, element);
            }
            lists.endValue(at, elements.size());
        }
    }
}
