package dev.runfold.engine.storage.compact;

import com.google.common.collect.Lists;
import dev.runfold.engine.storage.file.Region;
import dev.runfold.engine.storage.file.RegionFile;
import dev.runfold.engine.storage.file.RegionWriter;
import dev.runfold.engine.storage.manifest.ShardFiles;
import dev.runfold.engine.storage.manifest.ShardUpdate;
import dev.runfold.engine.storage.part.PartWindows;
import dev.runfold.error.RunfoldException;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Copies the live regions out of files that are a quarter dead, and out of small files once those are many, so that the
 * files can go. Regions are copied as they are, with no decoding. A file with a damaged region stays.
 */
final class Repacker {
    /** Fewer small files than this are left alone, since merges will soon replace most of them. */
    private static final int SMALL_FILES = 8;
    /** Copying a file of this size costs no more than opening it. */
    private static final long TINY_BYTES = 64 << 10;

    private static final long STEP_BYTES = 16 << 20;
    private static final int STEP_FILES = 1024;
    private static final Comparator<Contents> SMALLEST_FIRST = Comparator.comparingLong(live -> live.bytes);

    private final ShardFiles files;
    private final Deque<Contents> chosen;
    private int stepFiles = STEP_FILES;

    private record Listed(long measureId, Region region, OptionalLong segment) {}

    /** The live regions of one file. */
    private static final class Contents {
        private final List<Listed> regions = new ArrayList<>();
        private long bytes;
    }

    /** With {@code everyByte} it takes each file that has any dead byte. */
    Repacker(ShardFiles files, long segmentNanos, boolean everyByte) {
        this.files = files;
        List<Contents> picked = new ArrayList<>();
        Map<OptionalLong, List<Contents>> smallBySegment = new HashMap<>();
        contents(files, segmentNanos).forEach((file, live) -> {
            if (file.size() - live.bytes > (everyByte ? 0 : file.size() / 4)) {
                picked.add(live);
            } else if (live.bytes < RegionWriter.LARGE_BYTES) {
                smallBySegment
                        .computeIfAbsent(live.regions.get(0).segment(), segment -> new ArrayList<>())
                        .add(live);
            }
        });
        smallBySegment.values().forEach(small -> picked.addAll(ofLikeSize(small)));
        picked.sort(SMALLEST_FIRST);
        chosen = new ArrayDeque<>(picked);
    }

    boolean isDone() {
        return chosen.isEmpty();
    }

    /** Empties some of the chosen files, in one update. */
    void step(MergePass pass, Consumer<Runnable> install) throws IOException {
        List<Contents> taken = new ArrayList<>();
        for (long bytes = 0; taken.size() < stepFiles && bytes < STEP_BYTES && !isDone(); ) {
            bytes += chosen.element().bytes;
            taken.add(chosen.remove());
        }
        try {
            empty(taken, pass, install);
        } catch (IOException e) {
            if (taken.size() == 1) {
                throw e;
            }
            // Retries file by file: a nearly full disk may have room for the smallest, which frees room for the next.
            stepFiles = 1;
            Lists.reverse(taken).forEach(chosen::addFirst);
        }
    }

    private void empty(List<Contents> taken, MergePass pass, Consumer<Runnable> install) throws IOException {
        Map<Region, Region> copies = new HashMap<>();
        Set<Long> measureIds = new HashSet<>();
        try (ShardUpdate update = files.newUpdate()) {
            RegionWriter out = update.regions();
            for (Contents live : taken) {
                pass.spend(1, live.bytes / Long.BYTES);
                List<Listed> pinned = live.regions.stream()
                        .filter(listed -> listed.region().tryPin())
                        .toList();
                try {
                    // All are checked before any is copied, so that a damaged file leaves no dead copies behind.
                    pinned.forEach(listed -> listed.region().readChecked());
                    for (Listed listed : pinned) {
                        copies.put(listed.region(), out.copy(listed.region(), listed.segment()));
                        measureIds.add(listed.measureId());
                    }
                } catch (RunfoldException e) {
                    pass.failed(e);
                } finally {
                    pinned.forEach(listed -> listed.region().unpin());
                }
            }
            out.sync();
        }
        if (!copies.isEmpty()) {
            files.move(copies, measureIds, install);
        }
    }

    /** Takes the smallest files, up to the last that is no larger than all smaller ones together, so that a byte is seldom copied again. */
    private static List<Contents> ofLikeSize(List<Contents> small) {
        small.sort(SMALLEST_FIRST);
        int count = 0;
        long smaller = 0;
        for (int nth = 0; nth < small.size(); smaller += small.get(nth++).bytes) {
            count = small.get(nth).bytes <= Math.max(TINY_BYTES, smaller) ? nth + 1 : count;
        }
        return small.subList(0, count >= SMALL_FILES ? count : 0);
    }

    private static Map<RegionFile, Contents> contents(ShardFiles files, long segmentNanos) {
        Map<RegionFile, Contents> byFile = new HashMap<>();
        files.tables().forEach((id, table) -> {
            Map<Region, OptionalLong> segments = new HashMap<>();
            table.allParts()
                    .forEach(part -> segments.put(part.region(), PartWindows.busySegment(part.entry(), segmentNanos)));
            table.regions().forEach(region -> {
                Contents live = byFile.computeIfAbsent(region.file(), file -> new Contents());
                live.regions.add(new Listed(id, region, segments.getOrDefault(region, OptionalLong.empty())));
                live.bytes += RegionWriter.padded(region.bytes());
            });
        });
        return byFile;
    }
}
