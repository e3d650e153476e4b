package dev.runfold.engine.exec.exchange;

import dev.runfold.frame.generated.ExprStep;
import dev.runfold.frame.generated.NestedType;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.List;

/** The type of a step of an expression, in a fragment. */
final class TypeCodec {
    private static final DataType[] TYPES = DataType.values();

    private TypeCodec() {}

    static ExprStep.Builder step(DataType type) {
        ExprStep.Builder step = ExprStep.newBuilder().setType(type.ordinal());
        if (type.ordinal() >= TYPES.length) {
            add(type, step.getNestedTypeBuilder());
        }
        return step;
    }

    static DataType of(ExprStep step) {
        if (!step.hasNestedType()) {
            return TYPES[step.getType()];
        }
        NestedType message = step.getNestedType();
        List<DataType> stack = new ArrayList<>();
        int structs = 0;
        int named = 0;
        for (int ordinal : message.getKindsList()) {
            DataType.Kind kind = DataType.Kind.values()[ordinal];
            int width = ordinal < TYPES.length ? 0 : kind == DataType.Kind.STRUCT ? message.getWidths(structs++) : 1;
            List<DataType> parts = stack.subList(stack.size() - width, stack.size());
            DataType type = switch (kind) {
                case ARRAY -> parts.get(0).array();
                case MAP ->
                    DataType.map(
                            parts.get(0).parts().get(0), parts.get(0).parts().get(1));
                case STRUCT -> DataType.struct(message.getNamesList().subList(named, named + width), parts);
                default -> TYPES[ordinal];
            };
            named += type.fieldNames().size();
            parts.clear();
            stack.add(type);
        }
        return stack.get(0);
    }

    private static void add(DataType type, NestedType.Builder message) {
        if (type.ordinal() >= TYPES.length) {
            type.parts().forEach(part -> add(part, message));
        }
        if (type.isStruct()) {
            message.addWidths(type.parts().size()).addAllNames(type.fieldNames());
        }
        message.addKinds(type.ordinal());
    }
}
