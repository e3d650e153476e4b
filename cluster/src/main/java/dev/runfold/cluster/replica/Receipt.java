package dev.runfold.cluster.replica;

import dev.runfold.engine.storage.file.DurableFiles;
import dev.runfold.engine.storage.file.FileKind;
import dev.runfold.error.RunfoldException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Objects;
import org.apache.ratis.server.protocol.TermIndex;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * How far a copy's Raft log has been durable, kept outside the log's directory. A copy that has less at its start is
 * <em>cut</em>: others count on entries that it no longer has. It stays so until a leader has sent it as much again.
 *
 * <p>The file is overwritten after each sync of the log, before Raft counts the entries, and is itself synced only
 * seldom. So it is never ahead of the log, but a power cut may leave it behind, torn or gone. Thread-safe.
 *
 * <pre>the last entry's term and index (8 bytes each), whether the group was a pair (1)</pre>
 */
final class Receipt {

    private static final Logger LOG = LoggerFactory.getLogger(Receipt.class);

    private final Path file;
    private TermIndex reached = TermIndex.INITIAL_VALUE;
    private boolean ofPair;
    private boolean unsynced;
    private volatile boolean cut;

    Receipt(Path file) {
        this.file = file;
        try {
            ByteBuffer payload = DurableFiles.read(file, FileKind.RECEIPT);
            reached = TermIndex.valueOf(payload.getLong(), payload.getLong());
            ofPair = payload.get() != 0;
        } catch (RunfoldException e) {
            LOG.debug("the log has no receipt", e);
        }
    }

    Path file() {
        return file;
    }

    /** {@link TermIndex#INITIAL_VALUE} if there is no receipt. */
    synchronized TermIndex reached() {
        return reached;
    }

    boolean isCut() {
        return cut;
    }

    /** The log is known to have reached this entry, and now ends before it. */
    synchronized void markCut(TermIndex lost) throws IOException {
        cut = true;
        if (lost.compareTo(reached) > 0) {
            write(lost, false);
        }
        sync();
    }

    /** Records that the log is durable up to this entry. {@code pair}: the group has two voters, and no change. */
    synchronized void raise(TermIndex entry, boolean pair) {
        if (entry.compareTo(reached) < 0) {
            return;
        }
        cut = false;
        try {
            write(entry, pair);
        } catch (IOException e) {
            LOG.debug("the log has no receipt for its last entry", e);
        }
    }

    /** Lowers the receipt to this entry, because a leader is about to replace what follows it. */
    synchronized void lower(TermIndex kept) throws IOException {
        if (!cut && kept.compareTo(reached) < 0) {
            write(kept, ofPair);
            sync();
        }
    }

    /**
     * A cut copy votes as it would have with its whole log, except in a pair. There nothing commits without the other
     * copy, so that one has every committed entry. If it lacked only a write that was under way, it could otherwise
     * never be elected to mend this one.
     */
    synchronized boolean allowsVoteFor(TermIndex candidatesLast) {
        return !cut || ofPair || candidatesLast.compareTo(reached) >= 0;
    }

    synchronized void sync() throws IOException {
        if (unsynced) {
            try (FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
                channel.force(true);
            }
            DurableFiles.syncDirectory(Objects.requireNonNull(file.getParent()));
            unsynced = false;
        }
    }

    private void write(TermIndex entry, boolean pair) throws IOException {
        reached = entry;
        ofPair = pair;
        byte[] payload = ByteBuffer.allocate(2 * Long.BYTES + 1)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong(entry.getTerm())
                .putLong(entry.getIndex())
                .put((byte) (pair ? 1 : 0))
                .array();
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
            unsynced = true;
            DurableFiles.writeFully(channel, DurableFiles.contents(FileKind.RECEIPT, payload));
        }
    }
}
