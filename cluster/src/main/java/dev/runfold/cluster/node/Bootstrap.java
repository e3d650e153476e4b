package dev.runfold.cluster.node;

import dev.runfold.cluster.generated.ClusterState;
import dev.runfold.cluster.generated.NodeEntry;
import dev.runfold.cluster.generated.Standing;
import dev.runfold.cluster.net.Backoff;
import dev.runfold.cluster.net.Cluster;
import dev.runfold.cluster.net.Seeds;
import dev.runfold.cluster.net.Submitter;
import dev.runfold.cluster.state.Topology;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.time.temporal.ChronoUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** How a node gets into a cluster. */
final class Bootstrap {

    private static final Logger LOG = LoggerFactory.getLogger(Bootstrap.class);

    private Bootstrap() {}

    /** Waits until a new node has joined or started a cluster, and returns the state that first lists it. */
    static ClusterState join(NodeEntry self, Seeds seeds) {
        Backoff backoff = new Backoff(ChronoUnit.FOREVER.getDuration());
        for (String told = ""; ; backoff.again()) {
            Seeds.Survey survey = seeds.survey();
            String obstacle = survey.whyNoCluster();
            if (survey.state().isPresent()) {
                try (Cluster cluster = new Cluster(survey.state().get(), seeds.tls(), state -> {})) {
                    return new Submitter(cluster)
                            .update(topology -> withNode(topology, self))
                            .state();
                } catch (RunfoldException e) {
                    if (e.code() != ErrorCode.UNAVAILABLE && e.code() != ErrorCode.OUTCOME_UNKNOWN) {
                        throw e;
                    }
                    obstacle = String.valueOf(e.getMessage());
                }
            } else if (mayStartCluster(self, seeds, survey)) {
                return Topology.founding(self);
            }
            if (!obstacle.equals(told)) {
                LOG.info("waiting to join the cluster: {}", obstacle);
                told = obstacle;
            }
        }
    }

    /** The state with this node in it, in place of any that had its address. */
    static ClusterState withNode(Topology topology, NodeEntry self) {
        ClusterState.Builder next = topology.state().toBuilder();
        for (NodeEntry.Builder node : next.getNodesBuilderList()) {
            if (node.getId().equals(self.getId())) {
                node.clearLabels().addAllLabels(self.getLabelsList());
                node.setStanding(node.getStanding() == Standing.REPLACED ? Standing.ACTIVE : node.getStanding());
            } else if (!topology.isLost(node.getId()) && node.getAddress().equals(self.getAddress())) {
                node.setStanding(Standing.REPLACED);
            } else if (!topology.isLost(node.getId()) && node.getName().equals(self.getName())) {
                throw NodeOptions.refusal("the cluster has a node named " + self.getName() + " already, at "
                        + node.getAddress() + "; choose another --name");
            }
        }
        return (topology.node(self.getId()) == null ? next.addNodes(self) : next).build();
    }

    /** Only the first seed starts a cluster, and only if all seeds answer, since a silent one may be in one. */
    private static boolean mayStartCluster(NodeEntry self, Seeds seeds, Seeds.Survey survey) {
        return survey.failures().isEmpty()
                && seeds.addresses().stream()
                        .limit(1)
                        .map(survey.replies()::get)
                        .allMatch(first -> first != null && first.getNode().equals(self.getId()));
    }
}
