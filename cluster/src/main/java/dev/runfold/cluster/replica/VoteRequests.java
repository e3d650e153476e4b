package dev.runfold.cluster.replica;

import java.io.IOException;
import java.util.Objects;
import org.apache.ratis.proto.RaftProtos.AppendEntriesRequestProto;
import org.apache.ratis.proto.RaftProtos.RaftRpcRequestProto;
import org.apache.ratis.proto.RaftProtos.RequestVoteRequestProto;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.server.RaftConfiguration;
import org.apache.ratis.server.RaftServer.Division;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.server.raftlog.RaftLog;
import org.apache.ratis.util.LifeCycle;

/**
 * Lets a copy vote while its group's members change. In Raft, a vote depends only on terms and logs. Ratis also refuses
 * one until a leader has told the copy that it is a member, and to a candidate that the copy has not heard of. If the
 * leader dies before it has told them, the others could never elect the next.
 */
final class VoteRequests {

    private VoteRequests() {}

    /** The request as Ratis must get it. Ratis must have answered one real vote before the next is prepared. */
    static RequestVoteRequestProto prepare(Division division, RequestVoteRequestProto request) throws IOException {
        RequestVoteRequestProto.Builder prepared = request.toBuilder();
        if (!request.getPreVote()
                && request.getCandidateTerm() == division.getInfo().getCurrentTerm()) {
            // The stored vote may name a stand-in, which Ratis would grant a second. It refuses a term that is past.
            return prepared.setCandidateTerm(0).build();
        }
        RaftConfiguration conf = division.getRaftConf();
        TermIndex last = Objects.requireNonNullElse(
                division.getRaftLog().getLastEntryTermIndex(),
                division.getStateMachine().getLastAppliedTermIndex());
        if (conf.getPeer(RaftPeerId.valueOf(request.getServerRequest().getRequestorId())) == null
                && TermIndex.valueOf(request.getCandidateLastEntry()).compareTo(last) > 0) {
            // The stand-in is never this copy, whose own election could store the same vote at any moment.
            conf.getCurrentPeers().stream()
                    .map(RaftPeer::getId)
                    .filter(voter -> !voter.equals(division.getId()))
                    .findFirst()
                    .ifPresent(standIn -> prepared.getServerRequestBuilder().setRequestorId(standIn.toByteString()));
        }
        // The node may have had an earlier copy, whose promises this one keeps only once it has caught up.
        boolean caughtUp = conf.getLogEntryIndex() >= 0 && last.getIndex() >= conf.getLogEntryIndex();
        if (caughtUp && division.getInfo().getLifeCycleState() == LifeCycle.State.STARTING) {
            startVoting(division, prepared.getServerRequest());
        }
        return prepared.build();
    }

    /** Only a heartbeat does that. Ratis takes it from the last leader alone, or from anyone if it knows none. */
    private static void startVoting(Division division, RaftRpcRequestProto fromCandidate) throws IOException {
        RaftPeerId leader = division.getInfo().getLeaderId();
        division.getRaftServer()
                .appendEntries(AppendEntriesRequestProto.newBuilder()
                        .setServerRequest(
                                leader == null
                                        ? fromCandidate
                                        : fromCandidate.toBuilder()
                                                .setRequestorId(leader.toByteString())
                                                .build())
                        .setLeaderTerm(division.getInfo().getCurrentTerm())
                        .setLeaderCommit(RaftLog.INVALID_LOG_INDEX)
                        .build());
    }
}
