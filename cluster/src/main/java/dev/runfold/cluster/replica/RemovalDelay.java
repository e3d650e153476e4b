package dev.runfold.cluster.replica;

import com.google.common.base.Stopwatch;
import com.google.common.cache.CacheBuilder;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;
import java.time.Duration;
import java.util.List;
import org.apache.ratis.proto.RaftProtos.AppendEntriesRequestProto;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.proto.RaftProtos.RaftGroupIdProto;
import org.apache.ratis.proto.RaftProtos.RaftPeerProto;
import org.apache.ratis.thirdparty.com.google.protobuf.ByteString;

/**
 * Gives the other copies a head start on the entry that begins a copy's removal. Ratis lets no copy with that entry
 * stand for election, but may still need its vote, which it would refuse to all if its log were the longest. Thread-safe.
 */
final class RemovalDelay {
    private static final Duration HEAD_START = Duration.ofMillis(500);

    private final LoadingCache<Leadership, Stopwatch> sinceFirstSent = CacheBuilder.newBuilder()
            .expireAfterAccess(Duration.ofMinutes(1))
            .build(CacheLoader.from(leadership -> Stopwatch.createStarted()));

    private record Leadership(RaftGroupIdProto group, long term) {}

    /** Whether the entries must be refused for now. The leader sends them again, unless the removal is done by then. */
    boolean holdsBack(AppendEntriesRequestProto append) {
        ByteString self = append.getServerRequest().getReplyId();
        for (LogEntryProto entry : append.getEntriesList()) {
            if (entry.hasConfigurationEntry()
                    && contains(entry.getConfigurationEntry().getOldPeersList(), self)
                    && !contains(entry.getConfigurationEntry().getPeersList(), self)) {
                Leadership leadership =
                        new Leadership(append.getServerRequest().getRaftGroupId(), append.getLeaderTerm());
                return sinceFirstSent.getUnchecked(leadership).elapsed().compareTo(HEAD_START) < 0;
            }
        }
        return false;
    }

    private static boolean contains(List<RaftPeerProto> peers, ByteString id) {
        return peers.stream().anyMatch(peer -> peer.getId().equals(id));
    }
}
