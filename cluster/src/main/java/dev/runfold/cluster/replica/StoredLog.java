package dev.runfold.cluster.replica;

import com.google.common.collect.Comparators;
import com.google.common.collect.Lists;
import dev.runfold.engine.storage.file.DurableFiles;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.StringReader;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.proto.RaftProtos.RaftConfigurationProto;
import org.apache.ratis.server.protocol.TermIndex;
import org.jspecify.annotations.Nullable;

/** What the directory of a Raft log holds, read while Ratis does not have it open. */
final class StoredLog {

    private static final String VOTE = "raft-meta";
    private static final String APPLIED_VOTERS = "raft-meta.conf";

    private final Path directory;
    private final TermIndex files;
    /** The segments that follow from the copy's files without a gap, as far as they can be read. */
    private final List<Reading> usable = new ArrayList<>();
    /** The segments to delete: those before a gap that the copy's files cover, and those after any other gap. */
    private final List<Segment> unusable = new ArrayList<>();

    private TermIndex end;
    /** The last entry that any segment holds or names, usable or not. */
    private TermIndex seen;

    private @Nullable String damage;
    private long votersIndex = -1;
    private Set<String> voters = Set.of();

    /** {@code files} is the last entry that the copy's files hold. */
    StoredLog(Path directory, TermIndex files) throws IOException {
        this.directory = directory;
        this.files = files;
        end = files;
        seen = files;
        if (!Files.exists(directory)) {
            return;
        }
        if (Files.exists(directory.resolve(APPLIED_VOTERS))) {
            LogEntryProto applied = LogEntryProto.parseFrom(Files.readAllBytes(directory.resolve(APPLIED_VOTERS)));
            votersIndex = applied.getIndex();
            voters = votersOf(applied.getConfigurationEntry());
        }
        for (Segment segment : Segment.in(directory)) {
            take(new Reading(segment));
        }
        if (next() <= files.getIndex()) {
            dropUsable();
        }
    }

    /** The last entry that the copy has, in its log or its files. */
    TermIndex end() {
        return end;
    }

    /** Raft's voters, or none if the log has a change of them that Ratis has not applied. */
    Set<String> voters() {
        return voters;
    }

    /**
     * Checks the log against its receipt, which it marks if entries are lost, and leaves Ratis a log that it can open.
     * If they are lost for good, it changes nothing.
     */
    void recover(Receipt receipt, boolean onlyCopy) throws IOException {
        boolean hasReceipt = receipt.reached().getIndex() >= 0;
        TermIndex reached = Comparators.max(receipt.reached(), seen);
        boolean cut = reached.compareTo(end) > 0;
        if (hasReceipt && !Files.exists(directory.resolve(VOTE))) {
            throw corrupted(directory.resolve(VOTE)
                    + " is missing, and so are its votes; with an empty data directory the node can join as a new one");
        }
        // With no receipt, damage cannot be told from a write that a crash has torn.
        if (damage != null && (cut ? onlyCopy : !hasReceipt)) {
            throw corrupted(damage
                    + (onlyCopy
                            ? ", and there is no other copy; put a sound file back, or restore a backup"
                            : "; with an empty data directory the node can join as a new one"));
        }
        if (cut && onlyCopy) {
            throw corrupted("its log in " + directory + " has been cut short, at entry " + end.getIndex() + " of "
                    + reached.getIndex() + ", and there is no other copy; restore a backup, or delete "
                    + receipt.file() + " to go on without the lost writes");
        }
        if (cut) {
            receipt.markCut(reached);
        }
        repair();
        if (end.compareTo(receipt.reached()) > 0) {
            // A process that was killed may have left its last entries unsynced.
            if (!usable.isEmpty()) {
                usable.get(usable.size() - 1).sync();
                DurableFiles.syncDirectory(directory);
            }
            receipt.raise(end, voters.size() == 2);
        }
    }

