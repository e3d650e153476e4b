package dev.runfold.bench.workload;

/** Takes rows a value at a time, in column order. */
public interface RowSink {
    RowSink startRow(long epochMillis);

    RowSink add(byte[] utf8);

    RowSink add(long value);

    RowSink add(double value);

    default RowSink addNull() {
        throw new UnsupportedOperationException("this sink takes no nulls");
    }
}
