package dev.runfold.it.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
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

    private final String name;
    private final FlightClient flight;

    LiaisonClient(String name, int port) {
        this.name = name;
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
        try {
            return Optional.of(rows(sql));
        } catch (RunfoldException e) {
            if (e.code() != ErrorCode.UNAVAILABLE) {
                throw e;
            }
            return Optional.empty();
        }
    }

    Outcome write(String sql) {
        try {
            return read(sql).isPresent() ? Outcome.ACKNOWLEDGED : Outcome.REFUSED;
        } catch (RunfoldException e) {
            if (e.code() != ErrorCode.OUTCOME_UNKNOWN) {
                throw e;
            }
            return Outcome.UNKNOWN;
        }
    }

    void close() throws InterruptedException {
        flight.close();
    }
}
