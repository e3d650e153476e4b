package dev.runfold.it.cluster;

import static dev.runfold.it.ServerProcess.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.runfold.cluster.admin.Drain;
import dev.runfold.engine.Engine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A new copy that never joins its Raft group. The one shard's placement is 1. */
@Tag("slow")
class StalledChangeIT {
    @Test
    void aShardThatIsWrittenWithoutPauseTakesAnotherCopyInstead(@TempDir Path directory) throws IOException {
        try (LocalCluster cluster = new LocalCluster(directory, null, "", "")) {
            Engine liaison = cluster.liaison();
            Sql.create(liaison, "g", "WITH (shards = 1)");
            cluster.awaitSettled();
            int broken = Files.exists(cluster.directory(1).resolve("copies/1")) ? 2 : 1;
            // A receipt without the copy's files keeps the copy from starting.
            Path obstacle = Path.of(RaftLogs.of(cluster.directory(broken), 1) + ".receipt");
            AtomicLong written = new AtomicLong();
            try (Clients writers = new Clients()) {
                writers.repeat(Duration.ofMillis(100), () -> {
                    long time = written.incrementAndGet();
                    Sql.write(liaison, "g", 1, i -> time, i -> 0, i -> 1);
                });
                eventually().until(() -> written.get() > 10);
                Files.createFile(obstacle);
                Sql.run(liaison, "ALTER GROUP g SET (replicas = 1)");
                long before = written.get();
                eventually().until(() -> written.get() > before + 10);
                assertThat(cluster.copies(1)).hasSize(1);

                cluster.add("");
                // The catalog shrinks to two nodes too.
                Drain.run(cluster.view(), "n" + broken, line -> {});
            }
            assertThat(cluster.copies(1)).hasSize(2).allMatch(copy -> copy.getVotersCount() == 2);

            Sql.run(liaison, "ALTER GROUP g SET (replicas = 0)");
            Drain.run(cluster.view(), "n" + (3 - broken), line -> {});
            cluster.stop(1);
            cluster.stop(2);
            assertThat(Sql.run(liaison, "SELECT COUNT(*) FROM g.m")).containsExactly("[" + written + "]");
        }
    }
}
