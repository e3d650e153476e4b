package dev.runfold.engine.backend;

import com.google.common.collect.SetMultimap;
import com.google.common.io.MoreFiles;
import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.catalog.Group;
import dev.runfold.engine.exec.QueryContext;
import dev.runfold.engine.exec.exchange.Fragment;
import dev.runfold.engine.exec.exchange.FragmentRunner;
import dev.runfold.engine.exec.exchange.Partial;
import dev.runfold.engine.exec.exchange.PartialSource;
import dev.runfold.engine.generated.BackupChunk;
import dev.runfold.engine.storage.file.DurableFiles;
import dev.runfold.engine.storage.shard.StorageMemory;
import dev.runfold.engine.storage.shard.TableSnapshot;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Reads the points of a backup, or of a database that is not open, and leaves it as it is. Opening a shard may replay its
 * log or tidy its files, so each is opened in a temporary directory, which links to its parts and has copies of the rest.
 */
public final class BackupReader implements PartialSource, AutoCloseable {
    private final DataDirectory directory;
    private final Catalog catalog;
    private final SetMultimap<Long, Long> committed;
    private final StorageMemory memory;
    private @Nullable Open open;

    private record Open(Path original, Path scratch, LocalShard shard) {}

    private BackupReader(Path root, StorageMemory memory) throws IOException {
        this.memory = memory;
        directory = new DataDirectory(root);
        catalog = directory.readCatalog().withPending(Map.of());
        committed = directory.commits().list();
    }

    /** Passes on the catalog, and the points that are live at {@code now}. A backup with a damaged file is refused first. */
    public static void send(
            Path backup,
            StorageMemory memory,
            long now,
            Supplier<QueryContext> queries,
            Consumer<BackupChunk> receiver) {
        Verification.requireDatabase(backup);
        try (DirectoryLock unused = DirectoryLock.acquireIfEverOpened(backup)) {
            Path source = backup.toRealPath();
            Verification.ofLocked(source).requireRestorable();
            try (BackupReader reader = new BackupReader(source, memory)) {
                new PointBackup(reader.catalog, reader, now, queries).sendTo(receiver);
            }
        } catch (IOException e) {
            throw DurableFiles.unreadable(backup, e);
        }
    }

    /** The queries of any other shard must have ended. */
    @Override
    public Partial open(Fragment fragment, QueryContext context) {
        LocalShard shard =
                shard(catalog.groupOf(fragment.measure()), fragment.identity().getShard());
        TableSnapshot snapshot = shard.open().shard().snapshot(fragment.measure());
        context.onClose(snapshot::close);
        return FragmentRunner.run(fragment, snapshot, false, context);
    }

    @Override
    public void close() {
        Open last = open;
        open = null;
        if (last != null) {
            try {
                last.shard().close();
            } finally {
                DurableFiles.discard(last.scratch());
            }
        }
    }

    private LocalShard shard(Group group, int number) {
        Path original = directory.shard(group.id(), number);
        if (open != null && open.original().equals(original)) {
            return open.shard();
        }
        close();
        try {
            Path scratch = Files.createTempDirectory("runfold-restore-");
            LocalShard shard = new LocalShard(scratch, group, () -> catalog, memory, committed::containsValue);
            open = new Open(original, scratch, shard);
            for (Path file : MoreFiles.listFiles(original)) {
                linkOrCopy(file, scratch.resolve(String.valueOf(file.getFileName())));
            }
            return shard;
        } catch (IOException e) {
            throw DurableFiles.unwritable(Path.of(System.getProperty("java.io.tmpdir")), e);
        }
    }

    /** Links to a part file, which is never written, and copies any other, so that the copy is writable. */
    private static void linkOrCopy(Path file, Path target) throws IOException {
        try {
            if (String.valueOf(file.getFileName()).startsWith("part-")) {
                Files.createSymbolicLink(target, file);
                return;
            }
        } catch (FileSystemException | UnsupportedOperationException expected) {
            // Not every file system has links.
        }
        MoreFiles.asByteSource(file).copyTo(MoreFiles.asByteSink(target));
    }
}
