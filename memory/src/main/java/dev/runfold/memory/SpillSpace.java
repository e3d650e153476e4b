package dev.runfold.memory;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;
import java.util.UUID;

/**
 * The disk space that all queries of a process may spill to. A file is unlinked as soon as it is open, so the operating
 * system frees it however the process ends. Thread-safe.
 */
public final class SpillSpace {
    /** As a limit: half of the space that is free when spilling begins. */
    public static final long HALF_OF_FREE_SPACE = -1;

    private static final String PREFIX = "runfold-spill-";

    private final Path directory;
    private final long configuredLimit;
    private long limit;
    private long used;

    /** Deletes the empty files of a process that was killed between creating and unlinking one. */
    public SpillSpace(Path directory, long limit) {
        this.directory = directory;
        configuredLimit = limit;
        try (DirectoryStream<Path> left = Files.newDirectoryStream(directory)) {
            for (Path file : left) {
                if (file.getFileName().toString().startsWith(PREFIX) && Files.size(file) == 0) {
                    Files.deleteIfExists(file);
                }
            }
        } catch (IOException | DirectoryIteratorException ignored) {
            // The directory may not exist yet. One that is unusable fails the first query that spills.
        }
    }

    /** The bytes in all open spill files. */
    public synchronized long used() {
        return used;
    }

    synchronized boolean isHalfFull() {
        return used > 0 && used >= limit / 2;
    }

    Path directory() {
        return directory;
    }

    FileChannel createFile() throws IOException {
        Path file = directory.resolve(PREFIX + UUID.randomUUID());
        FileAttribute<?>[] ownerOnly =
                directory.getFileSystem().supportedFileAttributeViews().contains("posix")
                        ? new FileAttribute<?>[] {
                            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------"))
                        }
                        : new FileAttribute<?>[0];
        // On Unix, DELETE_ON_CLOSE unlinks the file at once.
        return FileChannel.open(
                file,
                Set.of(
                        StandardOpenOption.CREATE_NEW,
                        StandardOpenOption.READ,
                        StandardOpenOption.WRITE,
                        StandardOpenOption.DELETE_ON_CLOSE),
                ownerOnly);
    }

    synchronized void reserve(String consumer, long bytes) throws IOException {
        if (used == 0) {
            limit = configuredLimit == HALF_OF_FREE_SPACE
                    ? Files.getFileStore(directory).getUsableSpace() / 2
                    : configuredLimit;
        }
        if (bytes > limit - used) {
            throw new SpillException(
                    consumer
                            + " does not fit in memory, and the spill files of all queries have reached their limit of "
                            + Budget.describe(limit)
                            + (configuredLimit == HALF_OF_FREE_SPACE ? ", half of the free space in " + directory : "")
                            + "; ask for fewer groups or rows, or raise --spill-limit or --query-memory",
                    null);
        }
        used += bytes;
    }

    synchronized void release(long bytes) {
        used -= bytes;
    }
}
