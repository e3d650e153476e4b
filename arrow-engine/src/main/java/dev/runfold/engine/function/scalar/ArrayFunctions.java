package dev.runfold.engine.function.scalar;

import static dev.runfold.memory.DataType.BOOL;
import static dev.runfold.memory.DataType.INT;
import static dev.runfold.memory.DataType.STRING;
import static dev.runfold.memory.DataType.STRING_ARRAY;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Failures;
import dev.runfold.engine.expr.Kernel;
import dev.runfold.engine.expr.Nesting;
import dev.runfold.engine.expr.Node;
import dev.runfold.engine.expr.Utf8Text;
import dev.runfold.engine.function.Parameter;
import dev.runfold.engine.function.Signature;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.Account;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import java.math.BigInteger;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** The functions of arrays. Subscripts and CONTAINS take text too. */
public final class ArrayFunctions {
    private static final Parameter ARRAY = Parameter.array("array");
    private static final Parameter SEQUENCE = Parameter.sequence("array_or_text");
    private static final Parameter CONTAINER = Parameter.where("x", type -> type == STRING || type.isNested());
    private static final Parameter ELEMENT = Parameter.any("x");

    public static final KernelFunction CONCAT = rearranging(
            Signature.of("join_arrays", "The elements of both.", ARRAY, ARRAY), (args, row, elements, result) -> {
                for (Node array : args) {
                    array.spread(row, elements);
                    for (int at = 0; at < elements.size(); at++) {
                        result.append(elements, at);
                    }
                }
            });

    static final KernelFunction HAS = new SimpleFunction(
            Signature.of("holds", "Whether it holds the value.", SEQUENCE, ELEMENT),
            arguments -> BOOL,
            true,
            (args, account) -> {
                if (args[0].type() == STRING) {
                    return (row, out) -> Utf8Text.indexOf(args[0], args[0].from(row), args[1], row) >= 0 ? 1 : 0;
                }
                ColumnVector elements = elementsOf(args[0], account);
                return (row, out) -> place(args, row, elements) > 0 ? 1 : 0;
            });

    static final KernelFunction PLACE = new SimpleFunction(
            Signature.of("place_of", "Where it holds the value.", ARRAY, ELEMENT),
            arguments -> INT,
            true,
            (args, account) -> {
                ColumnVector elements = elementsOf(args[0], account);
                return (row, out) -> {
                    int place = place(args, row, elements);
                    return place > 0 ? place : Kernel.nullAt(row, out);
                };
            });

    static final KernelFunction ELEMENT_AT = new SimpleFunction(
            Signature.of("element_of", "The element or character at a place.", SEQUENCE, Parameter.of("n", INT)),
            arguments -> arguments.get(0).type() == STRING
                    ? STRING
                    : arguments.get(0).type().element(),
            true,
            ArrayFunctions::extract);

    /** Passes on an array that is about to be stored, and refuses one that holds a null. */
    public static final KernelFunction WITHOUT_NULLS = rearranging(
            Signature.of("without_nulls", "The array, which must hold no null.", ARRAY),
            (args, row, elements, result) -> {
                if (elements.hasNulls()) {
                    throw Failures.invalid(
                            "a stored array cannot hold a null; use COALESCE, or in an aggregate FILTER (WHERE x IS NOT NULL)");
                }
                result.append(elements, 0, elements.size());
            });

    private static final KernelFunction SORT = rearranging(
            Signature.of(
                    "sort_elements",
                    "The elements in order.",
                    ARRAY,
                    Parameter.of("descending", BOOL),
                    Parameter.of("nulls_first", BOOL)),
            (args, row, elements, result) -> sort(elements, args[1].word(row) != 0, args[2].word(row) != 0)
                    .forEach(at -> result.append(elements, at)));

    static final KernelFunction DISTINCT = rearranging(
            Signature.of(
                    "list_distinct array_distinct", "Each element that is not null once, in ascending order.", ARRAY),
            (args, row, elements, result) -> sort(elements, false, false).forEach(at -> {
                if (!elements.isNull(at) && (result.size() == 0 || !result.same(result.size() - 1, elements, at))) {
                    result.append(elements, at);
                }
            }));

    static final List<KernelFunction> KERNELS = List.of(CONCAT, HAS, PLACE, ELEMENT_AT, WITHOUT_NULLS, SORT);

