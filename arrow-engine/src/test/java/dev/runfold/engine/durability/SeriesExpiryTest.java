package dev.runfold.engine.durability;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.runfold.engine.Load;
import dev.runfold.engine.NoLeaks;
import dev.runfold.engine.Settings;
import dev.runfold.engine.TestDatabase;
import dev.runfold.engine.access.Session;
import dev.runfold.engine.backend.Verification;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.generated.SeriesSegmentEntry;
import dev.runfold.engine.storage.manifest.ShardFiles;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.DataType;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Series that come and go. Each step is a second, and a point lives for ten. */
@ExtendWith(NoLeaks.class)
class SeriesExpiryTest {
    private static final long SECOND = 1_000_000_000;
    private static final int TTL_SECONDS = 10;
    private static final String POINTS_BY_POD = "SELECT pod, COUNT(*) FROM g.m WHERE pod = origin GROUP BY 1";

    private final AtomicLong now = new AtomicLong(1000);
    private final Settings settings = Settings.defaults().withClock(new Clock() {
        @Override
        public ZoneId getZone() {
            return ZoneOffset.UTC;
        }

        @Override
        public Clock withZone(ZoneId zone) {
            return this;
        }

        @Override
        public Instant instant() {
            return Instant.ofEpochSecond(now.get());
        }
    });

    private SimulatedDisk disk = new SimulatedDisk(1);

    /** By second, the pods that have a point then. */
    private final TreeMap<Long, Set<String>> written = new TreeMap<>();

    @Test
    void afterCompactNoFileHasTheTagsOfAnExpiredSeriesAndItMayComeBack() throws IOException {
        try (TestDatabase db = create(settings)) {
            write(db, Set.of("gone-pod", "kept-pod"));
            db.rows("FLUSH");
            // Before it expires, since from then on a background merge may erase it.
            assertThat(contents(db)).contains("gone-pod");
            now.addAndGet(TTL_SECONDS);
            write(db, Set.of("kept-pod", "new-pod"));
            now.addAndGet(2);
            db.rows("COMPACT");
            assertThat(contents(db)).contains("kept-pod").doesNotContain("gone-pod");
            write(db, Set.of("newer-pod", "gone-pod"));
            check(db);
            db.reopen();
            check(db);
            now.addAndGet(2 * TTL_SECONDS);
            db.rows("COMPACT");
            assertThat(db.files("part-")).isEmpty();
        }
    }

    @Test
    void aLoadKeepsItsSeriesUntilItIsAborted() throws IOException {
        try (TestDatabase db = create(settings)) {
            write(db, Set.of("kept-pod"));
            for (boolean commits : List.of(false, true)) {
                try (Load load = db.engine.load(new MeasureName("g", "m"), Load.Options.DEFAULTS, Session.OWNER)) {
                    stage(db, load, "staged-early");
                    db.rows("COMPACT");
                    stage(db, load, "staged-late");
                    if (commits) {
                        load.commit();
                        written.get(now.get()).addAll(Set.of("staged-early", "staged-late"));
                    }
                }
                db.rows("COMPACT");
                assertThat(contents(db).contains("staged-")).isEqualTo(commits);
                check(db);
            }
        }
    }

    @Test
    void theIndexAndItsIdsFollowTheLiveSeries() throws IOException {
        try (TestDatabase db = create(settings)) {
            for (int step = 0; step < 100; step++, now.incrementAndGet()) {
                Set<String> pods = new HashSet<>(Set.of("lasting"));
                for (int pod = 0; pod < 100; pod++) {
                    pods.add(step + "-" + pod);
                }
                write(db, pods);
                db.rows(step % 5 == 0 ? "COMPACT" : "FLUSH");
            }
            db.rows("COMPACT");
            check(db);
            List<SeriesSegmentEntry> segments = ShardFiles.readManifest(
                            db.files("part-").get(0).getParent())
                    .getMeasures(0)
                    .getSegmentsList();
            assertThat(segments).singleElement().satisfies(segment -> {
                assertThat(segment.getSeries()).isEqualTo(100 * TTL_SECONDS + 1);
                assertThat(segment.getLastId()).isLessThan(2 * 100 * TTL_SECONDS);
            });
        }
    }

