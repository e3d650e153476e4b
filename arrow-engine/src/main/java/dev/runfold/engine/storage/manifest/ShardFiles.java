package dev.runfold.engine.storage.manifest;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import com.google.common.io.MoreFiles;
import com.google.protobuf.ByteString;
import dev.runfold.engine.catalog.OverlayMap;
import dev.runfold.engine.generated.Manifest;
import dev.runfold.engine.storage.file.DurableFiles;
import dev.runfold.engine.storage.file.FileKind;
import dev.runfold.engine.storage.file.Region;
import dev.runfold.engine.storage.file.RegionDirectory;
import dev.runfold.engine.storage.file.RegionFile;
import dev.runfold.engine.storage.file.RegionWriter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A shard's directory: its {@link Manifest}, and the files that the manifest lists, by measure id. Thread-safe. */
public final class ShardFiles {
    private final Path directory;
    private final ManifestFile manifest;
    private final RegionDirectory regions;
    /** What failed changes listed. A restart may find any of them in the manifest, until a later change succeeds. */
    private final List<Listed> inDoubt = new ArrayList<>();

    private volatile Map<Long, TableFiles> tables = Map.of();
    private volatile long flushedIndex;
    private volatile ByteString note;

    /** What some measures list: regions, and files that are read whole. */
    private record Listed(Set<Region> regions, Set<Path> paths) {
        Listed without(Listed other) {
            return new Listed(
                    Sets.difference(regions, other.regions).immutableCopy(),
                    Sets.difference(paths, other.paths).immutableCopy());
        }

        void discard() {
            regions.forEach(Region::retire);
            paths.forEach(DurableFiles::discard);
        }

        Set<Path> files() {
            return Stream.concat(
                            paths.stream(),
                            regions.stream().map(Region::file).distinct().map(RegionFile::path))
                    .collect(Collectors.toSet());
        }
    }

    /** Reads the manifest, and deletes what a crash left half-made. */
    public ShardFiles(Path directory) throws IOException {
        this.directory = directory;
        manifest = new ManifestFile(directory);
        Manifest listed = manifest.read();
        flushedIndex = listed.getFlushedIndex();
        note = listed.getNote();
        regions = new RegionDirectory(directory, listed.getNextFile());
        tables = listed.getMeasuresList().stream()
                .collect(Collectors.toMap(files -> files.getMeasureId(), files -> TableFiles.of(files, regions)));
        manifest.recover();
        Set<Path> live = listedBy(tables, tables.keySet()).files();
        for (Path file : MoreFiles.listFiles(directory)) {
            String name = String.valueOf(file.getFileName());
            if (Stream.of(RegionDirectory.PREFIX, TableFiles.SERIES_PREFIX, HeldWrites.PREFIX)
                            .anyMatch(name::startsWith)
                    && !live.contains(file)) {
                DurableFiles.discard(file);
            }
        }
    }

    /** Makes an empty shard. One is never made on opening, where a missing shard would pass for an empty one. */
    public static void create(Path directory) throws IOException {
        DurableFiles.createDirectories(directory);
        Path file = new ManifestFile(directory).path();
        byte[] empty = Manifest.newBuilder().setNextFile(1).build().toByteArray();
        DurableFiles.replace(file, FileKind.MANIFEST, empty);
    }

    public Path directory() {
        return directory;
    }

    public long flushedIndex() {
        return flushedIndex;
    }

    public ByteString note() {
        return note;
    }

    /** Hard-links the live files into another directory, under a manifest that lists just those. */
    public synchronized void linkInto(Path target) throws IOException {
        DurableFiles.write(
                new ManifestFile(target).path(),
                FileKind.MANIFEST,
                ManifestFile.whole(head(flushedIndex, note), tables));
        for (Path file : listedBy(tables, tables.keySet()).files()) {
            Files.createLink(target.resolve(directory.relativize(file)), file);
        }
    }

    public ShardUpdate newUpdate() {
        return new ShardUpdate(this, new RegionWriter(regions));
    }

    public Map<Long, TableFiles> tables() {
        return tables;
    }

    public TableFiles of(long measureId) {
        return tables.getOrDefault(measureId, TableFiles.NONE);
    }

    /** Publishes a change that takes in no log entry. */
    public synchronized void publish(Map<Long, UnaryOperator<TableFiles>> edits, Consumer<Runnable> install)
            throws IOException {
        publish(edits, flushedIndex, note, install);
    }

