package dev.runfold.engine.storage.shard;

import com.google.common.collect.Iterables;
import dev.runfold.engine.generated.Manifest;
import dev.runfold.engine.generated.MeasureFiles;
import dev.runfold.engine.generated.SeriesFileEntry;
import dev.runfold.engine.storage.file.DurableFiles;
import dev.runfold.engine.storage.file.FileKind;
import dev.runfold.engine.storage.file.Region;
import dev.runfold.engine.storage.file.RegionDirectory;
import dev.runfold.engine.storage.file.RegionFile;
import dev.runfold.engine.storage.log.LogReader;
import dev.runfold.engine.storage.manifest.HeldWrites;
import dev.runfold.engine.storage.manifest.ShardFiles;
import dev.runfold.engine.storage.manifest.TableFiles;
import dev.runfold.error.RunfoldException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.LongPredicate;

/** Checks every byte that a closed shard relies on, and changes nothing. */
public final class ShardCheck {
    private static final int NAMED_MEASURES = 10;

    private final List<String> problems = new ArrayList<>();
    private final List<String> notes = new ArrayList<>();
    /** For each file, its regions and the measure of each. */
    private final Map<RegionFile, Map<Region, String>> regionsByFile = new LinkedHashMap<>();

    private int files = 1;

    /** {@code measures} names the live measures by id; the files of others are about to be deleted, as are those of loads that have not {@code committed}. */
    public ShardCheck(Path directory, Map<Long, String> measures, LongPredicate committed) {
        try {
            Manifest manifest = ShardFiles.readManifest(directory);
            RegionDirectory regions = new RegionDirectory(directory, manifest.getNextFile());
            for (MeasureFiles listed : manifest.getMeasuresList()) {
                String measure = measures.get(listed.getMeasureId());
                if (measure != null) {
                    checkTable(directory, measure, TableFiles.of(listed, regions), committed);
                    if (listed.getHeld()) {
                        check(measure, () -> HeldWrites.read(directory, listed.getMeasureId()));
                    }
                }
            }
            checkRegions();
            checkLog(new LogReader(directory, manifest.getFlushedIndex(), (index, bytes) -> {}));
        } catch (IOException e) {
            problems.add(DurableFiles.unreadable(directory, e).getMessage());
        } catch (RunfoldException e) {
            problems.add(e.getMessage());
        }
    }

    public int files() {
        return files;
    }

    /** One line for each file that is damaged, missing or unreadable. */
    public List<String> problems() {
        return problems;
    }

    /** What the next start will put right. */
    public List<String> notes() {
        return notes;
    }

    private void checkTable(Path directory, String measure, TableFiles table, LongPredicate committed) {
        for (SeriesFileEntry entry : table.series().oldFiles()) {
            check(measure, () -> DurableFiles.read(TableFiles.seriesPath(directory, entry.getFile()), FileKind.SERIES));
        }
        TableFiles kept = table;
        for (long load : table.staged().keySet()) {
            kept = committed.test(load) ? kept : kept.restage(load, List.of());
        }
        kept.regions()
                .forEach(region -> regionsByFile
                        .computeIfAbsent(region.file(), file -> new LinkedHashMap<>())
                        .put(region, measure));
    }

    private void checkRegions() {
        for (Map<Region, String> regions : regionsByFile.values()) {
            files++;
            String problem = null;
            Set<String> failed = new TreeSet<>();
            // All regions stay pinned to the end, so that the file is mapped only once.
            regions.keySet().forEach(Region::pin);
            for (Map.Entry<Region, String> region : regions.entrySet()) {
                try {
                    region.getKey().readChecked();
                } catch (RunfoldException e) {
                    problem = problem == null ? e.getMessage() : problem;
                    failed.add(region.getValue());
                }
            }
            regions.keySet().forEach(Region::unpin);
            if (problem != null) {
                String more =
                        failed.size() > NAMED_MEASURES ? " and " + (failed.size() - NAMED_MEASURES) + " more" : "";
                problems.add(problem + (failed.size() == 1 ? " (measure " : " (measures ")
                        + String.join(", ", Iterables.limit(failed, NAMED_MEASURES)) + more + ")");
            }
        }
    }

    private void checkLog(LogReader log) {
        files += log.files().size();
        LogReader.Tail tail = log.tail();
        if (tail != null && tail.tornBytes() > 0) {
            notes.add(tail.file() + " ends in " + tail.tornBytes()
                    + " bytes of a write that a crash cut short; the next start drops them");
        }
    }

    private void check(String measure, Runnable reading) {
        files++;
        try {
            reading.run();
        } catch (RunfoldException e) {
            problems.add(e.getMessage() + " (measure " + measure + ")");
        }
    }
}
