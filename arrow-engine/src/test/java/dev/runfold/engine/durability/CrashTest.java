package dev.runfold.engine.durability;

import static org.assertj.core.api.Assertions.assertThat;

import dev.runfold.engine.NoLeaks;
import dev.runfold.engine.Settings;
import dev.runfold.engine.TestDatabase;
import dev.runfold.engine.backend.Verification;
import dev.runfold.engine.collect.Lines;
import dev.runfold.engine.collect.RandomSender;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Stops a database at a random step, after random disk faults, and compares what is left with what it had said. */
@ExtendWith(NoLeaks.class)
class CrashTest {
    private static final int CRASHES_PER_SEED = 10;
    private static final int STEPS = 40;

    @Test
    void nothingAcknowledgedIsLostAndNoShareOrLoadIsHalfApplied() {
        int seeds = Integer.getInteger("crashes", 300) / CRASHES_PER_SEED;
        long first = Long.getLong("crashes.seed", 1);
        long points = 0;
        for (long seed = first; seed < first + seeds; seed++) {
            try {
                points += run(seed);
            } catch (RuntimeException | AssertionError e) {
                throw new AssertionError("with -Dcrashes.seed=" + seed + ": " + e.getMessage(), e);
            }
        }
        System.out.println(seeds * CRASHES_PER_SEED + " crashes, " + points + " points compared");
        assertThat(points).isGreaterThan(seeds * 100L);
    }

    private static long run(long seed) {
        Random random = new Random(new Random(seed).nextLong());
        SimulatedDisk disk = new SimulatedDisk(random.nextLong());
        Path directory = disk.path("/db");
        History history = new History(random);
        Settings settings = Settings.defaults().withMemtableBytes(random.nextBoolean() ? 1 << 9 : 1 << 20);
        long points = 0;
        for (int crash = 0; crash < CRASHES_PER_SEED; crash++) {
            // Otherwise the faults hit the creation of the database, or the recovery from the last crash.
            boolean calmStart = random.nextInt(3) > 0;
            if (!calmStart) {
                planFaults(disk, random);
            }
            try (TestDatabase db = new TestDatabase(directory, settings)) {
                history.checkSchema(db);
                if (calmStart) {
                    points += history.checkPoints(db, true);
                    planFaults(disk, random);
                }
                work(db, disk, history, random);
            } catch (RunfoldException e) {
                if (calmStart) {
                    throw e;
                }
                assertIsDiskError(e);
            }
            disk.restart(random.nextInt(3) > 0);
        }
        disk.restart(true);
        try (TestDatabase db = new TestDatabase(directory, settings)) {
            history.checkSchema(db);
            points += history.checkPoints(db, true);
        }
        assertThat(Verification.of(directory).problems()).isEmpty();
        return points;
    }

    /** A collector sends a request again until it succeeds, so in the end every point is there. */
    @Test
    void collectorsLoseNothingWhileTheirEntitiesGrow() {
        long points = 0;
        long first = Long.getLong("crashes.seed", 1);
        for (long seed = first; seed < first + Integer.getInteger("crashes", 300) / 75; seed++) {
            Random random = new Random(seed);
            SimulatedDisk disk = new SimulatedDisk(seed);
            Settings settings = Settings.defaults().withMemtableBytes(seed % 2 == 0 ? 1 << 12 : 1 << 20);
            RandomSender sender = new RandomSender(random, "g", 1, 2, 3, 5, 8, 13);
            List<List<String>> unsent = List.of();
            for (int crash = 0; crash < CRASHES_PER_SEED; crash++) {
                try (TestDatabase db = new TestDatabase(disk.path("/db"), settings)) {
                    sender.send(db.engine, unsent);
                    unsent = List.of();
                    points += sender.check(db.engine);
                    sender.change(db.engine);
                    planFaults(disk, random);
                    try {
                        for (int step = 0; step < 4; step++) {
                            unsent = sender.next();
                            sender.send(db.engine, unsent);
                            unsent = List.of();
                            db.rows(random.nextInt(4) == 0 ? "FLUSH" : "SHOW TABLES");
                        }
                    } catch (RunfoldException e) {
                        assertIsDiskError(e);
                    }
                    disk.stopAfter(0);
                } catch (RunfoldException e) {
                    assertThat(disk.isStopped()).as("seed %d: %s", seed, e).isTrue();
                }
                disk.restart(random.nextInt(3) > 0);
            }
        }
        assertThat(points).isGreaterThan(1000);
    }

    @Test
    void aRequestForManyMeasuresTakesOneSyncForEachShard() {
        SimulatedDisk disk = new SimulatedDisk(1);
        String[] lines = IntStream.range(0, 1000)
                .mapToObj(n -> "m" + n + ",host=h" + n + " x=1 1")
                .toArray(String[]::new);
        try (TestDatabase db = new TestDatabase(disk.path("/db"), Settings.defaults())) {
            disk.stopAfter(100);
            assertThat(Lines.write(db.engine, "public", lines).stored()).isEqualTo(1000);
            // Each of four shards writes, syncs, and writes its receipt.
            disk.stopAfter(4 * 3 + 1);
            assertThat(Lines.write(db.engine, "public", lines).stored()).isEqualTo(1000);
            assertThat(disk.isStopped()).isFalse();
            disk.stopAfter(1_000_000);
        }
    }

    private static void planFaults(SimulatedDisk disk, Random random) {
        disk.stopAfter(1 + random.nextInt(random.nextInt(4) == 0 ? 25 : 250));
        disk.failSteps(new double[] {0, 0, 0.02, 0.1, 0.3}[random.nextInt(5)]);
        if (random.nextInt(4) == 0) {
            disk.fillAfter(random.nextInt(150), 1 + random.nextInt(40));
        }
    }

    private static void work(TestDatabase db, SimulatedDisk disk, History history, Random random) {
        for (int step = 0; step < STEPS && !disk.isStopped(); step++) {
            try {
                if (random.nextInt(30) == 0) {
                    history.checkPoints(db, false);
                } else {
                    history.step(db);
                }
            } catch (RunfoldException e) {
                assertIsDiskError(e);
                if (random.nextInt(8) == 0) {
                    break;
                }
            }
        }
        // Or else the crash comes during the shutdown.
        disk.stopAfter(random.nextBoolean() ? 0 : random.nextInt(30));
    }

    private static void assertIsDiskError(RunfoldException e) {
        boolean expected = (e.code() == ErrorCode.UNAVAILABLE || e.code() == ErrorCode.OUTCOME_UNKNOWN)
                && e.getMessage()
                        .matches(
                                "cannot (read|write to) /db.*: (No space|Auf dem Gerät|Input/output|the process was).*");
        if (!expected) {
            throw new AssertionError("not a clear disk error: " + e.getMessage(), e);
        }
    }
}
