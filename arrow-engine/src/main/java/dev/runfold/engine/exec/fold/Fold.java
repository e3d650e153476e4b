package dev.runfold.engine.exec.fold;

import dev.runfold.engine.exec.fold.StateSpec.PartialField;
import dev.runfold.engine.expr.Buckets;
import dev.runfold.engine.expr.Expr;
import dev.runfold.frame.generated.PartialColumn;
import dev.runfold.frame.generated.Role;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * An aggregation that shards run and the merge completes.
 *
 * @param bucket a TIME_BUCKET or DATE_TRUNC of the time column
 * @param keys the other group keys
 */
public record Fold(Expr.@Nullable Call bucket, List<Expr> keys, List<StateSpec> states) {
    /** For one thread; null without a bucket key. */
    public @Nullable Buckets buckets() {
        return bucket == null ? null : Buckets.of(bucket);
    }

    /** The same fold over other columns, in which the time is still the first. */
    public Fold map(UnaryOperator<Expr> mapping) {
        return new Fold(
                bucket,
                keys.stream().map(mapping).toList(),
                states.stream().map(state -> state.map(mapping)).toList());
    }

    /** The position of the first key in a partial. */
    public int firstKeyColumn() {
        return bucket == null ? 0 : 1;
    }

    /** The position of the row count in a partial, which the states follow. */
    public int rowCountColumn() {
        return firstKeyColumn() + keys.size();
    }

    public List<DataType> partialTypes() {
        List<DataType> types = new ArrayList<>();
        leadingFields().forEach(field -> types.add(field.type()));
        states.forEach(state -> state.partialFields().forEach(field -> types.add(field.type())));
        return types;
    }

    public List<PartialColumn> partialColumns() {
        List<PartialColumn> columns = new ArrayList<>();
        leadingFields()
                .forEach(field -> columns.add(
                        PartialColumn.newBuilder().setRole(field.role()).build()));
        for (int state = 0; state < states.size(); state++) {
            for (PartialField field : states.get(state).partialFields()) {
                columns.add(PartialColumn.newBuilder()
                        .setRole(field.role())
                        .setState(state)
                        .build());
            }
        }
        return columns;
    }

    private List<PartialField> leadingFields() {
        List<PartialField> fields = new ArrayList<>();
        if (bucket != null) {
            fields.add(new PartialField(Role.BUCKET, DataType.TIMESTAMP));
        }
        keys.forEach(key -> fields.add(new PartialField(Role.KEY, key.type())));
        fields.add(new PartialField(Role.ROWS, DataType.INT));
        return fields;
    }
}
