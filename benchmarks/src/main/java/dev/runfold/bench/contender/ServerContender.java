package dev.runfold.bench.contender;

import dev.runfold.bench.workload.Dataset;
import dev.runfold.bench.workload.Query;
import dev.runfold.bench.workload.Workload;
import dev.runfold.cli.Main;
import java.io.BufferedReader;
import java.io.IOException;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.apache.arrow.flight.AsyncPutListener;
import org.apache.arrow.flight.FlightClient;
import org.apache.arrow.flight.FlightDescriptor;
import org.apache.arrow.flight.FlightStream;
import org.apache.arrow.flight.Location;
import org.apache.arrow.flight.Ticket;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorLoader;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.VectorUnloader;
import org.apache.arrow.vector.ipc.message.ArrowRecordBatch;

/** Runfold in other processes, asked over Flight. */
public final class ServerContender implements Contender {

    private static final String LISTENING = "listening on ";

    private final Path directory;
    private final Workload workload;
    private final BufferAllocator allocator;
    private final Process process;
    private final FlightClient client;

    /** {@code command} is {@code serve} or {@code playground} with its options. Each process gets a heap of 1 GiB. */
    public ServerContender(List<String> command, Path directory, Workload workload, BufferAllocator allocator)
            throws IOException {
        this.directory = directory;
        this.workload = workload;
        this.allocator = allocator;
        List<String> line = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx1g",
                "--add-opens=java.base/java.nio=ALL-UNNAMED",
                "--add-exports=java.base/jdk.internal.module=ALL-UNNAMED",
                "-cp",
                System.getProperty("java.class.path"),
                Main.class.getName()));
        line.addAll(command);
        line.addAll(List.of("--data", directory.toString(), "--port", "0"));
        process = new ProcessBuilder(line).start();
        Runtime.getRuntime().addShutdownHook(new Thread(process::destroy));
        BufferedReader log = process.errorReader();
        String location = log.lines()
                .filter(text -> text.startsWith(LISTENING) || text.startsWith("error"))
                .findFirst()
                .orElse("it ended");
        if (!location.startsWith(LISTENING)) {
            throw new IOException(command.get(0) + " did not start: " + location);
        }
        client = FlightClient.builder(allocator, new Location(URI.create(location.substring(LISTENING.length()))))
                .build();
    }

    @Override
    public void load(Dataset data) throws Exception {
        ask(workload.createMeasure(), batch -> {});
        try (VectorSchemaRoot sent =
                VectorSchemaRoot.create(data.batches().get(0).getSchema(), allocator)) {
            FlightClient.ClientStreamListener upload =
                    client.startPut(FlightDescriptor.path("public", "points"), sent, new AsyncPutListener());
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
        ask("COMPACT", batch -> {});
    }

    @Override
    public long bytes() throws IOException {
        return Directories.bytes(directory);
    }

    @Override
    public List<Asker> askers(Query query) {
        return List.<Asker>of((ArrowAsker) batches -> ask(query.runfold(), batches));
    }

    @Override
    public void close() {
        try {
            client.close();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        // Through the handle, which leaves the log's pipe open for its last words.
        process.toHandle().destroy();
        process.onExit().join();
    }

    private void ask(String sql, Consumer<VectorSchemaRoot> batches) throws Exception {
        try (FlightStream stream = client.getStream(new Ticket(sql.getBytes(StandardCharsets.UTF_8)))) {
            while (stream.next()) {
                batches.accept(stream.getRoot());
            }
        }
    }
}
