package dev.runfold.it.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Writes numbered points as a collector does, in either stage or between them, and now and then with a new tag. It reads them
 * back through a join, a window and a percentile, whose scans agree only if they see one snapshot of each shard.
 */
final class Scrapes {
    private static final int HOSTS = 16;
    private static final int LATER_TAGS = 5;
    private static final int POINTS_PER_TAG = 20;
    private static final String QUERY = """
            SELECT a.v, b.v, ROW_NUMBER() OVER (ORDER BY a.v), (SELECT MEDIAN(v) FROM g.scraped)
            FROM g.scraped a FULL JOIN g.scraped b ON a.v = b.v ORDER BY a.v""";

    private final List<LiaisonClient> liaisons;
    private final Ledger points = new Ledger();
    private final Random random;
    private final AtomicInteger checked = new AtomicInteger();

    Scrapes(List<LiaisonClient> liaisons, long seed) {
        this.liaisons = liaisons;
        random = new Random(seed);
        // The first write creates the measure.
        assertThat(write()).isEqualTo(LiaisonClient.Outcome.ACKNOWLEDGED);
    }

    /** One thread at a time. */
    LiaisonClient.Outcome write() {
        long number = points.draw();
        long tag = number / POINTS_PER_TAG % (LATER_TAGS + 1);
        Instant second = Instant.now().truncatedTo(ChronoUnit.SECONDS).minusSeconds(random.nextInt(20));
        String line = "scraped,host=h%d%s v=%di %d"
                .formatted(
                        number % HOSTS,
                        tag == 0 ? "" : ",tag" + tag + "=x",
                        number,
                        Duration.between(Instant.EPOCH, second).toNanos() + number);
        LiaisonClient.Outcome outcome =
                liaisons.get(random.nextInt(liaisons.size())).collect("g", line);
        points.added(number, outcome);
        return outcome;
    }

    /** Returns whether the read was answered. */
    boolean check(LiaisonClient liaison) {
        long began = System.nanoTime();
        Optional<List<List<Object>>> answer = liaison.read(QUERY);
        answer.ifPresent(rows -> {
            List<Long> found = rows.stream().map(row -> (Long) row.get(0)).toList();
            assertThat(found).isNotEmpty().doesNotContainNull().doesNotHaveDuplicates();
            double median = (found.get((found.size() - 1) / 2) + found.get(found.size() / 2)) / 2.0;
            for (int row = 0; row < rows.size(); row++) {
                assertThat(rows.get(row)).containsExactly(found.get(row), found.get(row), row + 1L, median);
            }
            points.check("a read of scrapes through " + liaison.name(), began, 0, Set.copyOf(found));
            checked.incrementAndGet();
        });
        return answer.isPresent();
    }

    int checked() {
        return checked.get();
    }
}
