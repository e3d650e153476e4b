package dev.runfold.cli.db;

import dev.runfold.engine.generated.BackupChunk;
import dev.runfold.ingest.Destination;
import dev.runfold.ingest.design.Listings;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** A database in this process or behind a server. Either way, a failure is a RunfoldException. */
public interface Database extends Destination, AutoCloseable {
    /** The group of measures that are named without one. */
    String defaultGroup();

    /** Starts one statement. */
    Rows query(String sql);

    /** Passes on a backup of all that was acknowledged before the call. */
    void backUp(Consumer<BackupChunk> receiver);

    @Override
    void close();

    @Override
    default List<Map<String, String>> list(String sql) {
        List<Map<String, String>> all = new ArrayList<>();
        try (Rows rows = query(sql)) {
            while (rows.next()) {
                all.addAll(Listings.rowsOf(rows.batch()));
            }
        }
        return all;
    }
}
