package dev.runfold.it.cluster;

import com.google.common.io.MoreFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.UUID;

/** Takes entries from the Raft logs of a node that is not running. */
final class RaftLogs {

    enum Harm {
        SHORTEN_NEWEST,
        DELETE_NEWEST,
        /** As a disk does that has lost the blocks and kept the length. */
        ZERO_NEWEST,
        SHORTEN_ANY,
        DELETE_ALL
    }

    private RaftLogs() {}

    /** The directory of a placement's first generation. */
    static Path of(Path node, long placement) {
        return node.resolve("logs").resolve(new UUID(1, placement).toString());
    }

    static void harmAll(Path node, Random random) throws IOException {
        for (Path log :
                MoreFiles.listFiles(node.resolve("logs")).stream().sorted().toList()) {
            if (Files.isDirectory(log.resolve("current"))) {
                harm(log, Harm.values()[random.nextInt(Harm.values().length)], random);
            }
        }
    }

    static void harm(Path log, Harm harm, Random random) throws IOException {
        List<Path> segments = MoreFiles.listFiles(log.resolve("current")).stream()
                .filter(file -> file.getFileName().toString().startsWith("log_"))
                .sorted(Comparator.comparingLong(RaftLogs::firstIndex).reversed())
                .toList();
        if (segments.isEmpty()) {
            return;
        }
        Path chosen = segments.get(harm == Harm.SHORTEN_ANY ? random.nextInt(segments.size()) : 0);
        byte[] bytes = Files.readAllBytes(chosen);
        int used = bytes.length;
        while (used > 1 && bytes[used - 1] == 0) {
            used--;
        }
        byte[] kept = Arrays.copyOf(bytes, random.nextInt(Math.max(1, used)));
        switch (harm) {
            case SHORTEN_NEWEST, SHORTEN_ANY -> Files.write(chosen, kept);
            case ZERO_NEWEST -> Files.write(chosen, Arrays.copyOf(kept, bytes.length));
            case DELETE_NEWEST -> Files.delete(chosen);
            case DELETE_ALL -> {
                for (Path segment : segments) {
                    Files.delete(segment);
                }
            }
        }
    }

    private static long firstIndex(Path segment) {
        return Long.parseLong(segment.getFileName().toString().replaceAll("log_(?:inprogress_)?(\\d+).*", "$1"));
    }
}
