package dev.runfold.cluster.state;

import dev.runfold.cluster.generated.NodeReport;
import dev.runfold.cluster.generated.Placement;
import dev.runfold.cluster.generated.ReplicaReport;
import java.util.Comparator;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** What the nodes that answered say about their copies of one placement, by node id. */
public record Copies(Map<String, ReplicaReport> byNode) {

    public static Copies of(Placement placement, Map<String, NodeReport> reports) {
        Map<String, ReplicaReport> copies = new TreeMap<>();
        reports.forEach((node, report) -> report.getReplicasList().stream()
                .filter(copy ->
                        copy.getPlacement() == placement.getId() && copy.getGeneration() == placement.getGeneration())
                .forEach(copy -> copies.put(node, copy)));
        return new Copies(copies);
    }

    /** Whether some copy answers reads: through a leader, alone in a pair, or with a majority that rests. */
    public boolean areReadable() {
        long resting =
                byNode.values().stream().filter(ReplicaReport::getResting).count();
        return byNode.values().stream()
                .anyMatch(copy -> copy.getLeader()
                        || copy.getSureAlone()
                        || (copy.getResting() && 2 * resting > copy.getVotersCount()));
    }

    /** Whether the node reports a copy whose log has lost nothing. */
    public boolean isWholeOn(String node) {
        ReplicaReport copy = byNode.get(node);
        return copy != null && !copy.getCut();
    }

    /** The copy whose log is furthest on, by Raft's own measure. One that never joined its group does not count. */
    public Optional<Map.Entry<String, ReplicaReport>> best() {
        return byNode.entrySet().stream()
                .filter(copy -> copy.getValue().getVotersCount() > 0)
                .max(Map.Entry.comparingByValue(Comparator.comparingLong(ReplicaReport::getLastTerm)
                        .thenComparingLong(ReplicaReport::getLastIndex)
                        .thenComparing(ReplicaReport::getLeader)));
    }

    /** The report of the {@link #best} copy, or an empty one if there is none. */
    public ReplicaReport bestReport() {
        return best().map(Map.Entry::getValue).orElse(ReplicaReport.getDefaultInstance());
    }
}
