package dev.runfold.engine.backend;

import com.google.common.collect.SetMultimap;
import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.catalog.Group;
import dev.runfold.engine.storage.file.DurableFiles;
import dev.runfold.engine.storage.shard.ShardCheck;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * What a check of every stored byte found.
 *
 * @param problems one line for each file that is damaged, missing or unreadable
 * @param notes what the next start will put right
 */
public record Verification(int files, List<String> problems, List<String> notes) {

    /** Checks a database that is not open, or a backup. It changes nothing. */
    public static Verification of(Path root) {
        requireDatabase(root);
        try (DirectoryLock unused = DirectoryLock.acquireIfEverOpened(root)) {
            return ofLocked(root);
        } catch (IOException e) {
            throw DurableFiles.unreadable(root, e);
        }
    }

    /** Refuses a path where opening would start a new database. */
    public static void requireDatabase(Path root) {
        new DataDirectory(root).requireDatabase();
    }

    void requireRestorable() {
        if (!problems.isEmpty()) {
            throw new RunfoldException(
                    ErrorCode.DATA_CORRUPTED, String.join("\n", problems) + "\nnothing was restored");
        }
    }

    static Verification ofLocked(Path root) {
        DataDirectory directory = new DataDirectory(root);
        Catalog catalog;
        SetMultimap<Long, Long> committed;
        try {
            catalog = directory.readCatalog();
            committed = directory.commits().list();
        } catch (IOException e) {
            throw DurableFiles.unreadable(root, e);
        } catch (RunfoldException e) {
            return new Verification(1, List.of(String.valueOf(e.getMessage())), List.of());
        }
        Map<Long, String> measures = new HashMap<>();
        catalog.measures().forEach((name, measure) -> measures.put(measure.id(), name.toString()));
        int files = 1;
        List<String> problems = new ArrayList<>();
        List<String> notes = new ArrayList<>();
        for (Group group : catalog.groups().values()) {
            for (int shard = 0; shard < group.shards(); shard++) {
                ShardCheck check =
                        new ShardCheck(directory.shard(group.id(), shard), measures, committed::containsValue);
                files += check.files();
                problems.addAll(check.problems());
                notes.addAll(check.notes());
            }
        }
        return new Verification(files, problems.stream().sorted().toList(), notes);
    }
}
