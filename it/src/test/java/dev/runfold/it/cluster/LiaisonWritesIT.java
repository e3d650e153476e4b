package dev.runfold.it.cluster;

import dev.runfold.engine.Engine;
import dev.runfold.it.writes.WriteCases;
import java.nio.file.Path;

class LiaisonWritesIT extends WriteCases {
    private LocalCluster cluster;

    LiaisonWritesIT() {
        super(13);
    }

    @Override
    protected Engine open(Path directory) {
        cluster = new LocalCluster(directory, null, "", "");
        return cluster.liaison();
    }

    @Override
    protected void close() {
        cluster.close();
    }
}
