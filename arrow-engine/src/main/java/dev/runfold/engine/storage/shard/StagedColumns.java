package dev.runfold.engine.storage.shard;

import dev.runfold.engine.catalog.AppendKind;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.storage.compact.PartMerger;
import dev.runfold.engine.storage.manifest.ShardFiles;
import dev.runfold.engine.storage.manifest.ShardUpdate;
import dev.runfold.engine.storage.part.Part;
import dev.runfold.engine.storage.part.PartSink;
import dev.runfold.memory.Account;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Erases dropped columns from the parts of loads that have not committed, which no merge touches. */
final class StagedColumns {
    private StagedColumns() {}

    /** The caller keeps loads from being flushed, prepared and ended meanwhile. */
    static void eraseDropped(Measure measure, long segmentNanos, ShardFiles files, Consumer<Runnable> install)
            throws IOException {
        for (Map.Entry<Long, List<Part>> load : files.of(measure.id()).staged().entrySet()) {
            if (load.getValue().stream().anyMatch(part -> needsRewrite(part, measure))) {
                try (ShardUpdate update = files.newUpdate()) {
                    // The parts keep their order, which says which of two rows was written later.
                    List<Part> parts = new ArrayList<>();
                    for (Part part : load.getValue()) {
                        parts.addAll(
                                needsRewrite(part, measure)
                                        ? rewrite(part, measure, segmentNanos, update)
                                        : List.of(part));
                    }
                    update.edit(measure.id(), stored -> stored.restage(load.getKey(), parts));
                    update.publish(install);
                }
            }
        }
    }

    /** A part may have a column that was added since the caller looked the measure up, which a rewrite would lose. */
    private static boolean needsRewrite(Part part, Measure measure) {
        return part.hasDroppedValues(measure)
                && part.entry().getColumns() <= measure.columns().size();
    }

    private static List<Part> rewrite(Part part, Measure measure, long segmentNanos, ShardUpdate update)
            throws IOException {
        part.retain();
        try (Account account = Account.unlimited();
                PartSink sink = update.newSink(measure, part.sequence(), segmentNanos)) {
            // A load keeps all its rows until it commits.
            new PartMerger(
                            measure.with(AppendKind.INSTANCE),
                            List.of(part),
                            measure.livePointColumns(),
                            () -> {},
                            account)
                    .merge(TimeRange.ALL, sink::append);
            return sink.finish();
        } finally {
            part.release();
        }
    }
}
