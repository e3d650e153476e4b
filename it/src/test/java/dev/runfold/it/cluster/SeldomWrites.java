package dev.runfold.it.cluster;

import dev.runfold.it.cluster.LiaisonClient.Outcome;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;

/** Writes to a shard so seldom that its Raft group rests in between, and checks the reads of it. Thread-safe. */
final class SeldomWrites {

    private final List<LiaisonClient> liaisons;
    private final Ledger points = new Ledger();
    private final AtomicInteger acknowledged = new AtomicInteger();

    SeldomWrites(List<LiaisonClient> liaisons) {
        this.liaisons = liaisons;
        liaisons.get(0).rows("CREATE GROUP seldom WITH (shards = 1, replicas = 2)");
        liaisons.get(0).rows("CREATE MEASURE seldom.m (k INT TAG, v INT, ENTITY (k)) WITH (append_mode = true)");
    }

    void write() {
        long number = points.draw();
        Outcome outcome = liaisons.get((int) (number % liaisons.size()))
                .write("INSERT INTO seldom.m VALUES ('%s', 0, %d)".formatted(Instant.ofEpochSecond(number), number));
        points.added(number, outcome);
        acknowledged.addAndGet(outcome == Outcome.ACKNOWLEDGED ? 1 : 0);
    }

    /** Returns whether it was answered. */
    boolean check(LiaisonClient liaison) {
        long began = System.nanoTime();
        return liaison.read("SELECT v FROM seldom.m")
                .map(rows -> {
                    Set<Long> found =
                            rows.stream().map(row -> (Long) row.get(0)).collect(Collectors.toSet());
                    if (found.size() != rows.size()) {
                        throw new AssertionError("a read through " + liaison.name() + " has a seldom point twice");
                    }
                    points.check("a read of seldom points through " + liaison.name(), began, 0, found);
                    return true;
                })
                .isPresent();
    }

    int acknowledged() {
        return acknowledged.get();
    }
}