    /** Moves the copy on to a term in which it has voted for itself, so that a leader who hears of it steps down. */
    void skipTerm(String self) throws IOException {
        Properties vote = new Properties();
        vote.load(new StringReader(Files.readString(directory.resolve(VOTE))));
        String next = "term=" + (Long.parseLong(vote.getProperty("term")) + 1) + "\nvotedFor=" + self + "\n";
        Path staged = directory.resolve(VOTE + ".tmp");
        try (FileChannel channel = DurableFiles.create(staged)) {
            DurableFiles.writeFully(channel, ByteBuffer.wrap(next.getBytes(StandardCharsets.UTF_8)));
            channel.force(true);
        }
        DurableFiles.commit(staged, directory.resolve(VOTE));
    }

    private void take(Reading reading) {
        Segment segment = reading.segment;
        TermIndex last = reading.last;
        if (last != null) {
            seen = Comparators.max(seen, segment.isOpen() ? last : TermIndex.valueOf(last.getTerm(), segment.last()));
        }
        if (damage == null && segment.first() != next()) {
            if (segment.first() <= files.getIndex() + 1) {
                dropUsable();
            } else {
                damage = directory + " lacks entry " + Math.max(next(), files.getIndex() + 1);
            }
        }
        if (damage != null) {
            unusable.add(segment);
        } else if (reading.fault != null && segment.last() <= files.getIndex()) {
            dropUsable();
            unusable.add(segment);
        } else {
            damage = reading.fault == null ? null : segment.path() + " is damaged: " + reading.fault;
            if (last == null) {
                unusable.add(segment);
            } else {
                usable.add(reading);
                end = Comparators.max(files, last);
            }
        }
    }

    /** The index that continues the usable segments. */
    private long next() {
        TermIndex last = usable.isEmpty() ? null : usable.get(usable.size() - 1).last;
        return last == null ? -1 : last.getIndex() + 1;
    }

    private void dropUsable() {
        usable.forEach(reading -> unusable.add(reading.segment));
        usable.clear();
        end = files;
    }

    private void repair() throws IOException {
        for (Segment segment : Lists.reverse(unusable)) {
            Files.delete(segment.path());
        }
        if (!usable.isEmpty()) {
            usable.get(usable.size() - 1).dropFaultyEnd();
        }
        if (!unusable.isEmpty() || damage != null) {
            DurableFiles.syncDirectory(directory);
        }
    }

    private static Set<String> votersOf(RaftConfigurationProto conf) {
        return conf.getOldPeersCount() > 0
                ? Set.of()
                : conf.getPeersList().stream()
                        .map(peer -> peer.getId().toStringUtf8())
                        .collect(Collectors.toSet());
    }

    private static RunfoldException corrupted(String message) {
        return new RunfoldException(ErrorCode.DATA_CORRUPTED, message);
    }

    /** A segment, as far as it is sound. */
    private final class Reading {

        private final Segment segment;
        private @Nullable TermIndex last;
        private long bytes = Segment.HEADER_BYTES;
        private @Nullable String fault;
        private Path path;

        Reading(Segment segment) throws IOException {
            this.segment = segment;
            path = segment.path();
            try {
                segment.read(this::add);
                if (!segment.isOpen() && (last == null || last.getIndex() < segment.last())) {
                    fault = "it ends early";
                }
            } catch (FileSystemException | FileNotFoundException e) {
                // A file that cannot be opened may well be sound.
                throw e;
            } catch (IOException | IllegalStateException e) {
                fault = String.valueOf(e.getMessage());
            }
        }

        void dropFaultyEnd() throws IOException {
            if (fault != null && last != null) {
                try (FileChannel channel = FileChannel.open(path, StandardOpenOption.WRITE)) {
                    channel.truncate(bytes).force(true);
                }
                path = Files.move(path, segment.endingAt(last.getIndex()));
            }
        }

        void sync() throws IOException {
            try (FileChannel channel = FileChannel.open(path, StandardOpenOption.WRITE)) {
                channel.force(false);
            }
        }

        private void add(LogEntryProto entry) {
            last = TermIndex.valueOf(entry);
            bytes += Segment.bytes(entry);
            if (entry.hasConfigurationEntry()
                    && entry.getIndex() > votersIndex
                    && !votersOf(entry.getConfigurationEntry()).equals(voters)) {
                voters = Set.of();
            }
        }
    }
}
