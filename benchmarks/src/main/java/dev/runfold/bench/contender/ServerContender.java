package dev.runfold.bench.contender;

import dev.runfold.bench.workload.Dataset;
import dev.runfold.bench.workload.Query;
import dev.runfold.bench.workload.Workload;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.apache.arrow.flight.AsyncPutListener;
import org.apache.arrow.flight.FlightClient;
import org.apache.arrow.flight.FlightDescriptor;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorLoader;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.VectorUnloader;
import org.apache.arrow.vector.dictionary.DictionaryProvider;
import org.apache.arrow.vector.ipc.message.ArrowRecordBatch;

/** Runfold in other processes, asked over Flight. */
public final class ServerContender implements Contender {
    private static final DictionaryProvider NO_DICTIONARIES = new DictionaryProvider.MapDictionaryProvider();

    private final Path directory;
    private final Workload workload;
    private final BufferAllocator allocator;
    private final RunningServer server;

    /** {@code command} starts {@code serve} or {@code playground}, and lacks only the directory and the port. */
    public ServerContender(List<String> command, Path directory, Workload workload, BufferAllocator allocator)
            throws IOException {
        this.directory = directory;
        this.workload = workload;
        this.allocator = allocator;
        server = new RunningServer(command, directory, allocator);
    }

    /** Runs a statement that returns nothing. */
    public void execute(String sql) throws Exception {
        server.ask(sql, batch -> {});
    }

    @Override
    public void load(Dataset data) throws Exception {
        server.ask(workload.createMeasure(), batch -> {});
        try (VectorSchemaRoot sent =
                VectorSchemaRoot.create(data.batches().get(0).getSchema(), allocator)) {
            FlightClient.ClientStreamListener upload =
                    server.client().startPut(FlightDescriptor.path("public", "points"), sent, new AsyncPutListener());
            for (VectorSchemaRoot batch : data.batches()) {
                try (ArrowRecordBatch buffers = new VectorUnloader(batch).getRecordBatch()) {
                    new VectorLoader(sent).load(buffers);
                }
                upload.putNext();
            }
            upload.completed();
            upload.getResult();
        }
    }

    @Override
    public void settle() throws Exception {
        server.ask("COMPACT", batch -> {});
    }

    @Override
    public long bytes() throws IOException {
        return Directories.bytes(directory);
    }

    @Override
    public List<Asker> askers(Query query) {
        return List.<Asker>of(
                (ArrowAsker) batches -> server.ask(query.runfold(), batch -> batches.accept(batch, NO_DICTIONARIES)));
    }

    @Override
    public void close() {
        server.close();
    }
}
