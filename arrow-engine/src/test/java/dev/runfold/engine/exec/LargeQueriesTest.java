package dev.runfold.engine.exec;

import static org.assertj.core.api.Assertions.assertThat;

import dev.runfold.engine.ResultReader;
import dev.runfold.engine.Settings;
import dev.runfold.engine.TestDatabase;
import dev.runfold.engine.access.Session;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import java.io.IOException;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.List;
import org.apache.arrow.vector.BigIntVector;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Groups and sorts far more rows than the budget holds. Row i has the time i and the value {@code i * STEP % rows}, which
 * makes the values a permutation, so every row of an answer can be checked by arithmetic.
 */
class LargeQueriesTest {
    private static final long STEP = 15_485_863;
    private static final int SERIES = 16;
    private static final int WRITE_ROWS = 500_000;

    private interface RowCheck {
        boolean holds(long nth, long first, long second);
    }

    @Test
    void halfAMillionRowsAreRightInFourMebibytes(@TempDir Path directory) throws IOException {
        check(directory, 500_000, Settings.defaults().withThreads(2).withQueryMemory(4 << 20));
    }

    @Test
    @Tag("slow")
    void fiftyMillionRowsAreRightInTheDefaultBudget(@TempDir Path directory) throws IOException {
        check(directory, 50_000_000, Settings.defaults());
    }

    private static void check(Path directory, int rows, Settings settings) throws IOException {
        try (TestDatabase db = new TestDatabase(directory, settings)) {
            db.rows("CREATE MEASURE m (k INT TAG, i INT, v INT, ENTITY (k))");
            for (int first = 0; first < rows; first += WRITE_ROWS) {
                write(db, first, rows);
            }
            BitSet seen = new BitSet(rows);
            requireRows(db, "SELECT v, SUM(i) FROM m GROUP BY v", rows, (nth, v, i) -> {
                seen.set((int) v);
                return i * STEP % rows == v;
            });
            assertThat(seen.cardinality()).isEqualTo(rows);
            requireRows(
                    db,
                    "SELECT v, i FROM m ORDER BY v DESC",
                    rows,
                    (nth, v, i) -> v == rows - 1 - nth && i * STEP % rows == v);
            requireRows(
                    db,
                    "SELECT QUANTILE_DISC(v, 0.5), QUANTILE_DISC(v, 0.99) FROM m",
                    1,
                    (nth, median, high) -> median == rows / 2 - 1 && high == rows / 100 * 99 - 1);
            assertThat(db.engine.spillBytesUsed()).isZero();
        }
    }

    private static void write(TestDatabase db, int first, int rows) {
        Measure measure = db.engine.catalog().measures().get(new MeasureName("public", "m"));
        try (Account account = Account.unlimited()) {
            Batch batch = Batch.empty(measure.types(), account);
            for (long i = first; i < first + WRITE_ROWS; i++) {
                long[] row = {i, 0, i % SERIES, i, i * STEP % rows};
                for (int column = 0; column < row.length; column++) {
                    batch.column(column).append(row[column]);
                }
            }
            batch.setRows(WRITE_ROWS);
            db.engine.write(measure, batch, Session.OWNER);
        }
    }

    private static void requireRows(TestDatabase db, String sql, int rows, RowCheck check) throws IOException {
        long nth = 0;
        long wrong = 0;
        long spilled = 0;
        try (ResultReader result = db.engine.run(sql, Session.OWNER, List.of())) {
            while (result.loadNextBatch()) {
                BigIntVector first = (BigIntVector) result.getVectorSchemaRoot().getVector(0);
                BigIntVector second =
                        (BigIntVector) result.getVectorSchemaRoot().getVector(1);
                for (int row = 0; row < first.getValueCount(); row++) {
                    wrong += check.holds(nth++, first.get(row), second.get(row)) ? 0 : 1;
                }
                spilled = Math.max(spilled, db.engine.spillBytesUsed());
            }
        }
        assertThat(wrong).as("wrong rows of %s", sql).isZero();
        assertThat(nth).as("rows of %s", sql).isEqualTo(rows);
        assertThat(spilled).as("bytes spilled by %s", sql).isPositive();
    }
}
