package dev.runfold.engine.durability;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.runfold.engine.Settings;
import dev.runfold.engine.TestDatabase;
import dev.runfold.error.RunfoldException;
import java.io.IOException;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class FullDiskTest {
    private static final String NO_SPACE = "No space left on device";

    @Test
    void wheneverTheDiskFillsWritesAreRefusedReadsGoOnAndSpaceEndsIt() {
        for (int fullAt = 0; fullAt < 120; fullAt += 3) {
            SimulatedDisk disk = new SimulatedDisk(fullAt);
            History history = new History(new Random(fullAt * 7919L));
            try (TestDatabase db =
                    new TestDatabase(disk.path("/db"), Settings.defaults().withMemtableBytes(1 << 10))) {
                steps(history, db, 8);
                disk.fillAfter(fullAt, Long.MAX_VALUE);
                for (int refused = 0; refused < 6; ) {
                    try {
                        history.step(db);
                    } catch (RunfoldException e) {
                        assertThat(e).hasMessageContainingAll("cannot write to /db", NO_SPACE);
                        refused++;
                    }
                }
                history.checkPoints(db, false);
                if (fullAt % 2 == 0) {
                    db.reopen();
                    history.checkSchema(db);
                    history.checkPoints(db, true);
                }
                disk.freeSpace();
                steps(history, db, 8);
                db.rows("COMPACT");
                history.checkPoints(db, false);
            }
        }
    }

    @Test
    void failedFlushesAndMergesLeaveNoFilesBehind() throws IOException {
        SimulatedDisk disk = new SimulatedDisk(1);
        try (TestDatabase db = new TestDatabase(disk.path("/db"), Settings.defaults())) {
            db.rows("CREATE GROUP g WITH (shards = 1)");
            db.rows("CREATE MEASURE g.m (k INT TAG, v INT, ENTITY (k))");
            db.write("g", "m", 10, i -> new Object[] {0L, (long) i, 1L});
            for (int step = 0; step < 12; step++) {
                disk.failStep(step);
                assertThatThrownBy(() -> db.rows("FLUSH")).hasMessageContaining("Input/output error");
            }
            db.rows("FLUSH");
            assertThat(db.files("part-")).hasSize(1);
            assertThat(db.files("series-")).hasSize(1);
            assertThat(db.rows("SELECT SUM(v) FROM g.m")).containsExactly(List.of(10L));
        }
    }

    private static void steps(History history, TestDatabase db, int count) {
        for (int step = 0; step < count; step++) {
            history.step(db);
        }
    }
}
