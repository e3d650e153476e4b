package dev.runfold;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.runfold.engine.NoLeaks;
import dev.runfold.error.RunfoldException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** {@link Appender} and {@link ResultCursor}. */
@ExtendWith(NoLeaks.class)
class RowsTest {
    private static final Instant BEFORE_1970 = Instant.ofEpochSecond(-5, 7);

    private Runfold db;

    @BeforeEach
    void open(@TempDir Path folder) {
        db = Runfold.open(folder);
        db.execute("CREATE MEASURE m (k STRING TAG, a STRING[] TAG, i INT, f FLOAT, b BOOL, x BINARY)");
    }

    @AfterEach
    void close() {
        db.close();
    }

    private static void assertRefused(ThrowingCallable call, String message) {
        assertThatThrownBy(call).isInstanceOf(RunfoldException.class).hasMessageContaining(message);
    }

    @Test
    void everyTypeComesBackAsItWentIn() {
        try (Appender appender = db.appender("m")) {
            appender.add(BEFORE_1970, "é", List.of("p", ""), Long.MAX_VALUE, Double.NaN, true, new byte[] {0, -1});
            appender.add(Instant.EPOCH, null, null, null, null, null, null);
        }
        try (ResultCursor rows = db.rows("SELECT *, 3 AS n FROM m ORDER BY time")) {
            assertRefused(() -> rows.getLong("i"), "only after next()");
            assertThat(rows.next()).isTrue();
            assertThat(rows.getInstant("time")).isEqualTo(BEFORE_1970);
            assertThat(rows.getString("k")).isEqualTo("é");
            assertThat(rows.get("a", Object.class)).isEqualTo(List.of("p", ""));
            assertThat(rows.getLong("i")).isEqualTo(Long.MAX_VALUE);
            assertThat(rows.getDouble("f")).isNaN();
            assertThat(rows.getDouble("n")).isEqualTo(3);
            assertThat(rows.getBoolean("b")).isTrue();
            assertThat(rows.get("x", byte[].class)).containsExactly(0, -1);
            assertRefused(() -> rows.getDouble("i"), "the Long in column i cannot be read as a double");
            assertRefused(() -> rows.getString("time"), "the Instant in column");
            assertRefused(() -> rows.getLong("none"), "no column none");
            assertRefused(() -> rows.getLong(10), "columns 0 to 7");
            assertThat(rows.next()).isTrue();
            assertThat(rows.isNull("i")).isTrue();
            assertThat(rows.getString("k")).isNull();
            assertRefused(() -> rows.getLong("i"), "column i is null");
            assertThat(rows.next()).isFalse();
            assertThat(rows.next()).isFalse();
            assertRefused(() -> rows.isNull(0), "only after next()");
        }
    }

    @Test
    void aBadValueRefusesOnlyItsRow() {
        assertRefused(() -> db.appender("m", "time", "kk"), "no column kk");
        try (Appender appender = db.appender("m", "time", "k", "i", "f")) {
            assertRefused(
                    () -> appender.add(Instant.EPOCH, "a", 1.5, 1), "row 1, column i is INT, and cannot hold 1.5");
            assertRefused(() -> appender.add(Instant.EPOCH, "a", 1, (1L << 53) + 1), "column f is FLOAT");
            assertRefused(() -> appender.add(Instant.EPOCH, "\ud800", 1, 1), "surrogate");
            assertRefused(() -> appender.add(5L, "a", 1, 1), "is TIMESTAMP");
            assertRefused(() -> appender.add(Instant.MAX, "a", 1, 1), "out of range");
            assertRefused(() -> appender.add(Instant.EPOCH), "a value for each of time, k, i, f");
            appender.add(Instant.EPOCH, "a", 2.0, 3);
        }
        try (ResultCursor rows = db.rows("SELECT i, f FROM m")) {
            assertThat(rows.next()).isTrue();
            assertThat(rows.getLong(0) + " " + rows.getDouble(1)).isEqualTo("2 3.0");
            assertThat(rows.next()).isFalse();
        }
    }

    @Test
    void manyRowsAreStoredOnTheWayAndAFailedWriteEndsTheAppender() {
        String key = "k".repeat(400);
        try (Appender appender = db.appender("m", "time", "k", "i")) {
            for (int row = 0; row < 30_000; row++) {
                appender.add(Instant.ofEpochSecond(row), key, row);
            }
            assertThat(appender.stored()).isBetween(1L, 29_999L);
            appender.flush();
            appender.add(Instant.EPOCH, "rival", 1);
            appender.add(Instant.EPOCH, "rival", 2);
            assertRefused(appender::flush, "nothing was stored");
            assertRefused(() -> appender.add(Instant.EPOCH, "a", 1), "with 30000 rows stored");
        }
        try (ResultCursor rows = db.rows("SELECT i, k FROM m ORDER BY time")) {
            for (int row = 0; row < 30_000; row++) {
                assertThat(rows.next() && rows.getLong(0) == row && key.equals(rows.getString(1)))
                        .isTrue();
            }
            assertThat(rows.next()).isFalse();
        }
    }
}