    static final List<ScalarFunction> ALL = List.of(
            new Shorthand(
                    Signature.of(
                            "array_extract list_extract list_element",
                            "`x[n]`: the element or character at a place, counted from 1, or from -1 at the end; a struct's field; or a map's value for a key.",
                            CONTAINER,
                            Parameter.any("n")),
                    ArrayFunctions::subscript),
            new SimpleFunction(
                    Signature.of(
                            "array_slice list_slice",
                            "`x[first:last]`: the elements or characters from one place to another.",
                            SEQUENCE,
                            Parameter.of("first", INT),
                            Parameter.of("last", INT)),
                    arguments -> arguments.get(0).type(),
                    true,
                    ArrayFunctions::slice),
            search(
                    "contains list_contains array_contains list_has",
                    "Whether the array has the element, or the text the part.",
                    SEQUENCE,
                    HAS),
            search(
                    "list_position array_position list_indexof",
                    "The place of the first such element, or else null.",
                    ARRAY,
                    PLACE),
            new Shorthand(
                    Signature.of(
                            "list_sort array_sort",
                            "The elements in order, `'ASC'` or `'DESC'`, with `'NULLS LAST'` or `'NULLS FIRST'`.",
                            ARRAY,
                            Parameter.of("order", STRING).orElse("ASC"),
                            Parameter.of("nulls", STRING).orElse("NULLS LAST")),
                    arguments -> SORT.call(
                            ordered(arguments),
                            choice(arguments, 1, "ASC", "DESC"),
                            choice(arguments, 2, "NULLS LAST", "NULLS FIRST"))),
            new Shorthand(
                    Signature.of("list_reverse_sort array_reverse_sort", "The elements in descending order.", ARRAY),
                    arguments -> SORT.call(ordered(arguments), Expr.Literal.TRUE, Expr.Literal.FALSE)),
            DISTINCT,
            rearranging(
                    Signature.of("list_reverse array_reverse", "The elements in reverse order.", ARRAY),
                    (args, row, elements, result) -> {
                        for (int at = elements.size() - 1; at >= 0; at--) {
                            result.append(elements, at);
                        }
                    }),
            new SimpleFunction(
                    Signature.of(
                            "string_split str_split split string_to_array",
                            "The parts between separators. An empty separator gives the characters.",
                            Parameter.of("text", STRING),
                            Parameter.of("separator", STRING)),
                    arguments -> STRING_ARRAY,
                    false,
                    (args, account) -> {
                        ColumnVector parts = new ColumnVector(STRING, account);
                        return (row, out) -> split(args[0], args[1], row, parts, out);
                    }),
            new Join(),
            extreme("list_min", "The least element.", -1),
            extreme("list_max", "The greatest element.", 1),
            total("list_sum", "The sum of the elements.", false),
            total("list_avg", "The mean of the elements.", true));

    /** Adds to {@code result} what it makes of the elements of the row's first argument. */
    interface Rearrangement {
        void apply(Node[] args, int row, ColumnVector elements, ColumnVector result);
    }

    private ArrayFunctions() {}

    /** Adds the array of these elements to {@code out}, and returns its code. */
    static long add(ColumnVector elements, ColumnVector out) {
        return Nesting.array(elements, 0, elements.size(), out);
    }

    /** The characters from one place to another, each counted from 1, or from -1 at the end. */
    static long sliceOfText(Node text, long first, long last, int row, ColumnVector out) {
        int size = first < 0 || last < 0 ? Utf8Text.count(text.data(), text.from(row), text.to(row)) : 0;
        long skipped = skipped(first, size);
        int from = Utf8Text.skip(text.data(), text.from(row), text.to(row), skipped);
        int to = Utf8Text.skip(text.data(), from, text.to(row), end(last, size) - skipped);
        return out.ownDictionary().add(text.data(), from, to - from);
    }

    private static long skipped(long first, int size) {
        return Math.max(0, first < 0 ? first + size : first - 1);
    }

    private static long end(long last, int size) {
        return last < 0 ? Math.max(0, last + size + 1) : last;
    }

    private static ColumnVector elementsOf(Node array, Account account) {
        return new ColumnVector(array.type().element(), account);
    }

