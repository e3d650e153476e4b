package dev.runfold.engine.durability;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import dev.runfold.engine.NoLeaks;
import dev.runfold.engine.Restore;
import dev.runfold.engine.Settings;
import dev.runfold.engine.TestDatabase;
import dev.runfold.engine.access.Session;
import dev.runfold.engine.backend.BackupWriter;
import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.generated.BackupChunk;
import dev.runfold.error.RunfoldException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Backups that travel as points, as they do from and to a cluster. */
@ExtendWith(NoLeaks.class)
class RestoreTest {
    private static final String TOTALS = "SELECT COUNT(*), SUM(v) FROM g.m";

    @TempDir
    private Path folder;

    @Test
    void randomHistoriesAreWholeInARunningDatabaseAndInNewFiles() throws IOException {
        int points = 0;
        for (int seed = 3; seed < 3 + Integer.getInteger("restores", 1); seed++) {
            History history = new History(new Random(seed));
            try (TestDatabase source = open("source" + seed)) {
                for (int step = 0; step < 30; step++) {
                    history.step(source);
                }
            }
            List<BackupChunk> chunks = chunks("source" + seed);
            try (BackupWriter writer = new BackupWriter(folder.resolve("files" + seed))) {
                chunks.forEach(writer::accept);
                assertThat(writer.finish().problems()).isEmpty();
            }
            try (TestDatabase running = open("running" + seed)) {
                // The ids of the backup's measures have been used here.
                running.rows("CREATE TABLE gone AS SELECT 1 AS n");
                running.rows("DROP TABLE gone");
                restore(running, chunks);
            }
            for (String name : List.of("files", "running")) {
                try (TestDatabase restored = open(name + seed)) {
                    history.checkSchema(restored);
                    points += history.checkPoints(restored, false);
                }
            }
        }
        assertThat(points).isPositive();
    }

    @Test
    void aRestoreThatEndsAfterAnyChunkLeavesNothingAndCanBeRunAgain() {
        List<BackupChunk> chunks = smallBackup();
        try (TestDatabase target = open("target")) {
            for (int sent = 0; sent < chunks.size(); sent++) {
                try (Restore restore = target.engine.restore(Session.OWNER)) {
                    chunks.subList(0, sent).forEach(restore::add);
                    assertThat(target.rows("SHOW TABLES")).isEmpty();
                    assertThatThrownBy(restore::commit).hasMessageContainingAll("ended before", "nothing was restored");
                }
                assertThat(target.engine.catalog().groups())
                        .isEqualTo(Catalog.initial().groups());
                assertThat(target.engine.catalog().pending()).isEmpty();
            }
            // A process that dies takes nothing back.
            chunks.forEach(target.engine.restore(Session.OWNER)::add);
            target.reopen();
            assertThat(target.rows("SHOW TABLES")).isEmpty();

            restore(target, chunks);
            assertThat(target.rows("SELECT * FROM totals")).containsExactly(List.of(20L, 210L));
            assertThat(target.engine.catalog().groups().get("public").segmentNanos())
                    .isEqualTo(3_600_000_000_000L);
        }
    }

    @Test
    void aGroupThatIsThereKeepsItsShardsButMustHaveTheBackupsTtl() {
        List<BackupChunk> chunks = smallBackup();
        try (TestDatabase target = open("target")) {
            target.rows("CREATE GROUP g WITH (shards = 5, ttl = '1d')");
            assertThatThrownBy(() -> restore(target, chunks))
                    .hasMessageContainingAll("group g has other stages or ttls", "hot with no ttl");

            target.rows("DROP GROUP g");
            target.rows("CREATE GROUP g WITH (shards = 5)");
            restore(target, chunks);
            assertThat(target.engine.catalog().groups().get("g").shards()).isEqualTo(5);
            assertThat(target.rows(TOTALS)).containsExactly(List.of(20L, 210L));
            for (long k = 1; k <= 20; k++) {
                assertThat(target.rows("SELECT v FROM g.m WHERE k = " + k)).containsExactly(List.of(k));
            }
        }
    }

    @Test
    void nothingThatOthersHaveStoredIsOverwrittenOrTakenBack() {
        List<BackupChunk> chunks = smallBackup();
        try (TestDatabase target = open("target")) {
            try (Restore restore = target.engine.restore(Session.OWNER)) {
                chunks.forEach(restore::add);
                target.rows("CREATE TABLE g.m AS SELECT 7 AS v");
                assertThatThrownBy(restore::commit)
                        .hasMessageContainingAll("g.m already exists", "nothing was restored");
            }
            assertThatThrownBy(() -> restore(target, chunks)).hasMessageContaining("not empty: it has g.m");
            assertThat(target.rows(TOTALS)).containsExactly(List.of(1L, 7L));
            assertThat(target.engine.catalog().pending()).isEmpty();
        }
    }

    @Test
    void aMalformedChunkEndsTheRestore() {
        List<BackupChunk> chunks = smallBackup();
        BackupChunk sound = chunks.get(1);
        ByteString body = sound.getPoints().getBody();
        List<BackupChunk> malformed = List.of(
                chunks.get(0),
                BackupChunk.newBuilder().setFile("catalog").build(),
                sound.toBuilder()
                        .setPoints(sound.getPoints().toBuilder().setMeasure(99))
                        .build(),
                sound.toBuilder()
                        .setPoints(sound.getPoints().toBuilder().setHeader(body))
                        .build(),
                sound.toBuilder()
                        .setPoints(sound.getPoints().toBuilder().setBody(body.substring(16)))
                        .build());
        try (TestDatabase target = open("target")) {
            for (BackupChunk chunk : malformed) {
                try (Restore restore = target.engine.restore(Session.OWNER)) {
                    restore.add(chunks.get(0));
                    assertThatThrownBy(() -> restore.add(chunk))
                            .isInstanceOf(RunfoldException.class)
                            .hasMessageEndingWith("nothing was restored");
                    assertThatThrownBy(() -> restore.add(sound)).hasMessage("the restore has ended");
                }
            }
        }
    }

    private List<BackupChunk> smallBackup() {
        try (TestDatabase source = open("source")) {
            source.rows("ALTER GROUP public SET (segment = '1h')");
            source.rows("CREATE GROUP g WITH (shards = 2)");
            source.rows("CREATE MEASURE g.m (k INT TAG, v INT, ENTITY (k))");
            source.write("g", "m", 20, row -> new Object[] {0L, row + 1L, row + 1L});
            source.rows("CREATE VIEW totals AS " + TOTALS);
        }
        return chunks("source");
    }

    private List<BackupChunk> chunks(String name) {
        List<BackupChunk> chunks = new ArrayList<>();
        Restore.read(folder.resolve(name), Settings.defaults(), chunks::add);
        return chunks;
    }

    private TestDatabase open(String name) {
        return new TestDatabase(folder.resolve(name), Settings.defaults());
    }

    private static void restore(TestDatabase target, List<BackupChunk> chunks) {
        try (Restore restore = target.engine.restore(Session.OWNER)) {
            chunks.forEach(restore::add);
            restore.commit();
        }
    }
}