    @Test
    void seriesComeBackWhileTheyAreBeingDropped() {
        Random random = new Random(1);
        AtomicBoolean done = new AtomicBoolean();
        try (TestDatabase db = create(settings.withMemtableBytes(1 << 12))) {
            CompletableFuture<Void> compactions = CompletableFuture.runAsync(() -> {
                while (!done.get()) {
                    db.rows("COMPACT");
                }
            });
            try {
                for (int step = 0; step < Integer.getInteger("steps", 400); step++) {
                    write(db, somePods(random));
                    check(db);
                    now.addAndGet(1 + random.nextInt(TTL_SECONDS + 3));
                }
            } finally {
                done.set(true);
                compactions.join();
            }
            db.reopen();
            check(db);
        }
    }

    @Test
    void noCrashOrDiskFaultGivesAPointToAnotherSeries() {
        for (int seed = 0; seed < Integer.getInteger("crashes", 150) / 10; seed++) {
            Random random = new Random(seed * 7919L);
            disk = new SimulatedDisk(seed);
            written.clear();
            create(settings).close();
            for (int crash = 0; crash < 10; crash++) {
                try (TestDatabase db =
                        new TestDatabase(disk.path("/db"), settings.withMemtableBytes(1 << (9 + random.nextInt(8))))) {
                    check(db);
                    disk.stopAfter(1 + random.nextInt(400));
                    disk.failSteps(random.nextBoolean() ? 0 : 0.05);
                    workUntilStopped(db, random);
                    disk.stopAfter(0);
                }
                disk.restart(random.nextBoolean());
            }
            assertThat(Verification.of(disk.path("/db")).problems()).isEmpty();
        }
    }

    @Test
    void aWriteThatMeetsADamagedSegmentIsRefusedAndTheShardGoesOn() throws IOException {
        SegmentDamage damage;
        try (TestDatabase db = create(settings)) {
            db.rows("CREATE MEASURE g.other (v INT)");
            write(db, Set.of("a"));
            db.rows("FLUSH");
            damage = SegmentDamage.beside(db.files("part-").get(0), 0);
        }
        damage.flip();
        try (TestDatabase db = new TestDatabase(disk.path("/db"), settings)) {
            now.incrementAndGet();
            assertThatThrownBy(() -> write(db, Set.of("b")))
                    .hasMessageContainingAll(damage.file().toString(), "nothing was stored");
            db.rows("INSERT INTO g.other (time, v) VALUES (now(), 1)");
            assertThat(db.rows("SELECT COUNT(*) FROM g.m")).containsExactly(List.of(1L));
        }
        damage.flip();
        try (TestDatabase db = new TestDatabase(disk.path("/db"), settings)) {
            check(db);
        }
    }

    @Test
    void aQueryForOneSeriesReadsNeitherAllOfTheIndexNorOtherSeriesParts() throws IOException {
        int series = 60_000;
        try (TestDatabase db = create(settings)) {
            for (int half = 0; half < 2; half++) {
                String prefix = half + "-a-rather-long-name-of-a-pod-";
                db.write("g", "m", series, i -> new Object[] {now.get() * SECOND, prefix + i, "z", (long) i + ""});
                db.rows("FLUSH");
            }
        }
        try (TestDatabase db = new TestDatabase(disk.path("/db"), settings)) {
            // One changed byte among the tag values of each half, far from the series that is asked for.
            for (Path file : db.files("part-")) {
                byte[] bytes = Files.readAllBytes(file);
                String text = new String(bytes, StandardCharsets.ISO_8859_1);
                Files.write(file, text.replace("a-pod-30000", "a-pod-3000x").getBytes(StandardCharsets.ISO_8859_1));
            }
            assertThat(db.rows(
                            "SELECT pod, origin FROM g.m WHERE zone = 'z' AND pod = '1-a-rather-long-name-of-a-pod-7'"))
                    .containsExactly(List.of("1-a-rather-long-name-of-a-pod-7", "7"));
            assertThat(db.profile("SELECT origin FROM g.m WHERE pod = '1-a-rather-long-name-of-a-pod-7'", settings))
                    .contains("points: 1\n");
            assertThatThrownBy(() -> db.rows("SELECT MAX(LENGTH(pod)) FROM g.m"))
                    .isInstanceOfSatisfying(
                            RunfoldException.class, e -> assertThat(e.code()).isEqualTo(ErrorCode.DATA_CORRUPTED));
        }
    }

