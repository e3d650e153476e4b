package dev.runfold.engine.storage.shard;

import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.generated.StorageStats;
import dev.runfold.engine.storage.compact.MergePolicy;
import dev.runfold.engine.storage.file.RegionFile;
import dev.runfold.engine.storage.file.RegionWriter;
import dev.runfold.engine.storage.manifest.TableFiles;
import dev.runfold.engine.storage.part.Part;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Counts what a shard's manifest lists. It reads no part. */
final class ShardStats {
    private ShardStats() {}

    static void add(Map<Long, TableFiles> tables, Catalog catalog, StorageStats.Builder stats) {
        Map<RegionFile, Long> liveBytes = new HashMap<>();
        tables.forEach((id, table) -> {
            table.regions()
                    .forEach(region -> liveBytes.merge(region.file(), RegionWriter.padded(region.bytes()), Long::sum));
            stats.setParts(stats.getParts() + table.parts().size());
            Measure measure = catalog.measuresById().get(id);
            if (measure != null) {
                long segmentNanos = catalog.groupOf(measure).segmentNanos();
                stats.setDebtBytes(
                        stats.getDebtBytes() + MergePolicy.WRITING.dueBytes(table.parts(), segmentNanos, measure));
            }
        });
        liveBytes.forEach((file, live) -> stats.setFiles(stats.getFiles() + 1)
                .setFileBytes(stats.getFileBytes() + file.size())
                .setDeadBytes(stats.getDeadBytes() + Math.max(0, file.size() - live)));
    }

    static Shard.Size size(Map<Long, TableFiles> tables) {
        List<Part> parts = tables.values().stream()
                .flatMap(table -> table.parts().stream())
                .toList();
        return new Shard.Size(
                parts.size(),
                parts.stream()
                        .mapToLong(part -> part.rows() - part.deletedRows())
                        .sum(),
                parts.stream().mapToLong(part -> part.entry().getBytes()).sum());
    }
}
