package dev.runfold.engine.storage.file;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import com.google.protobuf.ByteString;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.Objects;
import java.util.zip.CRC32C;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Files that are written and read whole: the kind's header, a payload, and the CRC-32C of both. */
public final class DurableFiles {
    private static final Logger LOG = LoggerFactory.getLogger(DurableFiles.class);
    /** The JDK copies each write to a direct buffer that the thread then keeps, so writes stay small. */
    private static final int WRITE_BYTES = 1 << 18;

    private static final String NO_SPACE = "No space left on device";

    /** With less free space than this the disk counts as full. A failed flush may have freed so much again. */
    private static final long NEARLY_FULL_BYTES = 64L << 20;

    private DurableFiles() {}

    /** Writes and syncs a file. Its name is durable only once the directory is synced. */
    public static void write(Path file, FileKind kind, byte[] payload) throws IOException {
        try (FileChannel channel = create(file)) {
            writeFully(channel, contents(kind, payload));
            channel.force(true);
        }
    }

    public static ByteBuffer contents(FileKind kind, byte[] payload) {
        ByteBuffer contents = ByteBuffer.allocate(FileKind.HEADER_BYTES + payload.length + Integer.BYTES)
                .order(ByteOrder.LITTLE_ENDIAN)
                .put(kind.header())
                .put(payload);
        return contents.putInt(checksum(contents, 0, contents.position())).flip();
    }

    /** Replaces a file, atomically and durably. */
    public static void replace(Path file, FileKind kind, byte[] payload) throws IOException {
        commit(stage(file, kind, payload), file);
    }

    /** The first half of replacing a file. If it fails, the file is as it was. */
    public static Path stage(Path file, FileKind kind, byte[] payload) throws IOException {
        Path staged = file.resolveSibling(file.getFileName() + ".new");
        try {
            write(staged, kind, payload);
        } catch (IOException e) {
            discard(staged);
            throw e;
        }
        return staged;
    }

    /** The second half of replacing a file. If it fails, either version may be there after a restart. */
    public static void commit(Path staged, Path file) throws IOException {
        Files.move(staged, file, StandardCopyOption.ATOMIC_MOVE);
        syncDirectory(Objects.requireNonNull(file.getParent()));
    }

    /** The checked payload, little-endian. */
    public static ByteBuffer read(Path file, FileKind kind) {
        ByteBuffer contents;
        try {
            contents = ByteBuffer.wrap(Files.readAllBytes(file)).order(ByteOrder.LITTLE_ENDIAN);
        } catch (IOException e) {
            throw unreadable(file, e);
        }
        kind.check(file, contents);
        int end = contents.limit() - Integer.BYTES;
        if (end < FileKind.HEADER_BYTES || contents.getInt(end) != checksum(contents, 0, end)) {
            throw FileKind.damaged(file, "its checksum does not match");
        }
        return contents.slice(FileKind.HEADER_BYTES, end - FileKind.HEADER_BYTES)
                .order(ByteOrder.LITTLE_ENDIAN);
    }

    /** Whether a file that is known to be sound was written by an earlier release. */
    public static boolean isOutdated(Path file, FileKind kind) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            return !Arrays.equals(in.readNBytes(FileKind.HEADER_BYTES), kind.header());
        }
    }

    public static FileChannel create(Path file) throws IOException {
        return FileChannel.open(
                file, StandardOpenOption.CREATE, StandardOpenOption.TRUNCATE_EXISTING, StandardOpenOption.WRITE);
    }

    public static void writeFully(FileChannel channel, ByteBuffer bytes) throws IOException {
        while (bytes.hasRemaining()) {
            int written = channel.write(bytes.slice(bytes.position(), Math.min(bytes.remaining(), WRITE_BYTES)));
            bytes.position(bytes.position() + written);
        }
    }

    /** Joins no more of the pieces at a time than one write takes. */
    public static void writeFully(FileChannel channel, ByteString bytes) throws IOException {
        for (int at = 0; at < bytes.size(); at += WRITE_BYTES) {
            writeFully(
                    channel,
                    bytes.substring(at, Math.min(bytes.size(), at + WRITE_BYTES))
                            .asReadOnlyByteBuffer());
        }
    }

    public static int checksum(ByteBuffer buffer, int at, int length) {
        CRC32C crc = new CRC32C();
        crc.update(buffer.slice(at, length));
        return (int) crc.getValue();
    }

    /** Creates a directory and its missing parents so that they survive a crash. Whatever writes starts here. */
    public static void createDirectories(Path directory) throws IOException {
        if (directory.getFileSystem().getSeparator().equals("\\")) {
            throw new RunfoldException(
                    ErrorCode.FAILED_PRECONDITION,
                    "Windows is not supported: Java cannot sync a directory there, so a power failure could lose rows. Open "
                            + directory + " from WSL 2 or a Linux container, on a Linux file system");
        }
        Path parent = directory.toAbsolutePath().getParent();
        if (parent != null && !Files.isDirectory(directory)) {
            createDirectories(parent);
            Files.createDirectories(directory);
            syncDirectory(parent);
        }
    }

    public static void syncDirectory(Path directory) throws IOException {
        try (FileChannel channel = FileChannel.open(directory, StandardOpenOption.READ)) {
            channel.force(true);
        }
    }

    /** Deletes a file or tree that nothing refers to. A failure only wastes space until the next start. */
    public static void discard(Path path) {
        try {
            if (Files.isDirectory(path)) {
                MoreFiles.deleteRecursively(path, RecursiveDeleteOption.ALLOW_INSECURE);
            } else {
                Files.deleteIfExists(path);
            }
        } catch (IOException e) {
            LOG.warn("could not delete {}: {}", path, reason(e));
        }
    }

    public static RunfoldException unreadable(Path file, IOException cause) {
        return cause instanceof NoSuchFileException
                ? new RunfoldException(ErrorCode.DATA_CORRUPTED, file + " is missing", cause)
                : new RunfoldException(ErrorCode.UNAVAILABLE, "cannot read " + file + ": " + reason(cause), cause);
    }

    public static RunfoldException unwritable(Path path, IOException cause) {
        String reason = reason(cause);
        if (!reason.equals(NO_SPACE) && isNearlyFull(path, cause)) {
            reason = NO_SPACE + " (" + reason + ")";
        }
        return new RunfoldException(ErrorCode.UNAVAILABLE, "cannot write to " + path + ": " + reason, cause);
    }

    /** Whether {@link #unwritable} put a failure down to a full disk, in this process or another. */
    public static boolean isDiskFull(RunfoldException failure) {
        return failure.code() == ErrorCode.UNAVAILABLE
                && String.valueOf(failure.getMessage()).contains(": " + NO_SPACE);
    }

    /** Java tells a full disk only in the system's own language, so the free space has to show it. */
    private static boolean isNearlyFull(Path path, IOException cause) {
        Path directory = Files.isDirectory(path) ? path : path.getParent();
        boolean unspecific = cause.getClass() == IOException.class || cause.getClass() == FileSystemException.class;
        try {
            return unspecific
                    && directory != null
                    && Files.getFileStore(directory).getUsableSpace() < NEARLY_FULL_BYTES;
        } catch (IOException e) {
            return false;
        }
    }

    /** Some I/O exceptions say what happened only in their class's name. */
    private static String reason(IOException cause) {
        String reason = cause instanceof FileSystemException named ? named.getReason() : cause.getMessage();
        if (reason == null && cause instanceof FileAlreadyExistsException) {
            return "a file of that name is in the way";
        }
        return reason == null ? cause.getClass().getSimpleName().replace("Exception", "") : reason;
    }
}
