package dev.runfold.it.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.runfold.it.cluster.LiaisonClient.Outcome;
import java.time.Instant;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.StringJoiner;
import java.util.concurrent.ConcurrentHashMap;

/**
 * One writer's batches and what became of each. Batch n adds a point to each of 16 series, at a time of its own, and
 * overwrites one more point of each with n. A lost write leaves a batch short, a point in two places makes one long, and
 * a write that is applied again later turns a register back.
 */
final class History {

    static final List<String> SCHEMA = List.of(
            "CREATE GROUP g WITH (shards = 4, replicas = 2, segment = '15s', ttl = '5s') STAGE warm WITH (replicas = 2)",
            "CREATE MEASURE g.m (k INT TAG, writer INT TAG, batch INT TAG, v INT, padding BINARY, ENTITY (k, writer))");
    static final String QUERY =
            "SELECT TIME_BUCKET('1s'), writer, batch, COUNT(*), SUM(v), MIN(v), MAX(v) FROM g.m GROUP BY 1, 2, 3";

    private static final int SERIES = 16;
    private static final long REGISTER = -1;
    private static final String ROW = "('%s', %d, %d, %d, %d, X'%s')";

    private final long writer;
    private final Random random;
    private final Instant registerTime = Instant.ofEpochSecond(Instant.now().getEpochSecond());
    private final Map<Long, Outcome> outcomes = new ConcurrentHashMap<>();
    private volatile long finished;

    History(int writer, long seed) {
        this.writer = writer;
        random = new Random(seed + writer);
    }

    /** The batch's time is up to 20 s ago, so in either stage or between them. */
    Outcome writeNext(LiaisonClient liaison) {
        long batch = finished;
        Instant time = Instant.ofEpochSecond(Instant.now().getEpochSecond() - random.nextInt(20), 1 + batch);
        // Now and then a share is larger than a log entry.
        byte[] padding = new byte[batch % 100 == 50 ? 70_000 : 100];
        StringJoiner insert = new StringJoiner(", ", "INSERT INTO g.m VALUES ", "");
        for (int series = 0; series < SERIES; series++) {
            random.nextBytes(padding);
            insert.add(ROW.formatted(
                    time, series, writer, batch, batch, HexFormat.of().formatHex(padding)));
            insert.add(ROW.formatted(registerTime, series, writer, REGISTER, batch, ""));
        }
        Outcome outcome = liaison.write(insert.toString());
        outcomes.put(batch, outcome);
        finished = batch + 1;
        return outcome;
    }

    long finished() {
        return finished;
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