    private static Kernel.RowFunction extract(Node[] args, Account account) {
        if (args[0].type() == STRING) {
            return (row, out) -> sliceOfText(args[0], args[1].word(row), args[1].word(row), row, out);
        }
        ColumnVector elements = elementsOf(args[0], account);
        return (row, out) -> {
            args[0].spread(row, elements);
            return element(elements, end(args[1].word(row), elements.size()) - 1, row, out);
        };
    }

    private static Kernel.RowFunction slice(Node[] args, Account account) {
        if (args[0].type() == STRING) {
            return (row, out) -> sliceOfText(args[0], args[1].word(row), args[2].word(row), row, out);
        }
        return rearranged(args, account, (unused, row, elements, result) -> {
            long end = Math.min(elements.size(), end(args[2].word(row), elements.size()));
            for (long at = skipped(args[1].word(row), elements.size()); at < end; at++) {
                result.append(elements, (int) at);
            }
        });
    }

    private static ScalarFunction search(String names, String description, Parameter within, KernelFunction kernel) {
        return new Shorthand(Signature.of(names, description, within, ELEMENT), arguments -> {
            Expr values = arguments.get(0, within);
            return kernel.call(
                    values,
                    arguments.as(
                            1, values.type() == STRING ? STRING : values.type().element()));
        });
    }

    /** The value's place in the array, from 1; 0 if the array does not hold it. */
    private static int place(Node[] args, int row, ColumnVector elements) {
        args[0].spread(row, elements);
        for (int at = 0; at < elements.size(); at++) {
            if (args[1].same(row, elements, at)) {
                return at + 1;
            }
        }
        return 0;
    }

    private static ScalarFunction extreme(String name, String description, int direction) {
        return new SimpleFunction(
                Signature.of(
                        name,
                        description,
                        Parameter.of(
                                "array",
                                STRING_ARRAY,
                                DataType.INT_ARRAY,
                                DataType.FLOAT_ARRAY,
                                DataType.TIMESTAMP_ARRAY)),
                arguments -> arguments.get(0).type().element(),
                true,
                (args, account) -> {
                    ColumnVector elements = elementsOf(args[0], account);
                    return (row, out) -> {
                        args[0].spread(row, elements);
                        int best = 0;
                        for (int at = 1; at < elements.size(); at++) {
                            best = !elements.isNull(at)
                                            && (elements.isNull(best)
                                                    || direction * elements.compare(at, elements, best) > 0)
                                    ? at
                                    : best;
                        }
                        return element(elements, best, row, out);
                    };
                });
    }

    private static ScalarFunction total(String name, String description, boolean mean) {
        Parameter numbers = Parameter.of("array", DataType.FLOAT_ARRAY, DataType.INT_ARRAY);
        return new SimpleFunction(
                Signature.of(name, description, numbers),
                arguments -> mean ? DataType.FLOAT : arguments.get(0).type().element(),
                false,
                (args, account) -> {
                    ColumnVector elements = elementsOf(args[0], account);
                    return (row, out) -> {
                        args[0].spread(row, elements);
                        // A null's word is 0, which adds nothing.
                        LongStream words = IntStream.range(0, elements.size()).mapToLong(elements::word);
                        int count = elements.size()
                                - (elements.hasNulls() ? elements.validity().countNulls(0, elements.size()) : 0);
                        if (count == 0) {
                            return Kernel.nullAt(row, out);
                        } else if (out.type() == INT) {
                            BigInteger sum =
                                    words.mapToObj(BigInteger::valueOf).reduce(BigInteger.ZERO, BigInteger::add);
                            if (sum.bitLength() >= Long.SIZE) {
                                throw Failures.overflow("the sum " + sum);
                            }
                            return sum.longValue();
                        }
                        double sum = (elements.type() == INT
                                        ? words.asDoubleStream()
                                        : words.mapToDouble(Double::longBitsToDouble))
                                .sum();
                        return MathFunctions.bits(mean ? sum / count : sum);
                    };
                });
    }

    /** The element at an index as a row's result, which is null if there is none. */
    static long element(ColumnVector elements, long index, int row, ColumnVector out) {
        if (index < 0 || index >= elements.size()) {
            return Kernel.nullAt(row, out);
        }
        out.set(row, elements, (int) index);
        return out.word(row);
    }

