package dev.runfold.cluster.replica;

import com.google.common.io.MoreFiles;
import com.google.common.primitives.Longs;
import com.google.protobuf.UnsafeByteOperations;
import dev.runfold.cluster.generated.FileChunk;
import dev.runfold.cluster.net.Inbound;
import dev.runfold.engine.storage.file.DurableFiles;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/**
 * The directory of one copy. Its files are in the subdirectory with the greatest number, and one gets its number only
 * when it is whole, so a crash leaves the old files or the new. No number comes twice, as queries open files by name.
 */
record CopyFiles(Path root) {

    private static final int CHUNK_BYTES = 256 << 10;
    private static final Pattern FILE_NAME = Pattern.compile("[a-z0-9-]+");

    /** The subdirectory with the copy's files, if there is one. Deletes everything else in the root. */
    Optional<Path> current() throws IOException {
        DurableFiles.createDirectories(root);
        Optional<Path> newest = MoreFiles.listFiles(root).stream()
                .filter(path -> number(path) > 0)
                .max(Comparator.comparingLong(CopyFiles::number));
        MoreFiles.listFiles(root).stream()
                .filter(path -> !Optional.of(path).equals(newest))
                .forEach(DurableFiles::discard);
        return newest;
    }

    Path scratch() throws IOException {
        return Files.createTempDirectory(root, "partial-");
    }

    /** Makes a scratch directory, whose files are synced, the current one. */
    Path publish(Path scratch) throws IOException {
        long last = MoreFiles.listFiles(root).stream()
                .mapToLong(CopyFiles::number)
                .max()
                .orElse(0);
        Path published = root.resolve(Long.toString(Math.max(last + 1, System.currentTimeMillis())));
        DurableFiles.syncDirectory(scratch);
        DurableFiles.commit(scratch, published);
        return published;
    }

    static void send(Path directory, Consumer<FileChunk> stream) throws IOException {
        for (Path file : MoreFiles.listFiles(directory)) {
            try (InputStream in = Files.newInputStream(file)) {
                for (byte[] data = in.readNBytes(CHUNK_BYTES); data.length > 0; data = in.readNBytes(CHUNK_BYTES)) {
                    stream.accept(FileChunk.newBuilder()
                            .setName(String.valueOf(file.getFileName()))
                            .setData(UnsafeByteOperations.unsafeWrap(data))
                            .build());
                }
            }
        }
    }

    static void receive(Inbound<FileChunk> stream, Runnable check, Path directory) throws IOException {
        for (FileChunk chunk = stream.next(check); chunk != null; ) {
            String name = chunk.getName();
            if (!FILE_NAME.matcher(name).matches()) {
                throw new IOException("a node sent a file with a name that no shard has");
            }
            try (FileChannel file = DurableFiles.create(directory.resolve(name))) {
                for (; chunk != null && chunk.getName().equals(name); chunk = stream.next(check)) {
                    check.run();
                    DurableFiles.writeFully(file, chunk.getData().asReadOnlyByteBuffer());
                }
                file.force(true);
            }
        }
    }

    /** Renames first, so that a crash cannot leave a copy with some of its files. */
    static void delete(Path directory) throws IOException {
        if (Files.exists(directory)) {
            Path doomed = directory.resolveSibling("deleted-" + UUID.randomUUID());
            DurableFiles.commit(directory, doomed);
            DurableFiles.discard(doomed);
        }
    }

    static long number(Path path) {
        return Objects.requireNonNullElse(Longs.tryParse(String.valueOf(path.getFileName())), -1L);
    }
}
