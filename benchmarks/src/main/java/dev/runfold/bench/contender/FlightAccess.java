package dev.runfold.bench.contender;

import dev.runfold.bench.workload.Query;
import dev.runfold.engine.Engine;
import dev.runfold.server.RunfoldServer;
import dev.runfold.server.ServerOptions;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.apache.arrow.flight.FlightClient;
import org.apache.arrow.flight.FlightStream;
import org.apache.arrow.flight.Location;
import org.apache.arrow.flight.Ticket;
import org.apache.arrow.memory.BufferAllocator;

/** An engine behind a Flight server on loopback, with a client. Both ends share the machine's cores. */
public final class FlightAccess implements AutoCloseable {
    private final RunfoldServer server;
    private final FlightClient client;

    public FlightAccess(Engine engine, BufferAllocator allocator) {
        server = RunfoldServer.start(engine, ServerOptions.onLoopback(0));
        client = FlightClient.builder(allocator, Location.forGrpcInsecure("127.0.0.1", server.port()))
                .build();
    }

    public List<Contender.Asker> askers(Query query) {
        return List.of(asker(client, query));
    }

    public static Contender.Asker asker(FlightClient client, Query query) {
        Ticket ticket = new Ticket(query.runfold().getBytes(StandardCharsets.UTF_8));
        return (ArrowAsker) batches -> {
            try (FlightStream stream = client.getStream(ticket)) {
                while (stream.next()) {
                    batches.accept(stream.getRoot(), stream.getDictionaryProvider());
                }
            }
        };
    }

    @Override
    public void close() {
        try (server) {
            client.close();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
