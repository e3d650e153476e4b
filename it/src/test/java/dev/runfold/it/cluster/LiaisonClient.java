package dev.runfold.it.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.it.Http;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.IntStream;
import org.apache.arrow.flight.FlightClient;
import org.apache.arrow.flight.FlightRuntimeException;
import org.apache.arrow.flight.FlightStream;
import org.apache.arrow.flight.Location;
import org.apache.arrow.flight.Ticket;
import org.apache.arrow.memory.RootAllocator;

/** A Flight client of a liaison process. No partition comes between the two. Thread-safe. */
final class LiaisonClient {
    enum Outcome {
        ACKNOWLEDGED,
        REFUSED,
        UNKNOWN
    }

    /** A query that began at a reading of {@link System#nanoTime}, and ended with UNAVAILABLE. */
    record Unanswered(long began, String sql, String error) {}

    private final String name;
    private final FlightClient flight;
    private final Http http;
    private final Queue<Unanswered> unanswered = new ConcurrentLinkedQueue<>();

    LiaisonClient(String name, int port, URI httpLocation) {
        this.name = name;
        http = new Http(httpLocation);
        flight = FlightClient.builder(new RootAllocator(), Location.forGrpcInsecure("127.0.0.1", port))
                .build();
    }

    String name() {
        return name;
    }

    List<List<Object>> rows(String sql) {
        List<List<Object>> rows = new ArrayList<>();
        try (FlightStream stream = flight.getStream(new Ticket(sql.getBytes(UTF_8)))) {
            while (stream.next()) {
                IntStream.range(0, stream.getRoot().getRowCount())
                        .forEach(row -> rows.add(stream.getRoot().getFieldVectors().stream()
                                .map(column -> column.getObject(row))
                                .toList()));
            }
        } catch (FlightRuntimeException e) {
            String code = e.status().metadata().get("runfold-code");
            throw code == null ? e : new RunfoldException(ErrorCode.valueOf(code), name + ": " + e.getMessage());
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
        return rows;
    }

    /** Empty if the cluster is unavailable. */
    Optional<List<List<Object>>> read(String sql) {
        long began = System.nanoTime();
        try {
            return Optional.of(rows(sql));
        } catch (RunfoldException e) {
            if (e.code() != ErrorCode.UNAVAILABLE) {
                throw e;
            }
            unanswered.add(new Unanswered(began, sql, e.getMessage()));
            return Optional.empty();
        }
    }

    Outcome write(String sql) {
        try {
            rows(sql);
            return Outcome.ACKNOWLEDGED;
        } catch (RunfoldException e) {
            if (e.code() != ErrorCode.UNAVAILABLE && e.code() != ErrorCode.OUTCOME_UNKNOWN) {
                throw e;
            }
            return e.code() == ErrorCode.UNAVAILABLE ? Outcome.REFUSED : Outcome.UNKNOWN;
        }
    }

    /** Sends line protocol. A collector is told only to try again, and not whether anything was stored. */
    Outcome collect(String group, String lines) {
        try {
            HttpResponse<String> reply = http.post("/write?db=" + group, lines);
            assertThat(reply.statusCode()).as(reply.body()).isIn(204, 503);
            return reply.statusCode() == 204 ? Outcome.ACKNOWLEDGED : Outcome.UNKNOWN;
        } catch (IOException | InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    Collection<Unanswered> unanswered() {
        return unanswered;
    }

    void close() throws InterruptedException {
        flight.close();
    }
}
