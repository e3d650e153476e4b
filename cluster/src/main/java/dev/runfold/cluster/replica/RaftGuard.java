package dev.runfold.cluster.replica;

import dev.runfold.engine.storage.file.DurableFiles;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.function.BiPredicate;
import java.util.function.Function;
import org.apache.ratis.proto.RaftProtos.AppendEntriesRequestProto;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotRequestProto;
import org.apache.ratis.proto.RaftProtos.RaftRpcRequestProto;
import org.apache.ratis.proto.RaftProtos.ReadIndexRequestProto;
import org.apache.ratis.proto.RaftProtos.RequestVoteReplyProto;
import org.apache.ratis.proto.RaftProtos.RequestVoteRequestProto;
import org.apache.ratis.proto.RaftProtos.StartLeaderElectionRequestProto;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.thirdparty.io.grpc.ForwardingServerCall.SimpleForwardingServerCall;
import org.apache.ratis.thirdparty.io.grpc.ForwardingServerCallListener.SimpleForwardingServerCallListener;
import org.apache.ratis.thirdparty.io.grpc.Metadata;
import org.apache.ratis.thirdparty.io.grpc.ServerCall;
import org.apache.ratis.thirdparty.io.grpc.ServerCallHandler;
import org.apache.ratis.thirdparty.io.grpc.ServerInterceptor;
import org.apache.ratis.thirdparty.io.grpc.Status;

/**
 * Lets through only Raft's own messages, and only those for this node. Ratis answers whatever reaches its port, so a
 * node that came back with an empty disk would otherwise vote and acknowledge for its former self as well. Lets a
 * vote out only once it is durable.
 *
 * @param admits whether the group's copy takes the message, and has finished opening for it
 */
record RaftGuard(RaftPeerId self, BiPredicate<RaftGroupId, Object> admits, Function<RaftGroupId, Path> directoryOfVote)
        implements ServerInterceptor {

    @Override
    public <Q, R> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
        return new SimpleForwardingServerCallListener<>(next.startCall(syncingVotes(call), headers)) {
            private boolean refused;

            @Override
            public void onMessage(Q message) {
                if (!refused && !isWelcome(message)) {
                    refused = true;
                    call.close(
                            Status.UNAVAILABLE.withDescription("it is not for a copy that runs here"), new Metadata());
                }
                if (!refused) {
                    super.onMessage(askingForOneMore(message));
                }
            }

            @Override
            public void onHalfClose() {
                if (!refused) {
                    super.onHalfClose();
                }
            }
        };
    }

    /** Ratis replaces the file of its vote, and does not sync the directory. */
    private <Q, R> ServerCall<Q, R> syncingVotes(ServerCall<Q, R> call) {
        return new SimpleForwardingServerCall<>(call) {
            @Override
            public void sendMessage(R message) {
                if (message instanceof RequestVoteReplyProto vote
                        && vote.getServerReply().getSuccess()) {
                    RaftGroupId group = RaftGroupId.valueOf(
                            vote.getServerReply().getRaftGroupId().getId());
                    try {
                        DurableFiles.syncDirectory(directoryOfVote.apply(group));
                    } catch (IOException e) {
                        throw new UncheckedIOException(e);
                    }
                }
                super.sendMessage(message);
            }
        };
    }

    /** A copy that is told to fetch files while Ratis still opens its log would stay "fetching" for ever. */
    private boolean isWelcome(Object message) {
        RaftRpcRequestProto envelope = envelope(message);
        return envelope.getReplyId().equals(self.toByteString())
                && admits.test(RaftGroupId.valueOf(envelope.getRaftGroupId().getId()), message);
    }

    /**
     * A leader sends nothing to a copy whose files end just before its log begins, and tells it to fetch files. The copy
     * would answer that it has them, for ever. So it is told that the log begins one entry later.
     */
    @SuppressWarnings("unchecked") // It returns the type that it was given.
    private static <Q> Q askingForOneMore(Q message) {
        if (!(message instanceof InstallSnapshotRequestProto install) || !install.hasNotification()) {
            return message;
        }
        InstallSnapshotRequestProto.Builder changed = install.toBuilder();
        changed.getNotificationBuilder()
                .getFirstAvailableTermIndexBuilder()
                .setIndex(install.getNotification().getFirstAvailableTermIndex().getIndex() + 1);
        return (Q) changed.build();
    }

    private static RaftRpcRequestProto envelope(Object message) {
        if (message instanceof AppendEntriesRequestProto append) {
            return append.getServerRequest();
        } else if (message instanceof ReadIndexRequestProto read) {
            return read.getServerRequest();
        } else if (message instanceof RequestVoteRequestProto vote) {
            return vote.getServerRequest();
        } else if (message instanceof InstallSnapshotRequestProto install) {
            return install.getServerRequest();
        } else if (message instanceof StartLeaderElectionRequestProto election) {
            return election.getServerRequest();
        }
        return RaftRpcRequestProto.getDefaultInstance();
    }
}
