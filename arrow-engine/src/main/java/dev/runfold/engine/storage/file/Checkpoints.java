package dev.runfold.engine.storage.file;

import com.google.common.io.MoreFiles;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * The checkpoints of a file that is replaced often. The file holds the number of a checkpoint, {@code NAME-NUMBER},
 * and what has changed since that, so a small change to a long list writes little. Unlike a journal, neither file is
 * ever appended to, so damage cannot pass for a torn write. One thread at a time.
 */
public final class Checkpoints {
    /** The number in a file that holds everything itself. */
    public static final long NONE = 0;

    /** Rewriting this many entries costs less than the syncs of a checkpoint. */
    private static final int FEW_ENTRIES = 128;

    private final Path file;
    private final FileKind kind;
    private final Set<Long> stored = new HashSet<>();
    private long last;

    public Checkpoints(Path file, FileKind kind) {
        this.file = file;
        this.kind = kind;
    }

    /**
     * Whether a checkpoint costs less than going on. A change then writes about the square root of the entries.
     *
     * @param repeated how many entries have been written again unchanged since the last checkpoint
     */
    public static boolean isDue(long repeated, int entries) {
        return entries > FEW_ENTRIES && repeated > entries;
    }

    public Path path(long number) {
        return file.resolveSibling(file.getFileName() + "-" + number);
    }

    ByteBuffer read(long number) {
        return DurableFiles.read(path(number), kind);
    }

    /** Deletes the checkpoints that a crash left. Call it before any write, with the number in the file. */
    public void recover(long current) throws IOException {
        // A killed process may have renamed the file without syncing, so sync before deleting what it dropped.
        DurableFiles.syncDirectory(directory());
        Pattern name = Pattern.compile(Pattern.quote(file.getFileName() + "-") + "\\d{1,18}");
        MoreFiles.listFiles(directory()).stream()
                .filter(path -> name.matcher(String.valueOf(path.getFileName())).matches())
                .filter(path -> !path.equals(path(current)))
                .forEach(DurableFiles::discard);
        last = current;
        stored.add(current);
    }

    public boolean anyStored() {
        return stored.stream().anyMatch(number -> number != NONE);
    }

    /** Writes a durable checkpoint, and returns its number. */
    public long write(byte[] payload) throws IOException {
        long number = ++last;
        try {
            DurableFiles.write(path(number), kind, payload);
            DurableFiles.syncDirectory(directory());
        } catch (IOException e) {
            DurableFiles.discard(path(number));
            throw e;
        }
        stored.add(number);
        return number;
    }

    /** Deletes the other checkpoints, once the file durably has this number. */
    public void keepOnly(long current) {
        for (long number : Set.copyOf(stored)) {
            if (number != current && stored.remove(number) && number != NONE) {
                DurableFiles.discard(path(number));
            }
        }
    }

    /** The checkpoints that the file may name. */
    List<Path> stored() {
        return stored.stream().filter(number -> number != NONE).map(this::path).toList();
    }

    private Path directory() {
        return Objects.requireNonNull(file.toAbsolutePath().getParent());
    }
}
