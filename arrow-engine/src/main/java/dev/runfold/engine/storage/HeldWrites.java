package dev.runfold.engine.storage;

import com.google.common.io.MoreFiles;
import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import dev.runfold.engine.generated.HeldEntries;
import dev.runfold.engine.storage.file.DurableFiles;
import dev.runfold.engine.storage.file.FileKind;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Log entries that wait in a file of their own, {@code held-MEASURE}, because their measure's series file is damaged.
 * That lets the log, and the shard's other measures, go on.
 */
final class HeldWrites {
    private static final String PREFIX = "held-";

    private HeldWrites() {}

    /** By measure id. */
    static Map<Long, Path> list(Path directory) throws IOException {
        Map<Long, Path> files = new TreeMap<>();
        for (Path file : MoreFiles.listFiles(directory)) {
            String name = String.valueOf(file.getFileName());
            if (name.matches(PREFIX + "\\d{1,18}")) {
                files.put(Long.parseLong(name.substring(PREFIX.length())), file);
            }
        }
        return files;
    }

    /** A file that is there already has these entries: the measure has taken no write since it was made. */
    static void hold(Path directory, long measureId, List<ByteString> entries) throws IOException {
        Path file = directory.resolve(PREFIX + measureId);
        if (!Files.exists(file)) {
            byte[] payload =
                    HeldEntries.newBuilder().addAllEntries(entries).build().toByteArray();
            DurableFiles.commit(DurableFiles.stage(file, FileKind.HELD, payload), file);
        }
    }

    static List<WriteBatch> read(Path file) {
        try {
            return HeldEntries.parseFrom(DurableFiles.read(file, FileKind.HELD)).getEntriesList().stream()
                    .map(entry -> WriteBatch.decode(entry.asReadOnlyByteBuffer()))
                    .toList();
        } catch (InvalidProtocolBufferException e) {
            throw FileKind.damaged(file, "it does not parse");
        }
    }
}
