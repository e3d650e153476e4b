package dev.runfold.engine.differential;

import static org.assertj.core.api.Assertions.assertThat;

import dev.runfold.engine.NoLeaks;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Compares Runfold with DuckDB on random databases and queries. See docs/testing.md. */
@ExtendWith(NoLeaks.class)
public class DifferentialTest {
    @Test
    void answersAsDuckDbDoes(@TempDir Path directory) throws IOException {
        long firstSeed = Long.getLong("differential.seed", 1);
        int queries = Integer.getInteger("differential.queries", 2_000);
        Tally tally = run(EmbeddedSubject::new, directory, firstSeed, queries);
        // What a short run covers varies with its seeds.
        if (queries >= (firstSeed == 1 ? 2_000 : 20_000)) {
            assertThat(tally.withRows).as("queries that return rows").isGreaterThanOrEqualTo(tally.queries * 3 / 4);
            assertThat(tally.tightAnswers).as(tally.toString()).isGreaterThan(2 * tally.tightRefusals);
            assertThat(List.of(
                            tally.nested,
                            tally.views,
                            tally.invalid,
                            tally.distinctRefusals,
                            tally.outOfRange,
                            tally.tightAnswers,
                            tally.tightRefusals,
                            tally.partialWrites,
                            tally.rivalRefusals,
                            tally.ttlRefusals,
                            tally.laterTags,
                            tally.deletes))
                    .as(tally.toString())
                    .doesNotContain(0);
        }
    }

    public static Tally run(Subject.Opener opener, Path directory, long firstSeed, int queries) throws IOException {
        Tally tally = new Tally();
        Replay replay = new Replay(opener, directory.resolve("data"), tally);
        for (long seed = firstSeed; tally.queries < queries; seed++) {
            List<Step> steps = Scenario.of(seed);
            Replay.Difference difference = replay.run(steps);
            if (difference != null) {
                throw new AssertionError("-Ddifferential.seed=" + seed + " fails after " + tally.queries + " queries:\n"
                        + new Shrinker(replay, steps, difference).reproduction());
            }
        }
        System.out.println(tally);
        return tally;
    }
}
