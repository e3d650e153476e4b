package example;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.runfold.QueryResult;
import dev.runfold.Runfold;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.TimeStampSecVector;
import org.apache.arrow.vector.TimeStampVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.VectorSchemaRoot;

/** Writes three hours of API calls, and counts one customer's active keys by the hour. */
public final class ActiveKeys {
    private static final Instant START = Instant.parse("2026-01-01T09:00:00Z");

    private ActiveKeys() {}

    public static void main(String[] args) throws IOException {
        try (Runfold db = Runfold.open(Path.of(args[0]))) {
            db.execute("""
                    CREATE MEASURE IF NOT EXISTS api_calls (
                      customer STRING TAG, api_key STRING TAG, requests INT,
                      ENTITY (customer, api_key), SHARD BY (api_key))""");
            db.execute(
                    "INSERT INTO api_calls (time, customer, api_key, requests) VALUES (?, ?, ?, ?)",
                    START, "acme", "key-admin", 1);
            appendBatch(db);
            printActiveKeys(db, "acme");
        }
    }

    /** Bulk writes go as Arrow batches, whose columns are matched by name. */
    private static void appendBatch(Runfold db) {
        try (BufferAllocator allocator = new RootAllocator();
                TimeStampSecVector time = new TimeStampSecVector("time", allocator);
                VarCharVector customer = new VarCharVector("customer", allocator);
                VarCharVector key = new VarCharVector("api_key", allocator);
                BigIntVector requests = new BigIntVector("requests", allocator)) {
            int minutes = 180;
            for (int minute = 0; minute < minutes; minute++) {
                time.setSafe(minute, START.getEpochSecond() + 60L * minute);
                customer.setSafe(minute, "acme".getBytes(UTF_8));
                key.setSafe(minute, ("key-" + minute % (2 + 3 * (minute / 60))).getBytes(UTF_8));
                requests.setSafe(minute, 10);
            }
            VectorSchemaRoot batch = VectorSchemaRoot.of(time, customer, key, requests);
            batch.setRowCount(minutes);
            db.append("api_calls", batch);
        }
    }

    private static void printActiveKeys(Runfold db, String customer) throws IOException {
        String sql = """
                SELECT TIME_BUCKET('1h') AS hour, COUNT(DISTINCT api_key) AS keys
                FROM api_calls WHERE customer = ? GROUP BY 1""";
        try (QueryResult result = db.query(sql, customer)) {
            VectorSchemaRoot batch = result.getVectorSchemaRoot();
            while (result.loadNextBatch()) {
                TimeStampVector hours = (TimeStampVector) batch.getVector("hour");
                BigIntVector keys = (BigIntVector) batch.getVector("keys");
                for (int row = 0; row < batch.getRowCount(); row++) {
                    System.out.println(Instant.ofEpochSecond(0, hours.get(row)) + ": " + keys.get(row) + " keys");
                }
            }
        }
    }
}
