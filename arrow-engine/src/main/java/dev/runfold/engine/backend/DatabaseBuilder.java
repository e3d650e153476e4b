package dev.runfold.engine.backend;

import com.google.protobuf.ByteString;
import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.catalog.EncodedCatalog;
import dev.runfold.engine.catalog.Group;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.generated.BackupPoints;
import dev.runfold.engine.storage.shard.Shard;
import dev.runfold.engine.storage.shard.ShardApplier;
import dev.runfold.engine.storage.shard.ShardCommand;
import dev.runfold.engine.storage.shard.StorageMemory;
import dev.runfold.engine.storage.write.Router;
import dev.runfold.engine.storage.write.WriteBatch;
import dev.runfold.engine.storage.write.WriteRequest;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Makes the files of a standalone database out of a {@link PointBackup}, so that every backup has one form on disk. It has
 * one shard open at a time, and needs no log: nobody is told that anything is stored until all is.
 */
final class DatabaseBuilder implements AutoCloseable {
    private static final long MEMTABLE_BYTES = 32 << 20;

    private final DataDirectory directory;
    private final Catalog catalog;
    private final StorageMemory memory = new StorageMemory(MEMTABLE_BYTES);
    private @Nullable Open open;
    private long entries;

    private record Open(Group group, int number, Shard shard, ShardApplier applier) {}

    DatabaseBuilder(Path root, Catalog catalog) throws IOException {
        directory = new DataDirectory(root);
        this.catalog = catalog;
        for (Group group : catalog.groups().values()) {
            directory.createShards(group);
        }
    }

    void add(BackupPoints chunk) throws IOException {
        Measure measure = catalog.measuresById().get(chunk.getMeasure());
        if (measure == null
                || chunk.getShard() < 0
                || chunk.getShard() >= catalog.groupOf(measure).shards()) {
            throw new RunfoldException(ErrorCode.INVALID_DATA, "the backup has points of no measure or shard in it");
        }
        Group group = catalog.groupOf(measure);
        if (chunk.getStartsOver()) {
            Shard outdated = open(group, chunk.getShard()).shard();
            outdated.flush(group.segmentNanos(), 0);
            outdated.drop(Set.of(measure.id()));
            // Reopens the shard, which otherwise takes no more writes for the dropped measure.
            endShard();
        }
        Open target = open(group, chunk.getShard());
        PointCodec.decode(chunk, measure, points -> {
            for (WriteBatch batch :
                    Router.split(WriteRequest.replacing(measure, points), 1).values()) {
                target.applier().apply(++entries, ByteString.EMPTY, List.of(new ShardCommand.Write(batch)));
            }
        });
        target.shard().flush(group.segmentNanos(), MEMTABLE_BYTES);
    }

    void finish() throws IOException {
        endShard();
        directory.save(EncodedCatalog.of(catalog));
    }

    @Override
    public void close() {
        if (open != null) {
            open.shard().close();
            open = null;
        }
    }

    private Open open(Group group, int number) throws IOException {
        if (open == null || open.group().id() != group.id() || open.number() != number) {
            endShard();
            Shard shard = new Shard(directory.shard(group.id(), number), memory);
            open = new Open(group, number, shard, new ShardApplier(shard, () -> catalog));
        }
        return open;
    }

    private void endShard() throws IOException {
        if (open != null) {
            open.shard().flush(open.group().segmentNanos(), 0);
        }
        close();
    }
}
