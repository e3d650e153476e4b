package dev.runfold.bench.contender;

import dev.runfold.bench.workload.Dataset;
import dev.runfold.bench.workload.Query;
import java.util.List;

/** An engine that holds one workload in a directory of its own. */
public interface Contender extends AutoCloseable {
    /** Stores the points durably. This is what is timed as the load. */
    void load(Dataset data) throws Exception;

    /** Whatever else puts the data in its best shape for queries. */
    void settle() throws Exception;

    /** The bytes on disk of one copy of the data. */
    long bytes() throws Exception;

    /** The ways to ask a query, of which the fastest counts. */
    List<Asker> askers(Query query);

    /** One way to ask one query. */
    interface Asker {
        /** Has the whole result made and handed over, and returns its number of rows. */
        long run() throws Exception;

        Answer answer() throws Exception;
    }

    @Override
    void close();
}
