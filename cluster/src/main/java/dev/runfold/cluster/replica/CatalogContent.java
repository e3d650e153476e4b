package dev.runfold.cluster.replica;

import dev.runfold.cluster.generated.LogCommand;
import dev.runfold.cluster.generated.ReplicaNote;
import dev.runfold.cluster.generated.Verdict;
import dev.runfold.cluster.net.Cluster;
import dev.runfold.cluster.state.States;
import dev.runfold.engine.storage.file.CheckpointedFile;
import dev.runfold.engine.storage.file.DurableFiles;
import dev.runfold.engine.storage.file.FileKind;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Objects;

/** The cluster's state, changed by compare-and-set on its version. The file's payload is a {@link ReplicaNote}. */
final class CatalogContent implements Content {

    private static final String FILE = "catalog";

    private final CheckpointedFile file;
    private final Cluster cluster;
    private volatile ReplicaNote note;

    CatalogContent(Path directory, Cluster cluster) throws IOException {
        this.cluster = cluster;
        file = new CheckpointedFile(directory.resolve(FILE), FileKind.CLUSTER);
        note = ReplicaNote.parseFrom(file.open());
        cluster.offer(note.getState());
    }

    static void create(Path directory) throws IOException {
        DurableFiles.write(directory.resolve(FILE), FileKind.CLUSTER, new byte[0]);
    }

    @Override
    public ReplicaNote note() {
        return note;
    }

    @Override
    public ReplicaNote stored() {
        return note;
    }

    @Override
    public Verdict apply(LogCommand command, ReplicaNote.Builder next) {
        if (command.getStateVersion() == next.getState().getVersion()) {
            next.setState(Objects.requireNonNull(States.completed(command.getNextState(), next.getState())));
        }
        skip(next.build());
        return note.getState()
                        .getRecentChangesList()
                        .contains(command.getNextState().getRecentChanges(0))
                ? Verdict.APPLIED
                : Verdict.STALE;
    }

    @Override
    public synchronized void skip(ReplicaNote next) {
        try {
            file.commit(file.stage(
                    next.getState().getCatalog(),
                    checkpoint -> ReplicaNote.newBuilder()
                            .setState(States.onlyCheckpoint(checkpoint))
                            .build()
                            .toByteString(),
                    next.toBuilder()
                            .setState(States.withoutCheckpoint(next.getState()))
                            .build()
                            .toByteString()));
        } catch (IOException e) {
            throw DurableFiles.unwritable(file.path(), e);
        }
        note = next;
        cluster.offer(next.getState());
    }

    @Override
    public void flush() {}

    @Override
    public synchronized void linkInto(Path directory) throws IOException {
        file.linkInto(directory);
    }

    @Override
    public void close() {}
}
