package dev.runfold.engine.exec;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import dev.runfold.engine.NoLeaks;
import dev.runfold.engine.Settings;
import dev.runfold.engine.TestDatabase;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Groups, distinct counts and extremes of text that is no series tag, which go by each part's codes. */
@ExtendWith(NoLeaks.class)
class TextKeysTest {
    private static final int ROWS_PER_PART = 20_000;
    private static final int PARTS = 3;

    @Test
    void partsThatShareSomeValuesGiveEachOnce(@TempDir Path directory) {
        SplittableRandom random = new SplittableRandom(1);
        List<String> texts = new ArrayList<>();
        try (TestDatabase db = new TestDatabase(directory, Settings.defaults())) {
            db.rows("CREATE GROUP g WITH (shards = 1)");
            db.rows("CREATE MEASURE g.m (k INT TAG, u STRING TAG, i INT, ENTITY (k)) WITH (append_mode = true)");
            for (int part = 0; part < PARTS; part++) {
                int first = texts.size();
                for (int row = 0; row < ROWS_PER_PART; row++) {
                    // The second part ends in values that never repeat, which go to its compressed pages.
                    int value = part == 1 && row > ROWS_PER_PART / 2 ? row : random.nextInt(3000) + 2000 * part;
                    texts.add(value == 7 ? "" : "user-".repeat(1 + value % 3) + value);
                }
                db.write("g", "m", ROWS_PER_PART, row -> {
                    long i = (long) first + row;
                    long day = TimeUnit.DAYS.toNanos(i / ROWS_PER_PART);
                    return new Object[] {day + row, 0L, texts.get((int) i), i};
                });
                db.rows("FLUSH");
            }
            for (Settings settings : List.of(db.settings, db.settings.withQueryMemory(4 << 20))) {
                check(db, settings, "true", texts);
                check(db, settings, "i < 20000", texts.subList(0, 20_000));
                check(db, settings, "i >= 300 AND i < 45000", texts.subList(300, 45_000));
            }
        }
    }

    private static void check(TestDatabase db, Settings settings, String filter, List<String> texts) {
        Multiset<String> counted = HashMultiset.create();
        db.rows("SELECT u, COUNT(*) FROM g.m WHERE " + filter + " GROUP BY u", settings)
                .forEach(row -> assertThat(counted.add((String) row.get(0), Math.toIntExact((Long) row.get(1))))
                        .isZero());
        assertThat(counted).isEqualTo(HashMultiset.create(texts));
        assertThat(db.rows("SELECT COUNT(DISTINCT u), MIN(u), MAX(u) FROM g.m WHERE " + filter, settings))
                .containsExactly(
                        List.of((long) counted.elementSet().size(), Collections.min(texts), Collections.max(texts)));
    }
}
