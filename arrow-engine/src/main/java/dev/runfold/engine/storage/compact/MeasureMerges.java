package dev.runfold.engine.storage.compact;

import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.storage.manifest.ShardUpdate;
import dev.runfold.engine.storage.part.Part;
import dev.runfold.engine.storage.part.PartSink;
import dev.runfold.engine.storage.part.PartWindows;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.Account;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;

/**
 * The merges of one measure in one pass. Each step adds to an update that other measures share, and the next step comes
 * only once that is published.
 */
final class MeasureMerges {
    /** A merge of this many parts is overdue. */
    private static final int MANY_PARTS = 16;

    private final MergePass pass;
    private final Measure measure;
    private final Runnable checkStillWanted;
    private final List<Part> unmergeable = new ArrayList<>();
    /** Later flushes are left for the next pass, so that this one ends. -1 until the first step. */
    private long newest = -1;

    private long oldestLiveTime;
    private boolean postponed;

    MeasureMerges(MergePass pass, Measure measure, Runnable checkStillWanted) {
        this.pass = pass;
        this.measure = measure;
        this.checkStillWanted = checkStillWanted;
    }

    /** Drops the expired parts and makes one merge. Returns whether there may be another. */
    boolean step(ShardUpdate update, ToLongFunction<Measure> oldestWanted) throws IOException {
        if (pass.isSpent() || postponed) {
            return false;
        }
        if (newest < 0) {
            newest = pass.files().flushedIndex();
            oldestLiveTime = oldestWanted.applyAsLong(measure);
        }
        List<Part> live = new ArrayList<>();
        List<Part> expired = new ArrayList<>();
        for (Part part : parts()) {
            if (part.sequence() <= newest) {
                (isExpired(part) ? expired : live).add(part);
            }
        }
        if (!expired.isEmpty()) {
            update.edit(
                    measure.id(),
                    stored -> stored.replace(
                            stored.parts().stream().filter(this::isExpired).collect(Collectors.toSet()), List.of()));
        }
        for (List<Part> inputs : pass.policy().choose(live, pass.segmentNanos(), measure, oldestLiveTime)) {
            if (Collections.disjoint(unmergeable, inputs) && knowsEveryColumn(inputs)) {
                try {
                    merge(update, inputs, new PartWindows(pass.segmentNanos(), live));
                    return true;
                } catch (RunfoldException e) {
                    pass.failed(e);
                    unmergeable.addAll(inputs);
                }
            }
        }
        return false;
    }

    /** Rewrites the parts that hold points in a range without those. There is never a second step. */
    boolean removeStep(ShardUpdate update, TimeRange range, BooleanSupplier allowed) throws IOException {
        List<Part> listed = parts();
        if (!allowed.getAsBoolean()) {
            return false;
        }
        for (Part part : listed) {
            if (part.times().overlaps(range)) {
                rewrite(update, List.of(part), (merger, sink) -> {
                    for (TimeRange kept : range.complement()) {
                        merger.merge(kept, sink::append);
                        sink.cut();
                    }
                });
            }
        }
        return false;
    }

    private interface Rewrite {
        void write(PartMerger merger, PartSink sink) throws IOException;
    }

    private void merge(ShardUpdate update, List<Part> inputs, PartWindows windows) throws IOException {
        pass.spend(inputs.size(), inputs.stream().mapToLong(Part::rows).sum());
        TimeRange live = new TimeRange(oldestLiveTime, Long.MAX_VALUE);
        rewrite(update, inputs, (merger, sink) -> merger.write(live, windows, sink::append, sink));
    }

    private void rewrite(ShardUpdate update, List<Part> inputs, Rewrite rewrite) throws IOException {
        long sequence = inputs.get(inputs.size() - 1).sequence();
        if (!Part.tryRetain(inputs)) {
            overtaken(inputs);
            return;
        }
        try (Account account = Account.unlimited();
                PartSink sink = update.newSink(measure, sequence, pass.segmentNanos())) {
            rewrite.write(new PartMerger(measure, inputs, measure.livePointColumns(), checkStillWanted, account), sink);
            replace(update, inputs, sink.finish());
        } finally {
            inputs.forEach(Part::release);
        }
    }

    private void replace(ShardUpdate update, List<Part> removed, List<Part> added) {
        Set<Part> gone = Set.copyOf(removed);
        update.edit(measure.id(), stored -> {
            if (Set.copyOf(stored.parts()).containsAll(gone)) {
                return stored.replace(gone, added);
            }
            added.forEach(part -> part.region().retire());
            overtaken(removed);
            return stored;
        });
    }

    /** Gives up a merge whose inputs a delete has hit. An urgent one is tried again with deletes held off. */
    private void overtaken(List<Part> inputs) {
        if (pass.policy() == MergePolicy.COMPACT || inputs.size() >= MANY_PARTS) {
            pass.holdOffDeletes();
        } else {
            postponed = true;
        }
    }

    private boolean isExpired(Part part) {
        return part.sequence() <= newest && part.times().last() < oldestLiveTime;
    }

    /** A column may have been added, written and flushed since the caller looked the measure up. */
    private boolean knowsEveryColumn(List<Part> parts) {
        return parts.stream()
                .allMatch(part -> part.entry().getColumns() <= measure.columns().size());
    }

    private List<Part> parts() {
        return pass.files().of(measure.id()).parts();
    }
}
