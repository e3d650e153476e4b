package dev.runfold.it.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.runfold.engine.Engine;
import dev.runfold.engine.access.Session;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;
import dev.runfold.memory.Vec;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;

/**
 * One writer's batches and what became of each. Batch n adds a point to each of 16 series, at a time of its own, and
 * overwrites one more point of each with n. A lost write leaves a batch short, a point in two places makes one long, and
 * a write that is applied again later turns a register back.
 */
final class History {

    static final String SCHEMA = """
            CREATE GROUP g WITH (shards = 4, replicas = 2, segment = '15s', ttl = '5s') STAGE warm WITH (replicas = 2);
            CREATE MEASURE g.m (k INT TAG, writer INT TAG, batch INT TAG, v INT, padding BINARY, ENTITY (k, writer))""";

    static final String QUERY =
            "SELECT TIME_BUCKET('1s'), writer, batch, COUNT(*), SUM(v), MIN(v), MAX(v) FROM g.m GROUP BY 1, 2, 3";

    private static final int SERIES = 16;
    private static final long REGISTER = -1;
    private static final long SECOND = 1_000_000_000L;

    private enum Outcome {
        ACKNOWLEDGED,
        REFUSED,
        UNKNOWN
    }

    private final long writer;
    private final Random random;
    private final long registerTime = System.currentTimeMillis() * 1_000_000;
    private final Map<Long, Outcome> outcomes = new ConcurrentHashMap<>();
    private volatile long finished;

    History(int writer, long seed) {
        this.writer = writer;
        random = new Random(seed + writer);
    }

    /** Returns whether the batch was acknowledged. Its time is up to 20 s ago, so in either stage or between them. */
    boolean writeNext(Engine liaison, Measure measure) {
        long batch = finished;
        long time = (System.currentTimeMillis() / 1000 - random.nextInt(20)) * SECOND + 1 + batch;
        Batch points = Batch.empty(measure.types(), Account.unlimited());
        // Now and then a share is larger than a log entry.
        byte[] padding = new byte[batch % 100 == 50 ? 70_000 : 100];
        for (int row = 0; row < 2 * SERIES; row++) {
            boolean register = row >= SERIES;
            long[] words = {register ? registerTime : time, 0, row % SERIES, writer, register ? REGISTER : batch, batch
            };
            IntStream.range(0, words.length)
                    .forEach(column -> points.column(column).append(words[column]));
            random.nextBytes(padding);
            Vec bytes = points.column(words.length);
            bytes.append(bytes.addBytes(padding, 0, register ? 0 : padding.length));
        }
        points.setRows(2 * SERIES);
        Outcome outcome = Outcome.ACKNOWLEDGED;
        try {
            liaison.write(measure, points, Session.OWNER);
        } catch (RunfoldException e) {
            System.out.println("  write: " + e.getMessage());
            assertThat(e.code()).as(e.getMessage()).isIn(ErrorCode.UNAVAILABLE, ErrorCode.OUTCOME_UNKNOWN);
            outcome = e.code() == ErrorCode.OUTCOME_UNKNOWN ? Outcome.UNKNOWN : Outcome.REFUSED;
        }
        outcomes.put(batch, outcome);
        finished = batch + 1;
        return outcome == Outcome.ACKNOWLEDGED;
    }

    long finished() {
        return finished;
    }

    long acknowledged() {
        return outcomes.values().stream().filter(Outcome.ACKNOWLEDGED::equals).count();
    }

    /** Checks the rows of {@link #QUERY}, which began when {@code before} batches were finished. */
    void check(List<List<Object>> rows, long before) {
        Map<Long, List<Object>> byBatch = new HashMap<>();
        for (List<Object> row : rows) {
            if (row.get(1).equals(writer) && byBatch.put((Long) row.get(2), row) != null) {
                throw new AssertionError("a batch is in two rows: " + row);
            }
        }
        List<Object> registers = byBatch.remove(REGISTER);
        long lastAcknowledged = -1;
        for (long batch = 0; batch < before; batch++) {
            if (outcomes.get(batch) == Outcome.ACKNOWLEDGED) {
                lastAcknowledged = batch;
                if (!byBatch.containsKey(batch) || !byBatch.get(batch).get(3).equals((long) SERIES)) {
                    throw new AssertionError(
                            "writer " + writer + "'s acknowledged batch " + batch + " reads " + byBatch.get(batch));
                }
            }
        }
        byBatch.forEach((batch, row) -> {
            long count = (Long) row.get(3);
            if (batch > finished
                    || outcomes.get(batch) == Outcome.REFUSED
                    || count > SERIES
                    || !row.get(4).equals(count * batch)) {
                throw new AssertionError("a batch whose outcome is " + outcomes.get(batch) + " reads " + row);
            }
        });
        if (lastAcknowledged >= 0) {
            assertThat(registers).as("the registers").isNotNull();
            assertThat(registers.get(3)).as("how many registers there are").isEqualTo((long) SERIES);
            assertThat((Long) registers.get(5)).as("the oldest register").isGreaterThanOrEqualTo(lastAcknowledged);
        }
    }
}
