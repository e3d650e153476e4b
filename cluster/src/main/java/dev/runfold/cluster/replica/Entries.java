package dev.runfold.cluster.replica;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import dev.runfold.cluster.generated.LogCommand;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.ratis.protocol.Message;
import org.jspecify.annotations.Nullable;

/**
 * Cuts a command into log entries, which Ratis keeps small, and puts them together again. The entries of one command
 * follow each other in the log; if anything else comes between, every copy drops the command whole.
 *
 * <pre>format version (1 byte), the command's id (8), the entry's number and the count (4 each), a piece</pre>
 */
final class Entries {

    static final int MAX_PIECE_BYTES = 256 << 10;

    private static final byte FORMAT = 1;
    private static final int HEADER_BYTES = 17;

    private final List<ByteString> pieces = new ArrayList<>();
    private long commandId;

    static List<Message> split(LogCommand command) {
        byte[] bytes = command.toByteArray();
        long id = ThreadLocalRandom.current().nextLong();
        int count = bytes.length / MAX_PIECE_BYTES + 1;
        List<Message> entries = new ArrayList<>();
        for (int number = 0; number < count; number++) {
            int from = number * MAX_PIECE_BYTES;
            int length = Math.min(MAX_PIECE_BYTES, bytes.length - from);
            entries.add(message(ByteBuffer.allocate(HEADER_BYTES + length)
                    .put(FORMAT)
                    .putLong(id)
                    .putInt(number)
                    .putInt(count)
                    .put(bytes, from, length)
                    .array()));
        }
        return entries;
    }

    static Message message(byte[] bytes) {
        return Message.valueOf(org.apache.ratis.thirdparty.com.google.protobuf.UnsafeByteOperations.unsafeWrap(bytes));
    }

    /** Takes the next entry, and returns the command if that completes one. */
    @Nullable
    LogCommand add(ByteBuffer entry) throws InvalidProtocolBufferException {
        if (entry.get() != FORMAT) {
            throw new RunfoldException(ErrorCode.FORMAT_TOO_NEW, "its log was written by a newer Runfold");
        }
        long id = entry.getLong();
        int number = entry.getInt();
        int count = entry.getInt();
        if (id != commandId || number != pieces.size()) {
            pieces.clear();
        }
        commandId = id;
        if (number == pieces.size()) {
            pieces.add(ByteString.copyFrom(entry));
        }
        if (pieces.size() < count) {
            return null;
        }
        LogCommand command = LogCommand.parseFrom(ByteString.copyFrom(pieces));
        pieces.clear();
        return command;
    }

    /** Whether only some entries of a command have come, so that a restart must not begin after the last entry. */
    boolean hasPartialCommand() {
        return !pieces.isEmpty();
    }

    void discardPartialCommand() {
        pieces.clear();
    }
}
