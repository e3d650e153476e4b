package dev.runfold.cluster.replica;

import com.google.common.io.MoreFiles;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.CodedOutputStream;
import dev.runfold.engine.storage.file.DurableFiles;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.server.RaftServerConfigKeys;
import org.apache.ratis.server.raftlog.segmented.LogSegment;
import org.apache.ratis.server.raftlog.segmented.LogSegmentPath;

/**
 * One file of a Raft log, and the indexes of the entries that its name promises. Ratis writes a header, and then each
 * entry as a varint length, a message and a checksum. It starts a new file with each term.
 */
record Segment(Path path, long first, long last) {

    static final int HEADER_BYTES = 8;

    private static final long OPEN = Long.MAX_VALUE;
    private static final Pattern NAME = Pattern.compile("log_(?:inprogress_)?(\\d+)(?:-(\\d+))?");

    /** In the order of the log. */
    static List<Segment> in(Path directory) {
        try {
            return MoreFiles.listFiles(directory).stream()
                    .flatMap(Segment::named)
                    .sorted(Comparator.comparingLong(Segment::first))
                    .toList();
        } catch (IOException e) {
            throw DurableFiles.unreadable(directory, e);
        }
    }

    /** How much of a file the entry takes. */
    static long bytes(LogEntryProto entry) {
        int size = entry.getSerializedSize();
        return (long) CodedOutputStream.computeUInt32SizeNoTag(size) + size + Integer.BYTES;
    }

    /** Whether entries are still added to this segment. */
    boolean isOpen() {
        return last == OPEN;
    }

    /** The file's name if this segment ends with that entry. */
    Path endingAt(long index) {
        return isOpen() ? path : path.resolveSibling("log_" + first + "-" + index);
    }

    /** Stops without an error at an entry that the file's end cuts short. */
    void read(Consumer<LogEntryProto> reader) throws IOException {
        LogSegment.readSegmentFile(
                path.toFile(),
                Objects.requireNonNull(LogSegmentPath.matchLogSegment(path)).getStartEnd(),
                RaftSettings.APPEND_BYTES,
                RaftServerConfigKeys.Log.CorruptionPolicy.EXCEPTION,
                null,
                reader);
    }

    /** The term of this segment's entries. It must have at least one. */
    long term() throws IOException {
        try (InputStream file = Files.newInputStream(path)) {
            CodedInputStream in = CodedInputStream.newInstance(file);
            in.skipRawBytes(HEADER_BYTES);
            in.readUInt32();
            if (in.readTag() != LogEntryProto.TERM_FIELD_NUMBER << 3) {
                throw new IOException(path + " does not start with a term");
            }
            return in.readUInt64();
        }
    }

    private static Stream<Segment> named(Path file) {
        Matcher name = NAME.matcher(String.valueOf(file.getFileName()));
        return name.matches()
                ? Stream.of(new Segment(
                        file,
                        Long.parseLong(name.group(1)),
                        name.group(2) == null ? OPEN : Long.parseLong(name.group(2))))
                : Stream.empty();
    }
}