    private static Stream<Integer> sort(ColumnVector elements, boolean descending, boolean nullsFirst) {
        return IntStream.range(0, elements.size())
                .boxed()
                .sorted((a, b) -> elements.isNull(a) || elements.isNull(b)
                        ? (nullsFirst ? -1 : 1) * Boolean.compare(elements.isNull(a), elements.isNull(b))
                        : (descending ? -1 : 1) * elements.compare(a, elements, b));
    }

    /** The first argument, an array whose elements have an order. */
    private static Expr ordered(Arguments arguments) {
        Expr array = arguments.get(0, ARRAY);
        arguments.check(0, () -> {
            if (!array.type().element().isOrdered()) {
                throw new RunfoldException(
                        ErrorCode.TYPE_MISMATCH, "the elements of " + array.type() + " have no order");
            }
        });
        return array;
    }

    /** A BOOL literal: whether the argument is the word {@code other}. It is {@code usual} if left out. */
    private static Expr choice(Arguments arguments, int index, String usual, String other) {
        String word = index < arguments.count() ? arguments.word(index) : usual;
        if (!word.equalsIgnoreCase(usual) && !word.equalsIgnoreCase(other)) {
            arguments.check(index, () -> {
                throw Failures.invalidArgument(
                        "expected '" + usual + "' or '" + other + "', found " + Failures.quote(word));
            });
        }
        return new Expr.Literal(BOOL, word.equalsIgnoreCase(other));
    }

    private static Expr subscript(Arguments arguments) {
        Expr whole = arguments.get(0, CONTAINER);
        if (whole.type().isStruct()) {
            return StructFunctions.field(arguments);
        }
        return whole.type().isMap()
                ? MapFunctions.value(arguments)
                : ELEMENT_AT.call(whole, arguments.get(1, Parameter.of("n", INT)));
    }

    static KernelFunction rearranging(Signature signature, Rearrangement change) {
        return new SimpleFunction(
                signature,
                arguments -> arguments.get(0).type(),
                false,
                (args, account) -> rearranged(args, account, change));
    }

    private static Kernel.RowFunction rearranged(Node[] args, Account account, Rearrangement change) {
        ColumnVector elements = elementsOf(args[0], account);
        ColumnVector result = elementsOf(args[0], account);
        return (row, out) -> {
            args[0].spread(row, elements);
            result.clear();
            change.apply(args, row, elements, result);
            return add(result, out);
        };
    }

    private static long split(Node text, Node separator, int row, ColumnVector parts, ColumnVector out) {
        parts.clear();
        int end = text.to(row);
        for (int from = text.from(row), to = -1; to < end; from = to + separator.length(row)) {
            int found = separator.length(row) == 0
                    ? Utf8Text.skip(text.data(), from, end, 1)
                    : Utf8Text.indexOf(text, from, separator, row);
            to = found < 0 ? end : found;
            parts.append(parts.ownDictionary().add(text.data(), from, to - from));
        }
        return add(parts, out);
    }

    private static final class Join extends KernelFunction {
        private static final Parameter SEPARATOR = Parameter.of("separator", STRING);

        Join() {
            super(Signature.of(
                    "array_to_string",
                    "The elements that are not null as one text, with the separator between them.",
                    ARRAY,
                    SEPARATOR));
        }

        @Override
        public Expr bind(Arguments arguments) {
            return call(ListFunctions.present(arguments.texts(0)), arguments.get(1, SEPARATOR));
        }

        @Override
        DataType resultType(List<Expr> arguments) {
            return STRING;
        }

        @Override
        public Kernel kernel(Expr.Call call, Node[] args, Account account) {
            ColumnVector elements = new ColumnVector(STRING, account);
            Node separator = args[1];
            return Kernel.perRow(args, (row, out) -> {
                args[0].spread(row, elements);
                long code = Utf8Text.allocate(
                        out, elements.dataSize() + Math.max(0, elements.size() - 1L) * separator.length(row));
                for (int at = 0, end = out.dictionary().start(code);
                        at < elements.size();
                        end += elements.length(at++)) {
                    end = at == 0 ? end : Utf8Text.copy(separator, separator.from(row), separator.to(row), out, end);
                    out.data().set(end, elements.data(), elements.start(at), elements.length(at));
                }
                return code;
            });
        }
    }
}
