package dev.runfold.engine.function.scalar;

import static dev.runfold.memory.DataType.BOOL;
import static dev.runfold.memory.DataType.INT;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Failures;
import dev.runfold.engine.expr.Kernel;
import dev.runfold.engine.expr.Lambda;
import dev.runfold.engine.expr.Node;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.function.Parameter;
import dev.runfold.engine.function.Signature;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.Account;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.KeyTable;
import dev.runfold.memory.StructValues;
import java.util.List;
import java.util.function.UnaryOperator;

/** The functions of maps. A map is laid out as the array of its entries, so a lambda can go through it. */
final class MapFunctions {
    private static final Parameter MAP = Parameter.where("map", DataType::isMap);
    private static final Parameter KEY = Parameter.scalar("key");

    private static final KernelFunction FROM_ENTRIES = new SimpleFunction(
            Signature.of(
                    "map_from_entries",
                    "The map of structs of a key and a value. The keys must differ, and none can be null.",
                    Parameter.array("entries")),
            arguments -> mapOf(arguments.get(0).type().element()),
            false,
            MapFunctions::fromEntries);

    private static final KernelFunction PAIRS = new SimpleFunction(
            Signature.of(
                    "map_pairs",
                    "The same as LIST_ZIP, of arrays of one length.",
                    Parameter.array("keys"),
                    Parameter.array("values")),
            ListFunctions.ZIP::resultType,
            false,
            (args, account) -> {
                Kernel.RowFunction zip = ListFunctions.zip(args, account);
                return (row, out) -> {
                    if (Length.of(args[0], row) != Length.of(args[1], row)) {
                        throw Failures.invalid("MAP needs as many values as keys");
                    }
                    return zip.apply(row, out);
                };
            });

    static final List<KernelFunction> KERNELS = List.of(PAIRS);

    static final List<ScalarFunction> ALL = List.of(
            new Shorthand(
                    Signature.of(
                            "map",
                            "The map of each key to the value at its place, also written `MAP {key: value, ...}`.",
                            Parameter.array("keys"),
                            Parameter.array("values")),
                    MapFunctions::ofArrays),
            FROM_ENTRIES,
            new Shorthand(
                    Signature.of("map_entries", "The array of structs of `key` and `value`.", MAP),
                    arguments -> each(arguments.get(0, MAP), entry -> entry)),
            new Shorthand(
                    Signature.of("map_keys", "The array of the keys.", MAP),
                    arguments -> column(arguments.get(0, MAP), 0)),
            new Shorthand(
                    Signature.of("map_values", "The array of the values.", MAP),
                    arguments -> column(arguments.get(0, MAP), 1)),
            new Shorthand(
                    Signature.of("map_extract_value", "`map[key]`: the key's value, or else null.", MAP, KEY),
                    MapFunctions::value),
            new Shorthand(
                    Signature.of(
                            "map_extract element_at", "An array of the key's value, or else an empty one.", MAP, KEY),
                    arguments -> column(matching(arguments), 1)),
            new Shorthand(Signature.of("map_contains", "Whether it has the key.", MAP, KEY), arguments -> {
                Expr keys = column(arguments.get(0, MAP), 0);
                return ArrayFunctions.HAS.call(keys, arguments.as(1, keys.type().element()));
            }));

    private MapFunctions() {}

    /** The first argument's value for the second. */
    static Expr value(Arguments arguments) {
        return ArrayFunctions.ELEMENT_AT.call(column(matching(arguments), 1), new Expr.Literal(INT, 1L));
    }

    /** The first argument, with only the entry whose key is the second. */
    private static Expr matching(Arguments arguments) {
        Expr map = arguments.get(0, MAP);
        Expr own = StructFunctions.field(new Expr.ColumnRef(0, map.type().element()), 0);
        return new Lambda(Shorthand.call(Op.EQ, BOOL, own, new Expr.ColumnRef(2, own.type())), true)
                .call(List.of(map, arguments.as(1, own.type())));
    }

    private static Expr column(Expr map, int field) {
        return each(map, entry -> StructFunctions.field(entry, field));
    }

    private static Expr each(Expr map, UnaryOperator<Expr> body) {
        return new Lambda(body.apply(new Expr.ColumnRef(0, map.type().element())), false).call(List.of(map));
    }

    private static Expr ofArrays(Arguments arguments) {
        return FROM_ENTRIES.call(
                PAIRS.call(arguments.get(0, Parameter.array("keys")), arguments.get(1, Parameter.array("values"))));
    }

    private static DataType mapOf(DataType entry) {
        if (entry.fieldNames().size() != 2 || !entry.parts().get(0).isOrdered()) {
            throw new RunfoldException(
                    ErrorCode.TYPE_MISMATCH,
                    "a map's entry is a struct of a key, which holds no array or map, and a value, not " + entry);
        }
        return DataType.map(entry.parts().get(0), entry.parts().get(1));
    }

    private static Kernel.RowFunction fromEntries(Node[] args, Account account) {
        ColumnVector entries = new ColumnVector(args[0].type().element(), account);
        ColumnVector[] fields = StructValues.fields(entries.type(), account);
        ColumnVector[] key = {fields[0]};
        KeyTable keys = new KeyTable(List.of(fields[0].type()), account);
        return (row, out) -> {
            args[0].spread(row, entries);
            fields[0].clear();
            fields[1].clear();
            keys.clear();
            for (int at = 0; at < entries.size(); at++) {
                StructValues.spread(entries, at, fields);
                if (fields[0].isNull(at) || keys.intern(key, at) < at) {
                    throw Failures.invalid("the keys of a map must differ, and none can be null");
                }
            }
            return ArrayFunctions.add(entries, out);
        };
    }
}
