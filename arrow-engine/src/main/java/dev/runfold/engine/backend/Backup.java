package dev.runfold.engine.backend;

import dev.runfold.engine.generated.BackupChunk;
import dev.runfold.engine.storage.file.DurableFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A database as chunks for a {@link BackupWriter}. Close it to free what it holds. Thread-safe. */
public interface Backup extends AutoCloseable {
    /** The next chunk, or null after the last. */
    @Nullable
    BackupChunk next();

    @Override
    void close();

    /** Passes on every chunk, and closes the backup. */
    default void sendTo(Consumer<BackupChunk> receiver) {
        try {
            for (BackupChunk chunk = next(); chunk != null; chunk = next()) {
                receiver.accept(chunk);
            }
        } finally {
            close();
        }
    }

    /** Copies a backup, or a database that is not open, to a new directory. One with a damaged file is refused. */
    static Verification restore(Path backup, Path target) {
        Verification.requireDatabase(backup);
        try (DirectoryLock unused = DirectoryLock.acquireIfEverOpened(backup);
                BackupWriter writer = new BackupWriter(target)) {
            Path source = backup.toRealPath();
            Verification.ofLocked(source).requireRestorable();
            new FileBackup(source, () -> {}).sendTo(writer::accept);
            return writer.finish();
        } catch (IOException e) {
            throw DurableFiles.unreadable(backup, e);
        }
    }
}
