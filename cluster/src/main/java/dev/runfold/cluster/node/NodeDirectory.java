package dev.runfold.cluster.node;

import dev.runfold.cluster.generated.ClusterState;
import dev.runfold.cluster.generated.NodeEntry;
import dev.runfold.cluster.state.States;
import dev.runfold.engine.storage.file.CheckpointedFile;
import dev.runfold.engine.storage.file.DurableFiles;
import dev.runfold.engine.storage.file.FileKind;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A node's own two files: its identity, a {@link NodeEntry}, and the newest {@link ClusterState} it knows. */
final class NodeDirectory {

    private static final String IDENTITY = "node";
    private static final String STATE = "cluster";

    private final Path root;
    private final CheckpointedFile stateFile;

    NodeDirectory(Path root) {
        this.root = root;
        stateFile = new CheckpointedFile(root.resolve(STATE), FileKind.CLUSTER);
    }

    /** The node that the directory belongs to. An empty one makes a new node, whatever its name and address. */
    NodeEntry identity(NodeOptions options) throws IOException {
        Path file = root.resolve(IDENTITY);
        if (!Files.exists(file)) {
            if (Stream.of(STATE, "copies", "logs", "catalog").map(root::resolve).anyMatch(Files::exists)) {
                throw NodeOptions.refusal(
                        root + " holds data, but not a whole node's; a new node needs an empty directory");
            }
            save(
                    file,
                    FileKind.NODE,
                    options.entry(UUID.randomUUID().toString()).toByteArray());
        }
        NodeEntry stored = NodeEntry.parseFrom(DurableFiles.read(file, FileKind.NODE));
        NodeEntry asked = options.entry(stored.getId());
        if (!Files.exists(root.resolve(STATE))) {
            save(file, FileKind.NODE, asked.toByteArray());
        } else if (!stored.getAddress().equals(asked.getAddress())
                || !stored.getName().equals(asked.getName())) {
            throw NodeOptions.refusal(root + " belongs to node " + stored.getName() + " at " + stored.getAddress()
                    + ", and a node keeps its name and address; to move one, add a new node and drain the old");
        } else if (DurableFiles.isOutdated(file, FileKind.NODE)) {
            // Raft's logs have no format version, so raising this file's makes an older release refuse the whole node.
            save(file, FileKind.NODE, stored.toByteArray());
        }
        return asked;
    }

    /** Null until the node has joined a cluster. */
    @Nullable
    ClusterState state() throws IOException {
        return Files.exists(stateFile.path()) || Files.exists(root.resolve("copies"))
                ? ClusterState.parseFrom(stateFile.open())
                : null;
    }

    synchronized void save(ClusterState state) {
        try {
            stateFile.commit(stateFile.stage(
                    state.getCatalog(),
                    checkpoint -> States.onlyCheckpoint(checkpoint).toByteString(),
                    States.withoutCheckpoint(state).toByteString()));
        } catch (IOException e) {
            throw DurableFiles.unwritable(stateFile.path(), e);
        }
    }

    private static void save(Path file, FileKind kind, byte[] contents) {
        try {
            DurableFiles.replace(file, kind, contents);
        } catch (IOException e) {
            throw DurableFiles.unwritable(file, e);
        }
    }
}
