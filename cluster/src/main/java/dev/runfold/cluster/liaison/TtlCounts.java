package dev.runfold.cluster.liaison;

import dev.runfold.cluster.generated.ClusterState;
import dev.runfold.cluster.generated.LogCommand;
import dev.runfold.cluster.generated.SubmitReply;
import dev.runfold.cluster.generated.TtlCount;
import dev.runfold.cluster.net.Cluster;
import dev.runfold.cluster.net.Submitter;
import dev.runfold.cluster.state.Topology;
import dev.runfold.engine.catalog.Group;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.util.function.LongSupplier;
import java.util.function.Predicate;

/**
 * Keeps a shorter ttl from expiring points that one liaison stores while another counts what would expire. The count is
 * noted in the cluster's state, and each shard's log gets an entry under that state. A write before that entry is
 * counted. A write after it learns of the count, and is acknowledged only once it has voided the count. Nothing waits
 * for the liaison that counts, so that one may die at any step.
 */
record TtlCounts(Cluster cluster, Submitter submitter, LongSupplier clock) {
    /** Announces a count of the group's points before a time. The result tests whether a state has left it valid. */
    Predicate<Topology> begin(Group group, long before) {
        Topology noted = submitter.update(topology -> {
            TtlCount last = countOf(topology, group.id());
            return with(
                    topology,
                    group.id(),
                    last.toBuilder()
                            .setBefore(Math.max(before, last.getBefore()))
                            .setOpen(true));
        });
        noted.placements(group).forEach(placement -> submitter.submit(noted, placement, LogCommand.newBuilder()));
        long voided = countOf(noted, group.id()).getVoided();
        return topology -> countOf(topology, group.id()).getVoided() == voided;
    }

    /** Voids a count that missed these points. Call it after a shard has stored them, before acknowledging them. */
    void afterStoring(SubmitReply reply, long groupId, Measure measure, LongSupplier oldestTime) {
        try {
            Topology known =
                    cluster.current().version() < reply.getStateVersion() ? cluster.confirmed() : cluster.current();
            if (!measure.hasTime() || !known.state().containsTtlCounts(groupId)) {
                return;
            }
            long oldest = oldestTime.getAsLong();
            if (oldest >= countOf(known, groupId).getBefore()) {
                return;
            }
            Group group = (countOf(known, groupId).getOpen() ? voidCount(groupId) : known).group(groupId);
            if (group != null && oldest < group.oldestLiveTime(clock.getAsLong())) {
                throw new RunfoldException(
                        ErrorCode.OUTCOME_UNKNOWN,
                        "some points have expired during the write, by the ttl that group " + group.name()
                                + " has now");
            }
        } catch (RunfoldException e) {
            throw new RunfoldException(ErrorCode.OUTCOME_UNKNOWN, String.valueOf(e.getMessage()), e);
        }
    }

    private Topology voidCount(long group) {
        return submitter.update(topology -> {
            TtlCount count = countOf(topology, group);
            return count.getOpen()
                    ? with(topology, group, count.toBuilder().setOpen(false).setVoided(count.getVoided() + 1))
                    : topology.state();
        });
    }

    private static TtlCount countOf(Topology topology, long group) {
        return topology.state()
                .getTtlCountsOrDefault(
                        group, TtlCount.newBuilder().setBefore(Long.MIN_VALUE).build());
    }

    private static ClusterState with(Topology topology, long group, TtlCount.Builder count) {
        return topology.state().toBuilder().putTtlCounts(group, count.build()).build();
    }
}
