package dev.runfold.engine.function.aggregate;

import dev.runfold.memory.Account;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import dev.runfold.memory.LongArray;
import dev.runfold.memory.RowSorter;

/** One group's values and their counts, for the statistics that need them all at once: MAD and ENTROPY. */
final class Distribution {
    /** A value may come several times. */
    final ColumnVector values;

    private final ColumnVector counts;
    private final ColumnVector numbers;
    private final Account account;
    private final RowSorter sorter;
    private int[] order = {};
    private long total;

    Distribution(DataType type, Account account) {
        this.account = account;
        values = new ColumnVector(type, account);
        counts = new ColumnVector(DataType.INT, account);
        numbers = new ColumnVector(DataType.FLOAT, account);
        sorter = new RowSorter(account);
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
