package dev.runfold.cluster.node;

import dev.runfold.cluster.net.Cluster;
import dev.runfold.cluster.net.Submitter;
import dev.runfold.cluster.replica.Replicas;
import dev.runfold.cluster.replica.ShardContent;
import dev.runfold.cluster.state.ShardCommands;
import dev.runfold.engine.catalog.CatalogChange;
import dev.runfold.engine.catalog.CatalogRules;
import dev.runfold.engine.catalog.LoadIds;
import dev.runfold.engine.storage.shard.StagedLoad;

/** Frees the staged rows of loads whose liaison or stage move died without committing or aborting them. */
record AbandonedLoads(Cluster cluster, Submitter submitter, Replicas replicas) {
    void free() {
        abortInShards();
        discardMeasures();
    }

    private void abortInShards() {
        for (ShardContent shard : replicas.shards()) {
            for (StagedLoad load : shard.ifOpen().loads()) {
                if (LoadIds.isAbandoned(load.id())) {
                    submitter.submit(cluster.current(), shard.placement(), ShardCommands.abort(load));
                }
            }
        }
    }

    private void discardMeasures() {
        cluster.current().catalog().pending().forEach((load, measure) -> {
            if (LoadIds.isAbandoned(load)) {
                CatalogChange discard =
                        new CatalogChange.DiscardMeasure(measure.name().group(), load);
                submitter.update(topology -> topology.with(CatalogRules.apply(topology.catalog(), discard))
                        .state());
            }
        });
    }
}
