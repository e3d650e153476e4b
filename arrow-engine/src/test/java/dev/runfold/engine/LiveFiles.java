package dev.runfold.engine;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Lists the directory of an open database, whose background merges delete files at any moment. */
public final class LiveFiles {
    private LiveFiles() {}

    /** The directory and all that is in it, sorted. It starts again if a file vanishes. */
    public static List<Path> under(Path directory) throws IOException {
        while (true) {
            try (Stream<Path> all = Files.walk(directory)) {
                return all.sorted().toList();
            } catch (UncheckedIOException e) {
                if (!(e.getCause() instanceof NoSuchFileException)) {
                    throw e;
                }
            }
        }
    }
}
