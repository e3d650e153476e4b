package dev.runfold.engine.backend;

import com.google.common.io.MoreFiles;
import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.catalog.CatalogCodec;
import dev.runfold.engine.generated.BackupChunk;
import dev.runfold.engine.storage.file.DurableFiles;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.LinkedHashSet;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Writes a {@link Backup}'s chunks to a new or empty directory. Until it is finished the directory holds a file named
 * {@code incomplete}, with which it does not open; closing it unfinished deletes what it wrote.
 */
public final class BackupWriter implements AutoCloseable {
    private final Path root;
    private final Path marker;
    private final boolean existed;
    private final Set<Path> written = new LinkedHashSet<>();
    private String name = "";
    private @Nullable FileChannel file;
    private @Nullable DatabaseBuilder builder;
    private boolean sawLast;
    private boolean finished;

    public BackupWriter(Path root) {
        this.root = root;
        marker = root.resolve(DataDirectory.INCOMPLETE);
        existed = Files.exists(root);
        try {
            // The top of a new file system counts as empty.
            if (existed
                    && (!Files.isDirectory(root)
                            || MoreFiles.listFiles(root).stream().anyMatch(path -> !path.endsWith("lost+found")))) {
                throw new RunfoldException(
                        ErrorCode.ALREADY_EXISTS, root + " is not empty; name a new or empty directory");
            }
            DurableFiles.createDirectories(root);
            Files.createFile(marker);
            DurableFiles.syncDirectory(root);
        } catch (IOException e) {
            throw DurableFiles.unwritable(root, e);
        }
    }

    public void accept(BackupChunk chunk) {
        try {
            if (builder != null) {
                if (chunk.hasPoints()) {
                    builder.add(chunk.getPoints());
                }
            } else if (written.isEmpty() && !chunk.getCatalog().isEmpty()) {
                Catalog catalog = CatalogCodec.decode(chunk.getCatalog().toByteArray());
                written.addAll(new DataDirectory(root).entries(catalog));
                builder = new DatabaseBuilder(root, catalog);
            } else if (DataDirectory.isStoredFile(chunk.getFile())) {
                FileChannel out = file != null && chunk.getFile().equals(name) ? file : start(chunk.getFile());
                DurableFiles.writeFully(out, chunk.getData().asReadOnlyByteBuffer());
            } else {
                throw new RunfoldException(
                        ErrorCode.INVALID_DATA,
                        "the backup holds a file that is no part of a database of this release");
            }
            sawLast = chunk.getLast();
        } catch (IOException e) {
            throw DurableFiles.unwritable(root, e);
        }
    }

    /** Makes the copy durable, and checks it. It stays even if files of the original were damaged. */
    public Verification finish() {
        if (!sawLast) {
            throw new RunfoldException(ErrorCode.UNAVAILABLE, "the backup ended before its last file");
        }
        try {
            endFile();
            if (builder != null) {
                builder.finish();
            }
            for (Path path : written) {
                if (Files.isDirectory(path)) {
                    DurableFiles.syncDirectory(path);
                }
            }
            DurableFiles.syncDirectory(root);
            Verification found = Verification.ofLocked(root);
            Files.delete(marker);
            finished = true;
            DurableFiles.syncDirectory(root);
            return found;
        } catch (IOException e) {
            throw DurableFiles.unwritable(root, e);
        }
    }

    @Override
    public void close() throws IOException {
        if (finished) {
            return;
        }
        if (file != null) {
            file.close();
        }
        if (builder != null) {
            builder.close();
        }
        written.forEach(DurableFiles::discard);
        if (written.stream().noneMatch(Files::exists)) {
            DurableFiles.syncDirectory(root);
            Files.delete(marker);
            if (!existed) {
                Files.delete(root);
            }
        }
    }

    private FileChannel start(String next) throws IOException {
        endFile();
        Path path = root.resolve(next);
        for (Path part = path; !part.equals(root); part = Objects.requireNonNull(part.getParent())) {
            written.add(part);
        }
        DurableFiles.createDirectories(Objects.requireNonNull(path.getParent()));
        name = next;
        file = FileChannel.open(path, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
        return file;
    }

    private void endFile() throws IOException {
        if (file != null) {
            file.force(true);
            file.close();
            file = null;
        }
    }
}
