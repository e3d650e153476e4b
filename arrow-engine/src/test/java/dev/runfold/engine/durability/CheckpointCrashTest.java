package dev.runfold.engine.durability;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.runfold.engine.NoLeaks;
import dev.runfold.engine.Settings;
import dev.runfold.engine.TestDatabase;
import dev.runfold.engine.access.Session;
import dev.runfold.engine.backend.Backup;
import dev.runfold.engine.backend.BackupWriter;
import dev.runfold.engine.backend.Verification;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.error.RunfoldException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A database with so many measures that its catalog and its manifest have checkpoints. */
@ExtendWith(NoLeaks.class)
class CheckpointCrashTest {
    private static final int MEASURES = 140;
    private static final long ABSENT = -1;
    private static final SimulatedDisk BUILT = new SimulatedDisk(1);

    /** For each measure, the numbers of rows that it may have. A statement that failed leaves more than one. */
    private final Map<Integer, Set<Long>> possible = new TreeMap<>();

    private long time;

    @BeforeAll
    static void build() {
        try (TestDatabase db = open(BUILT)) {
            db.rows("CREATE GROUP g WITH (shards = 1)");
            for (int measure = 0; measure < MEASURES; measure++) {
                db.rows(create(measure));
                db.write("g", "m" + measure, 1, i -> new Object[] {-1L, 1L, 1L});
            }
            for (int flush = 0; flush < 3; flush++) {
                db.write("g", "m0", 1, i -> new Object[] {-1L, 1L, 1L});
                db.rows("FLUSH");
            }
        }
    }

    @Test
    void noFaultLosesOrBringsBackAMeasureOrARow() throws IOException {
        SimulatedDisk disk = BUILT.copy();
        Random random = new Random(2);
        Set<Path> checkpoints = new HashSet<>();
        for (int measure = 0; measure < MEASURES + 20; measure++) {
            possible.put(measure, new HashSet<>(Set.of(measure < MEASURES ? 1 : ABSENT)));
        }
        // Background merges use up steps too, so the lives that it takes to replace the checkpoints vary.
        int lives = Integer.getInteger("lives", 25);
        for (int life = 0; life < lives || !hasThreeOfEach(checkpoints); life++) {
            assertThat(life).as("lives, with the checkpoints %s", checkpoints).isLessThan(10 * lives);
            try (TestDatabase db = open(disk)) {
                check(db);
                checkpoints.addAll(db.files("manifest-"));
                checkpoints.addAll(db.files("catalog-"));
                assertThat(db.files("manifest-").size()).isLessThan(2);
                assertThat(db.files("catalog-").size()).isLessThan(2);
                disk.stopAfter(1 + random.nextInt(400));
                disk.failSteps(life % 2 * 0.03);
                while (!disk.isStopped()) {
                    step(db, random);
                }
            }
            disk.restart(random.nextBoolean());
            assertThat(Verification.of(disk.path("/db")).problems()).isEmpty();
        }
    }

    private static boolean hasThreeOfEach(Set<Path> checkpoints) {
        long manifests = checkpoints.stream()
                .filter(file -> file.toString().contains("manifest"))
                .count();
        return manifests >= 3 && checkpoints.size() - manifests >= 3;
    }

    @ParameterizedTest
    @ValueSource(strings = {"manifest-", "catalog-"})
    void aDamagedCheckpointIsNamed(String prefix) throws IOException {
        SimulatedDisk disk = BUILT.copy();
        Path file;
        try (TestDatabase db = open(disk)) {
            file = db.files(prefix).get(0);
        }
        byte[] bytes = Files.readAllBytes(file);
        bytes[bytes.length / 2]++;
        Files.write(file, bytes);

        assertThat(Verification.of(disk.path("/db")).problems())
                .singleElement()
                .asString()
                .contains(file + " is damaged");
        assertThatThrownBy(() -> {
                    try (TestDatabase db = open(disk)) {
                        db.rows("SELECT * FROM g.m1");
                    }
                })
                .hasMessageContaining(file + " is damaged");
    }

    @Test
    void aBackupOfTheOpenDatabaseAndACopyOfTheClosedOneAreWhole() throws IOException {
        SimulatedDisk disk = BUILT.copy();
        Backup.restore(disk.path("/db"), disk.path("/copy"));
        try (TestDatabase db = open(disk);
                BackupWriter writer = new BackupWriter(disk.path("/backup"))) {
            db.engine.backup(Session.OWNER).sendTo(writer::accept);
            assertThat(writer.finish().problems()).isEmpty();
        }
        for (int measure = 0; measure < MEASURES; measure++) {
            possible.put(measure, new HashSet<>(Set.of(1L)));
        }
        for (String copy : List.of("/copy", "/backup")) {
            try (TestDatabase db = new TestDatabase(disk.path(copy), Settings.defaults())) {
                check(db);
            }
        }
    }

    private void step(TestDatabase db, Random random) {
        int measure = random.nextInt(possible.size());
        Set<Long> rows = possible.get(measure);
        if (rows.size() > 1) {
            return;
        }
        long before = rows.iterator().next();
        boolean drops = before != ABSENT && random.nextInt(6) == 0;
        long after = drops ? ABSENT : before + 1;
        try {
            rows.add(after);
            if (before == ABSENT || drops) {
                db.rows(drops ? "DROP MEASURE g.m" + measure : create(measure));
            } else {
                db.write("g", "m" + measure, 1, i -> new Object[] {time++, 1L, 1L});
            }
            rows.remove(before);
            db.rows(random.nextInt(10) == 0 ? "COMPACT" : "FLUSH");
        } catch (RunfoldException e) {
            assertThat(e.getMessage()).containsAnyOf("the process was stopped", "Input/output error", "restart");
        }
    }

    private void check(TestDatabase db) {
        possible.forEach((measure, rows) -> {
            long found = db.engine.catalog().measures().containsKey(new MeasureName("g", "m" + measure))
                    ? (Long)
                            db.rows("SELECT COUNT(*) FROM g.m" + measure).get(0).get(0)
                    : ABSENT;
            assertThat(rows).as("the rows of m%d", measure).contains(found);
            rows.retainAll(Set.of(found));
        });
    }

    private static String create(int measure) {
        return "CREATE MEASURE g.m" + measure + " (k INT TAG, v INT, ENTITY (k))";
    }

    private static TestDatabase open(SimulatedDisk disk) {
        return new TestDatabase(disk.path("/db"), Settings.defaults());
    }
}
