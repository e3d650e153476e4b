package dev.runfold.engine.function.aggregate;

import dev.runfold.engine.expr.Nesting;
import dev.runfold.engine.expr.Utf8Text;
import dev.runfold.memory.Account;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.LongArray;
import dev.runfold.memory.RowSorter;
import dev.runfold.memory.StructValues;
import org.jspecify.annotations.Nullable;

/** One group's values and their counts, for the statistics that need them all at once: MAD, ENTROPY and HISTOGRAM. */
final class Distribution {
    /** A value may come several times. */
    final ColumnVector values;

    private final ColumnVector counts;
    private final ColumnVector numbers;
    private final Account account;
    private final RowSorter sorter;
    private final ColumnVector[] entry;
    private final ColumnVector entries;
    private int[] order = {};
    private long total;

    Distribution(DataType type, Account account) {
        this.account = account;
        values = new ColumnVector(type, account);
        counts = new ColumnVector(DataType.INT, account);
        numbers = new ColumnVector(DataType.FLOAT, account);
        sorter = new RowSorter(account);
        entries = new ColumnVector(DataType.map(type, DataType.INT).element(), account);
        entry = StructValues.fields(entries.type(), account);
    }

    void clear() {
        values.clear();
        counts.clear();
        total = 0;
    }

    /** Gives the count of the value that was appended last. */
    void count(long count) {
        counts.append(count);
        total += count;
    }

    /** Adds a value. One that equals the last takes no room, so sorted values are held once each. */
    void add(ColumnVector source, int row, long count) {
        if (values.size() > 0 && values.same(values.size() - 1, source, row)) {
            counts.words().add(counts.size() - 1, count);
            total += count;
        } else {
            values.append(source, row);
            count(count);
        }
    }

    /** In bits. */
    double entropy() {
        sortBy(values);
        double entropy = 0;
        long count = 0;
        for (int i = 0; i < values.size(); i++) {
            count += counts.word(order[i]);
            if (i + 1 == values.size() || !values.same(order[i], values, order[i + 1])) {
                entropy += (double) count * StrictMath.log((double) total / (double) count);
                count = 0;
            }
        }
        return entropy / (double) total / StrictMath.log(2);
    }

    /** Adds the map of counts to {@code out}, and returns its code. {@code bounds} are words that ascend. */
    long histogram(long @Nullable [] bounds, ColumnVector out) {
        sortBy(values);
        entries.clear();
        int next = 0;
        for (int nth = 0; bounds != null && nth < bounds.length; nth++) {
            entry[0].reset(1).set(0, bounds[nth]);
            next = addEntry(next, false);
        }
        while (next < values.size()) {
            entry[0].clear();
            if (bounds == null) {
                entry[0].append(values, order[next]);
            } else {
                entry[0].append(
                        values.type() == DataType.INT
                                ? Long.MAX_VALUE
                                : Double.doubleToLongBits(Double.POSITIVE_INFINITY));
            }
            next = addEntry(next, bounds != null);
        }
        return Nesting.array(entries, 0, entries.size(), out);
    }

    /** Gives the entry's key the count of the sorted values from {@code first} on that are up to it, or of all. Returns their end. */
    private int addEntry(int first, boolean takesAll) {
        long count = 0;
        int end = first;
        for (; end < values.size() && (takesAll || values.compare(order[end], entry[0], 0) <= 0); end++) {
            count += counts.word(order[end]);
        }
        entry[1].reset(1).set(0, count);
        entries.append(StructValues.add(entry, 0, entries));
        Utf8Text.checkLength(entries.dataSize());
        return end;
    }

    double medianDeviation() {
        LongArray words = numbers.reset(values.size());
        for (int row = 0; row < values.size(); row++) {
            words.set(
                    row,
                    values.type() == DataType.INT
                            ? Double.doubleToLongBits((double) values.word(row))
                            : values.word(row));
        }
        double median = median();
        for (int row = 0; row < values.size(); row++) {
            words.set(row, Double.doubleToLongBits(Math.abs(Double.longBitsToDouble(words.get(row)) - median)));
        }
        return median();
    }

    private double median() {
        sortBy(numbers);
        return Double.longBitsToDouble(
                OrderStatistic.between(DataType.FLOAT, atRank((total - 1) / 2), atRank(total / 2), 0.5));
    }

    private long atRank(long rank) {
        int at = 0;
        for (long passed = counts.word(order[0]); passed <= rank; passed += counts.word(order[at])) {
            at++;
        }
        return numbers.word(order[at]);
    }

    private void sortBy(ColumnVector keys) {
        order = account.grow(order, keys.size());
        for (int row = 0; row < keys.size(); row++) {
            order[row] = row;
        }
        sorter.sort(order, 0, keys.size(), (a, b) -> {
            account.work(1);
            return keys.compare(a, keys, b);
        });
    }
}
