package dev.runfold.it.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.runfold.engine.Engine;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.SplittableRandom;
import java.util.UUID;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The order of the syncs in the Raft directories of a shard's two copies, as the JVM's flight recorder saw them. */
class RaftSyncsIT {
    private static final int SMALL_WRITES = 40;
    private static List<Path> directories;
    private static List<Sync> syncs;

    private record Sync(Path path, Instant start, Instant end) {
        boolean isOfSegmentIn(Path directory) {
            return directory.equals(path.getParent())
                    && path.getFileName().toString().startsWith("log_inprogress_");
        }
    }

    @BeforeAll
    static void record(@TempDir Path root) throws IOException {
        try (LocalCluster cluster = new LocalCluster(root, null, "", "");
                Recording recording = new Recording()) {
            recording.enable("jdk.FileForce").withoutThreshold();
            recording.start();
            Engine liaison = cluster.liaison();
            Sql.create(liaison, "g", "WITH (shards = 1, replicas = 1)");
            SplittableRandom random = new SplittableRandom(1);
            Sql.write(liaison, "g", 600_000, i -> i, i -> i % 10, i -> random.nextLong());
            for (int write = 0; write < SMALL_WRITES; write++) {
                Sql.write(liaison, "g", 1, i -> -1, i -> 0, i -> 1);
            }
            recording.stop();
            recording.dump(root.resolve("syncs.jfr"));
            String log = "logs/" + new UUID(1, 1) + "/current";
            directories = List.of(
                    cluster.directory(1).resolve(log), cluster.directory(2).resolve(log));
        }
        syncs = RecordingFile.readAllEvents(root.resolve("syncs.jfr")).stream()
                .filter(event -> event.getString("path") != null)
                .map(event -> new Sync(Path.of(event.getString("path")), event.getStartTime(), event.getEndTime()))
                .sorted(Comparator.comparing(Sync::start))
                .toList();
    }

    /** A segment's first sync is of its header. Entries count as stored once the second has ended. */
    @Test
    void aSegmentsNameIsDurableBeforeItsEntriesAre() {
        for (Path directory : directories) {
            List<Path> segments = syncs.stream()
                    .filter(sync -> sync.isOfSegmentIn(directory))
                    .map(Sync::path)
                    .distinct()
                    .toList();
            assertThat(segments).hasSizeGreaterThanOrEqualTo(3);
            for (Path segment : segments) {
                assertSyncedBetween(directory, of(segment).get(0), of(segment).get(1));
            }
            assertThat(of(directory)).as("not one for each write").hasSizeLessThan(SMALL_WRITES);
        }
    }

    /** The leader needs both votes, its own too, and the first thing that it does with them is to make a segment. */
    @Test
    void votesAreDurableBeforeALeaderUsesThem() {
        Sync firstSegment = syncs.stream()
                .filter(sync -> directories.stream().anyMatch(sync::isOfSegmentIn))
                .findFirst()
                .orElseThrow();
        Path leader = firstSegment.path().getParent();
        Path voter = directories.get(1 - directories.indexOf(leader));
        Sync takingOffice = lastBefore(leader, firstSegment);
        assertSyncedBetween(leader, lastBefore(leader.resolve("raft-meta.tmp"), firstSegment), firstSegment);
        assertSyncedBetween(voter, lastBefore(voter.resolve("raft-meta.tmp"), firstSegment), takingOffice);
    }

    private static void assertSyncedBetween(Path directory, Sync earlier, Sync later) {
        assertThat(of(directory))
                .as("the syncs of %s between %s and %s", directory, earlier, later)
                .anyMatch(sync ->
                        !sync.start().isBefore(earlier.end()) && !sync.end().isAfter(later.start()));
    }

    private static Sync lastBefore(Path path, Sync later) {
        List<Sync> before = of(path).stream()
                .filter(sync -> sync.start().isBefore(later.start()))
                .toList();
        assertThat(before).as("the syncs of %s before %s", path, later).isNotEmpty();
        return before.get(before.size() - 1);
    }

    private static List<Sync> of(Path path) {
        return syncs.stream().filter(sync -> sync.path().equals(path)).toList();
    }
}
