package dev.runfold.engine.exec.fold;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.SortKey;
import dev.runfold.frame.generated.Role;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * One piece of per-group state, which several aggregates may share.
 *
 * @param inputs one expression, except that FIRST_ROW may have several
 * @param order for FIRST and FIRST_ROW
 * @param sum for STATISTICS, as are {@code min} and {@code max}: what is kept besides the count
 */
public record StateSpec(Kind kind, List<Expr> inputs, List<SortKey> order, boolean sum, boolean min, boolean max) {
    public enum Kind {
        STATISTICS,
        DISTINCT,
        FIRST,
        FIRST_ROW
    }

    /** One column of this state in a partial. */
    public record PartialField(Role role, DataType type) {}

    public StateSpec map(UnaryOperator<Expr> mapping) {
        return new StateSpec(
                kind,
                inputs.stream().map(mapping).toList(),
                order.stream().map(key -> key.with(mapping.apply(key.expr()))).toList(),
                sum,
                min,
                max);
    }

    public List<PartialField> partialFields() {
        List<PartialField> fields = new ArrayList<>();
        DataType type = inputs.get(0).type();
        switch (kind) {
            case STATISTICS -> {
                fields.add(new PartialField(Role.COUNT, DataType.INT));
                if (sum) {
                    fields.add(new PartialField(Role.SUM, type));
                    fields.add(new PartialField(Role.SUM_EXCESS, type));
                }
                if (min) {
                    fields.add(new PartialField(Role.MIN, type));
                }
                if (max) {
                    fields.add(new PartialField(Role.MAX, type));
                }
            }
            case DISTINCT -> fields.add(new PartialField(Role.DISTINCT_COUNT, DataType.INT));
            case FIRST, FIRST_ROW -> {
                fields.add(new PartialField(Role.FIRST_FOUND, DataType.BOOL));
                order.forEach(key ->
                        fields.add(new PartialField(Role.FIRST_RANK, key.expr().type())));
                inputs.forEach(input -> fields.add(new PartialField(Role.FIRST_VALUE, input.type())));
            }
        }
        return fields;
    }
}