    private TestDatabase create(Settings own) {
        TestDatabase db = new TestDatabase(disk.path("/db"), own);
        db.rows("CREATE GROUP g WITH (shards = 1, segment = '2s', ttl = '" + TTL_SECONDS + "s')");
        db.rows(
                "CREATE MEASURE g.m (pod STRING TAG, zone STRING TAG, origin STRING, ENTITY (pod, zone), SHARD BY (pod))");
        return db;
    }

    /** A write whose outcome is unknown is left to expire. */
    private void workUntilStopped(TestDatabase db, Random random) {
        for (int step = 0; step < 200 && !disk.isStopped(); step++) {
            now.addAndGet(1 + random.nextInt(4));
            try {
                if (random.nextInt(3) > 0) {
                    write(db, somePods(random));
                } else {
                    db.rows(random.nextBoolean() ? "FLUSH" : "COMPACT");
                }
            } catch (RunfoldException e) {
                assertThat(e.code()).isIn(ErrorCode.UNAVAILABLE, ErrorCode.OUTCOME_UNKNOWN);
                if (e.code() == ErrorCode.OUTCOME_UNKNOWN) {
                    written.put(now.get(), Set.of());
                }
            }
        }
    }

    private static Set<String> somePods(Random random) {
        return random.ints(1 + random.nextInt(20), 0, 40)
                .mapToObj(pod -> "pod-" + pod)
                .collect(Collectors.toSet());
    }

    /** Each point names its own pod, so that one that ends up in another series shows. */
    private void write(TestDatabase db, Set<String> pods) {
        List<String> listed = List.copyOf(pods);
        db.write("g", "m", listed.size(), i -> new Object[] {
            now.get() * SECOND, listed.get(i), "z" + listed.get(i).hashCode() % 7, listed.get(i)
        });
        written.put(now.get(), new HashSet<>(pods));
    }

    private void stage(TestDatabase db, Load load, String pod) {
        db.withBatch(
                List.of("time", "pod", "origin"),
                List.of(DataType.TIMESTAMP, DataType.STRING, DataType.STRING),
                List.of(List.of(now.get() * SECOND, pod, pod)),
                batch -> load.add(batch, null));
    }

    private void check(TestDatabase db) {
        Map<String, Long> points = new TreeMap<>();
        StringBuilder certain = new StringBuilder();
        written.tailMap(now.get() - TTL_SECONDS).forEach((second, pods) -> {
            pods.forEach(pod -> points.merge(pod, 1L, Long::sum));
            certain.append(pods.isEmpty() ? " AND time <> '" + Instant.ofEpochSecond(second) + "'" : "");
        });
        List<List<Object>> expected = new ArrayList<>();
        points.forEach((pod, count) -> expected.add(List.of(pod, count)));
        assertThat(db.rows(POINTS_BY_POD.replace(" GROUP", certain + " GROUP")))
                .containsExactlyInAnyOrderElementsOf(expected);
        assertThat(db.rows("SELECT COUNT(DISTINCT pod) FROM g.m WHERE pod LIKE '%'" + certain))
                .containsExactly(List.of((long) points.size()));
        assertThat(db.rows("SELECT COUNT(*) FROM g.m WHERE pod = 'pod-7'" + certain))
                .containsExactly(List.of(points.getOrDefault("pod-7", 0L)));
    }

    private static String contents(TestDatabase db) throws IOException {
        StringBuilder all = new StringBuilder();
        for (Path file : db.files("")) {
            all.append(new String(Files.readAllBytes(file), StandardCharsets.ISO_8859_1));
        }
        return all.toString();
    }
}
