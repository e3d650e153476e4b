package dev.runfold.cluster.replica;

import com.google.common.collect.Interner;
import com.google.common.collect.Interners;
import dev.runfold.cluster.net.Backoff;
import dev.runfold.engine.storage.file.DurableFiles;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.ratis.proto.RaftProtos.AppendEntriesReplyProto;
import org.apache.ratis.proto.RaftProtos.AppendEntriesRequestProto;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotRequestProto;
import org.apache.ratis.proto.RaftProtos.RaftRpcReplyProto;
import org.apache.ratis.proto.RaftProtos.RaftRpcRequestProto;
import org.apache.ratis.proto.RaftProtos.ReadIndexRequestProto;
import org.apache.ratis.proto.RaftProtos.RequestVoteReplyProto;
import org.apache.ratis.proto.RaftProtos.RequestVoteRequestProto;
import org.apache.ratis.proto.RaftProtos.StartLeaderElectionRequestProto;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.RaftServer.Division;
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
 * vote or an acknowledgement out only once it is durable. Thread-safe.
 */
final class RaftGuard implements ServerInterceptor {
    private final Supplier<RaftServer> server;
    private final BiPredicate<RaftGroupId, Object> admits;
    private final Predicate<RaftGroupId> isStopped;
    private final RemovalDelay removalDelay = new RemovalDelay();

    /** Ratis checks entries under its lock but appends them outside it, so a vote or other entries could intervene. */
    private final Interner<RaftGroupId> logLocks = Interners.newWeakInterner();

    /**
     * @param admits whether the group's copy takes the message, and has finished opening for it
     * @param isStopped whether a fault keeps the group's copy from running, which may last
     */
    RaftGuard(Supplier<RaftServer> server, BiPredicate<RaftGroupId, Object> admits, Predicate<RaftGroupId> isStopped) {
        this.server = server;
        this.admits = admits;
        this.isStopped = isStopped;
    }

    @Override
    public <Q, R> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
        return new SimpleForwardingServerCallListener<>(next.startCall(checkingReplies(call), headers)) {
            /** The call has been refused or answered. */
            private boolean over;

            @Override
            public void onMessage(Q message) {
                if (over) {
                    return;
                }
                if (!accepts(message)) {
                    refuse(message);
                } else if (needsLog(message)) {
                    synchronized (logLocks.intern(groupOf(message))) {
                        pass(message);
                    }
                } else {
                    pass(message);
                }
            }

            @Override
            public void onHalfClose() {
                if (!over) {
                    super.onHalfClose();
                }
            }

            @SuppressWarnings("unchecked") // It passes the type that it was given.
            private void pass(Q message) {
                if (!(message instanceof RequestVoteRequestProto vote)) {
                    super.onMessage(askingForOneMore(message));
                    return;
                }
                try {
                    super.onMessage((Q) VoteRequests.prepare(server.get().getDivision(groupOf(vote)), vote));
                } catch (IOException | IllegalStateException closed) {
                    refuse(message);
                    return;
                }
                over = true;
                // Ratis gets a call's only request at the half-close, which must come under the same lock.
                super.onHalfClose();
            }

            private void refuse(Q message) {
                // After each refusal a leader opens two streams, and never closes the one that was not refused.
                if (message instanceof AppendEntriesRequestProto && isStopped.test(groupOf(message))) {
                    // Ratis's listener would have asked for the next message. Without that the stream stalls.
                    call.request(1);
                    return;
                }
                over = true;
                call.close(Status.UNAVAILABLE.withDescription("no copy here takes it now"), new Metadata());
            }
        };
    }

    private <Q, R> ServerCall<Q, R> checkingReplies(ServerCall<Q, R> call) {
        return new SimpleForwardingServerCall<>(call) {
            @Override
            @SuppressWarnings("unchecked") // It sends the type that it was given.
            public void sendMessage(R message) {
                if (message instanceof RequestVoteReplyProto vote
                        && vote.getServerReply().getSuccess()) {
                    syncVote(vote);
                    // A candidate would not count the vote of an empty log. A log that lost entries is known by its
                    // receipt, so this one is only new, and its vote may be the one that makes the majority.
                    super.sendMessage((R) vote.toBuilder().clearLastEntry().build());
                } else if (!(message instanceof AppendEntriesReplyProto append) || awaitFlush(append)) {
                    super.sendMessage(message);
                }
            }
        };
    }

    /** Ratis replaces the file of its vote, and does not sync the directory. */
    private void syncVote(RequestVoteReplyProto vote) {
        try {
            DurableFiles.syncDirectory(sender(vote.getServerReply())
                    .getRaftStorage()
                    .getStorageDir()
                    .getCurrentDir()
                    .toPath());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /**
     * Whether the entries that a reply acknowledges are on disk, for which it waits. Ratis does not wait for those that
     * it is sent a second time, or that take the place of others.
     */
    private boolean awaitFlush(AppendEntriesReplyProto reply) {
        try {
            Division division = sender(reply.getServerReply());
            Backoff backoff = new Backoff(Backoff.DEFAULT_LIMIT);
            while (division.getRaftLog().getFlushIndex() < reply.getMatchIndex()) {
                if (!division.getInfo().isAlive() || !backoff.again()) {
                    return false;
                }
            }
            return true;
        } catch (IOException closed) {
            return false;
        }
    }

    private Division sender(RaftRpcReplyProto reply) throws IOException {
        return server.get()
                .getDivision(RaftGroupId.valueOf(reply.getRaftGroupId().getId()));
    }

    /**
     * Whether the message is for a copy here that has finished opening. One that is told to fetch files while Ratis
     * still opens its log would stay "fetching" for ever.
     */
    private boolean accepts(Object message) {
        return envelope(message).getReplyId().equals(server.get().getId().toByteString())
                && admits.test(groupOf(message), message)
                && !(message instanceof AppendEntriesRequestProto append && removalDelay.holdsBack(append));
    }

    /** Whether the message changes the log, or gets a promise that rests on where the log ends. */
    private static boolean needsLog(Object message) {
        return (message instanceof AppendEntriesRequestProto append && append.getEntriesCount() > 0)
                || (message instanceof RequestVoteRequestProto vote && !vote.getPreVote())
                || message instanceof InstallSnapshotRequestProto;
    }

    private static RaftGroupId groupOf(Object message) {
        return RaftGroupId.valueOf(envelope(message).getRaftGroupId().getId());
    }

    /**
     * A leader sends nothing to a copy whose files end just before its log begins, and tells it to fetch files. The
     * copy would answer that it has them, for ever. So it is told that the log begins one entry later.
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
