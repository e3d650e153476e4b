package dev.runfold.bench;

import dev.runfold.bench.contender.Answer;
import dev.runfold.bench.contender.Contender;
import dev.runfold.bench.workload.Query;
import dev.runfold.bench.workload.Workload;

/** Checks that a timed load has stored the right points. */
final class Checks {
    private Checks() {}

    static void requireSameAnswers(Workload workload, Contender ours, Contender theirs) throws Exception {
        for (Query query : workload.queries()) {
            Answer expected = theirs.askers(query).get(0).answer();
            if (!ours.askers(query).get(0).answer().matches(expected, query.ranked())) {
                throw new IllegalStateException("the stored points give another answer to " + query.name());
            }
        }
    }
}
