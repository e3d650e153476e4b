package dev.runfold.engine.exec.scan;

import dev.runfold.engine.expr.Selection;
import dev.runfold.engine.function.aggregate.ValueMemo;
import dev.runfold.engine.kernel.Kernels;
import dev.runfold.engine.storage.part.PartColumn;
import dev.runfold.memory.Account;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Filters by a text column that has so few values in a part that one word can say which of them pass. */
final class SmallDictionaryFilter {
    /** The code that stands for null, which no value has. */
    private static final int NULL = Long.SIZE - 1;

    private static final int[] CODES = IntStream.range(0, NULL).toArray();

    private final int column;
    private final ValueMemo.Numbering test;
    private final Kernels kernels;
    private final ColumnVector values;
    private final int[] passes = new int[Long.SIZE];
    private @Nullable PartColumn part;
    private long passing;

    /** {@code test} numbers a value 1 if it passes, and raises no error. */
    SmallDictionaryFilter(int column, DataType type, ValueMemo.Numbering test, Account account, Kernels kernels) {
        this.column = column;
        this.test = test;
        this.kernels = kernels;
        values = new ColumnVector(type, account);
    }

    /** Keeps those of a run's rows that pass; false, with nothing done, unless they are of one such part. */
    boolean narrow(BlockRun run, Selection rows) {
        if (run.endOfPart(0) < run.blocks() || !run.isInAllParts(column)) {
            return false;
        }
        PartColumn headers = run.headers(0, column);
        int size = headers.dictionarySize();
        if (size == 0 || size > NULL || headers.maxValues() > size) {
            return false;
        } else if (headers != part) {
            part = headers;
            run.readValues(headers, CODES, size, values);
            values.appendNull();
            test.number(values, -1, passes);
            passing = (long) passes[size] << NULL;
            for (int code = 0; code < size; code++) {
                passing |= (long) passes[code] << code;
            }
        }
        long[] codes = run.decodeWords(column, NULL, kernels);
        for (int from = 0; from < run.rows(); from += Long.SIZE) {
            rows.keep(from, kernels.among(codes, from, passing));
        }
        return true;
    }
}
