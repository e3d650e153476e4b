package dev.runfold.cluster.replica;

import dev.runfold.cluster.generated.Placement;
import dev.runfold.cluster.net.Cluster;
import dev.runfold.cluster.state.Layouts;
import dev.runfold.cluster.state.Topology;
import dev.runfold.engine.catalog.Group;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.storage.compact.MergePolicy;
import java.time.Duration;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Says which points a node may delete. A node that was away may know a ttl that has since grown, so it goes only by a
 * state that the catalog's quorum has confirmed, and by the time of that confirmation. Thread-safe.
 */
public final class Retention {

    /** A liaison whose clock is behind still asks for points that have just expired here. */
    private static final long SKEW_NANOS = Duration.ofMinutes(1).toNanos();

    private final Cluster cluster;
    private final LongSupplier clock;
    private volatile @Nullable Confirmed confirmed;

    private record Confirmed(Topology topology, long time) {}

    public Retention(Cluster cluster, LongSupplier clock) {
        this.cluster = cluster;
        this.clock = clock;
    }

    public void confirm() {
        long time = clock.getAsLong();
        confirmed = new Confirmed(cluster.confirmed(), time);
    }

    /** {@code writtenUnder} is the newest state under which any of the points to be judged was written. */
    long oldestWanted(Placement placement, Measure measure, MergePolicy policy, long writtenUnder) {
        Topology topology = cluster.current();
        Group group = topology.group(placement.getGroup());
        if (group == null || topology.version() < writtenUnder) {
            return Long.MIN_VALUE;
        }
        Confirmed known = confirmed;
        long live = known == null || !group.equals(known.topology().group(group.id()))
                ? Long.MIN_VALUE
                : group.oldestLiveTime(measure, known.time() - (policy == MergePolicy.COMPACT ? 0 : SKEW_NANOS));
        return measure.changesStage()
                ? Math.max(live, Layouts.keepFrom(topology.layout(group.id()), placement.getStage()))
                : live;
    }
}
