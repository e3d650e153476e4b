package dev.runfold.engine.storage.shard;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.runfold.engine.Settings;
import dev.runfold.engine.TestDatabase;
import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.storage.log.LogReader;
import dev.runfold.engine.storage.write.BatchBuilder;
import dev.runfold.engine.storage.write.SeriesKey;
import dev.runfold.engine.storage.write.Share;
import dev.runfold.engine.storage.write.WriteBatch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A log spells each series key out once in a file, and still gives back every batch wherever its replay starts. */
class LoggedBatchesTest {
    private static final int SERIES = 200;
    private static final int KEY_BYTES = 500;
    private static final int WRITES = 30;

    @TempDir
    Path directory;

    private final Random random = new Random(1);
    private final List<SeriesKey> keys = IntStream.range(0, SERIES)
            .mapToObj(nth -> SeriesKey.of(new byte[][] {(nth + "x".repeat(KEY_BYTES)).getBytes(UTF_8)}))
            .toList();

    @Test
    void keysAreSpeltOutOnceInEachFile() throws IOException {
        Catalog catalog;
        try (TestDatabase db = new TestDatabase(directory.resolve("db"), Settings.defaults())) {
            db.rows("CREATE MEASURE m (k STRING TAG, v INT)");
            catalog = db.engine.catalog();
        }
        Measure measure = Objects.requireNonNull(catalog.measures().get(new MeasureName("public", "m")));
        Path files = directory.resolve("shard");
        Shard.create(files);
        TreeMap<Long, ByteString> written = new TreeMap<>();
        for (int restart = 0; restart < 2; restart++) {
            try (LoggedShard shard = new LoggedShard(files, new StorageMemory(64 << 20), () -> catalog, id -> false)) {
                for (int nth = 0; nth < WRITES; nth++) {
                    WriteBatch batch = batch(measure, written.size());
                    shard.write(List.of(new Share(measure, 0, batch)));
                    written.put(written.size() + 1L, batch.whole().encode());
                }
            }
        }

        for (long flushed = 0; flushed <= written.size(); flushed++) {
            Map<Long, ByteString> read = new TreeMap<>();
            new LogReader(
                    files,
                    flushed,
                    new LoggedBatches((index, batch) ->
                            read.put(index, Objects.requireNonNull(batch).encode())));
            assertThat(read).isEqualTo(written.tailMap(flushed, false));
        }
        List<Path> logs = new ArrayList<>(
                new LogReader(files, 0, (index, bytes) -> {}).files().values());
        assertThat(logs).hasSize(2);
        for (Path log : logs) {
            assertThat(Files.size(log)).isBetween((long) SERIES * KEY_BYTES, 2L * SERIES * KEY_BYTES);
        }
    }

    private WriteBatch batch(Measure measure, long time) {
        BatchBuilder builder = new BatchBuilder(new BatchBuilder.Layout(measure));
        for (int row = 0; row < SERIES / 2; row++) {
            builder.addRow(keys.get(random.nextInt(SERIES)), time);
            builder.set(Measure.VERSION + 1, random.nextInt(100));
        }
        return builder.build();
    }
}
