package dev.runfold.engine.backend;

import com.google.common.base.Joiner;
import com.google.protobuf.ByteString;
import dev.runfold.engine.generated.BackupChunk;
import dev.runfold.engine.storage.file.DurableFiles;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A database's files at one moment. */
final class FileBackup implements Backup {
    private static final int CHUNK_BYTES = 1 << 20;

    private final Path root;
    private final Runnable release;
    private final Queue<Path> files = new ArrayDeque<>();
    private long offset;
    private boolean closed;

    /** Nothing may change the files under {@code root} until {@code release} is run. */
    FileBackup(Path root, Runnable release) throws IOException {
        this.root = root;
        this.release = release;
        try (Stream<Path> all = Files.walk(root)) {
            all.filter(file -> DataDirectory.isStoredFile(name(file))).sorted().forEach(files::add);
        }
    }

    @Override
    public synchronized @Nullable BackupChunk next() {
        if (closed) {
            throw new RunfoldException(ErrorCode.CANCELLED, "the backup was cancelled");
        }
        Path file = files.peek();
        if (file == null) {
            return null;
        }
        try (SeekableByteChannel channel = Files.newByteChannel(file);
                InputStream in = Channels.newInputStream(channel.position(offset))) {
            ByteString data = ByteString.copyFrom(in.readNBytes(CHUNK_BYTES));
            offset += data.size();
            if (data.size() < CHUNK_BYTES) {
                files.remove();
                offset = 0;
            }
            return BackupChunk.newBuilder()
                    .setFile(name(file))
                    .setData(data)
                    .setLast(files.isEmpty())
                    .build();
        } catch (IOException e) {
            throw DurableFiles.unreadable(file, e);
        }
    }

    @Override
    public synchronized void close() {
        if (!closed) {
            closed = true;
            release.run();
        }
    }

    private String name(Path file) {
        return Joiner.on('/').join(root.relativize(file));
    }
}
