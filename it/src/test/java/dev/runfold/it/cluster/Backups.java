package dev.runfold.it.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.hash.Hashing;
import dev.runfold.engine.Engine;
import dev.runfold.engine.Restore;
import dev.runfold.engine.access.Session;
import dev.runfold.engine.backend.BackupWriter;
import dev.runfold.engine.generated.BackupChunk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** What the commands backup and restore do, without the server between. */
final class Backups {
    private Backups() {}

    /** {@code afterChunk} is run between the chunks. */
    static void backUp(Engine engine, Path target, Consumer<BackupChunk> afterChunk) throws IOException {
        try (BackupWriter writer = new BackupWriter(target)) {
            engine.backup(Session.OWNER).sendTo(chunk -> {
                writer.accept(chunk);
                afterChunk.accept(chunk);
            });
            assertThat(writer.finish().problems()).isEmpty();
        }
    }

    static Restore.Outcome restore(Path backup, Engine target) {
        try (Restore restore = target.restore(Session.OWNER)) {
            Restore.read(backup, target.settings(), restore::add);
            return restore.commit();
        }
    }

    /** A hash of each file. */
    static Map<Path, String> contents(Path directory) throws IOException {
        Map<Path, String> hashes = new TreeMap<>();
        try (Stream<Path> all = Files.walk(directory)) {
            for (Path file : all.filter(Files::isRegularFile).toList()) {
                hashes.put(
                        file,
                        Hashing.sha256().hashBytes(Files.readAllBytes(file)).toString());
            }
        }
        return hashes;
    }
}