    /**
     * Changes the manifest, and then deletes the files that it dropped. If it fails, nothing changes for readers.
     *
     * @param edits what becomes of each measure's files; the files that they add are synced, and ours from here on
     * @param index the log entry that the parts then reach
     * @param install runs the step that shows the change to readers, under the lock that they pin parts with
     */
    public synchronized void publish(
            Map<Long, UnaryOperator<TableFiles>> edits, long index, ByteString noted, Consumer<Runnable> install)
            throws IOException {
        Map<Long, TableFiles> after = edited(edits);
        Listed was = listedBy(tables, edits.keySet());
        Listed now = listedBy(after, edits.keySet());
        Path staged;
        try {
            DurableFiles.syncDirectory(directory);
            staged = manifest.stage(head(index, noted), after, edits.keySet());
        } catch (IOException e) {
            now.without(was).discard();
            throw e;
        }
        try {
            manifest.commit(staged);
        } catch (IOException e) {
            inDoubt.add(now.without(was));
            throw e;
        }
        install.accept(() -> {
            tables = after;
            flushedIndex = index;
            note = noted;
        });
        was.without(now).discard();
        inDoubt.forEach(
                failed -> failed.without(listedBy(after, after.keySet())).discard());
        inDoubt.clear();
    }

    /** Has regions of these measures change places with their synced copies, and deletes the files that this empties. */
    public synchronized void move(Map<Region, Region> copies, Set<Long> measureIds, Consumer<Runnable> install)
            throws IOException {
        // Readers may use either place, so only the old bytes have to wait for the manifest.
        copies.forEach(Region::swapWith);
        inDoubt.add(new Listed(Set.copyOf(copies.values()), Set.of()));
        manifest.changed(measureIds);
        publish(Maps.asMap(measureIds, id -> UnaryOperator.identity()), install);
    }

    /** Writes the manifest again after a failed change, and deletes what only that change may have listed. */
    public synchronized void settle(Consumer<Runnable> install) throws IOException {
        if (!inDoubt.isEmpty()) {
            publish(Map.of(), install);
        }
    }

    /** Replaces the checkpoint by a whole manifest, since it may list the first and last times of deleted points. */
    public synchronized void dropCheckpoint(Consumer<Runnable> install) throws IOException {
        if (manifest.hasCheckpoint()) {
            manifest.changed(tables.keySet());
            publish(Map.of(), install);
        }
    }

    /** Ends a load, in memory alone. The next manifest has the change; until then, a restart has to make it again. */
    public synchronized void amend(long measureId, UnaryOperator<TableFiles> edit, Consumer<Runnable> install) {
        Map<Long, TableFiles> before = tables;
        Map<Long, TableFiles> after = edited(Map.of(measureId, edit));
        manifest.changed(Set.of(measureId));
        install.accept(() -> tables = after);
        listedBy(before, Set.of(measureId))
                .without(listedBy(after, Set.of(measureId)))
                .discard();
    }

    public void close() {
        tables.values().stream().flatMap(TableFiles::regions).forEach(Region::release);
    }

    private Map<Long, TableFiles> edited(Map<Long, UnaryOperator<TableFiles>> edits) {
        Map<Long, TableFiles> next = new HashMap<>();
        edits.forEach((id, edit) -> next.put(id, edit.apply(of(id))));
        next.values().removeIf(TableFiles.NONE::equals);
        return OverlayMap.folded(OverlayMap.withAll(tables, edits.keySet(), next::get));
    }

    private Listed listedBy(Map<Long, TableFiles> all, Set<Long> measureIds) {
        Listed listed = new Listed(new HashSet<>(), new HashSet<>());
        for (long id : measureIds) {
            TableFiles table = all.getOrDefault(id, TableFiles.NONE);
            table.regions().forEach(listed.regions()::add);
            table.unmappedPaths(directory, id).forEach(listed.paths()::add);
        }
        return listed;
    }

    private Manifest head(long index, ByteString noted) {
        return Manifest.newBuilder()
                .setFlushedIndex(index)
                .setNote(noted)
                .setNextFile(regions.nextNumber())
                .build();
    }

    public static Manifest readManifest(Path directory) {
        return new ManifestFile(directory).read();
    }
}
