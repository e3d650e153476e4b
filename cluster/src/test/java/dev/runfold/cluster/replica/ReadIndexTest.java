package dev.runfold.cluster.replica;

import static org.assertj.core.api.Assertions.assertThat;

import dev.runfold.cluster.generated.LogEnd;
import dev.runfold.cluster.generated.TermReply;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** What the answers of copies at rest prove. */
class ReadIndexTest {

    @Test
    void aMajorityThatEndsWithAnAppliedEntryHasAllThatIsCommitted() {
        assertThat(index(Map.of("a", resting(2, 9, 9), "b", resting(2, 9, 4)))).contains(9L);
        assertThat(index(Map.of("a", resting(2, 9, 9), "b", resting(2, 9, 9), "c", resting(2, 10, 9))))
                .contains(9L);
    }

    @Test
    void anEntryThatNoneHasAppliedCountsOnlyIfAllHaveIt() {
        assertThat(index(Map.of("a", resting(2, 9, 4), "b", resting(2, 9, 4)))).isEmpty();
        assertThat(index(Map.of("a", resting(2, 9, 4), "b", resting(2, 9, 4), "c", resting(2, 9, 4))))
                .contains(9L);
    }

    @Test
    void copiesThatDifferProveNothing() {
        TermReply ofOtherVoters = resting(2, 9, 9).toBuilder().setVoters(2, "d").build();
        for (TermReply other :
                List.of(resting(2, 10, 10), resting(3, 9, 8), ofOtherVoters, TermReply.getDefaultInstance())) {
            assertThat(index(Map.of("a", resting(2, 9, 9), "b", other))).isEmpty();
        }
        assertThat(index(Map.of("a", resting(2, 9, 9), "stranger", resting(2, 9, 9))))
                .isEmpty();
    }

    private static Optional<Long> index(Map<String, TermReply> replies) {
        return ReadIndex.confirmed(replies).map(ReadIndex.Confirmed::index);
    }

    private static TermReply resting(long term, long index, long applied) {
        return TermReply.newBuilder()
                .setRestingAt(LogEnd.newBuilder().setTerm(term).setIndex(index))
                .setCommitIndex(applied)
                .addAllVoters(List.of("a", "b", "c"))
                .build();
    }
}
