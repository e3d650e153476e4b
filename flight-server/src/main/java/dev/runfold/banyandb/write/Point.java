package dev.runfold.banyandb.write;

import com.google.common.base.Ascii;
import com.google.protobuf.ByteString;
import com.google.protobuf.CodedOutputStream;
import dev.runfold.banyandb.generated.CommonWire;
import dev.runfold.banyandb.generated.MeasureWire.WriteResponse;
import dev.runfold.banyandb.generated.ModelWire;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.jspecify.annotations.Nullable;

/** One request on its way to a reply. */
final class Point {
    private static final int MAX_REASON_CHARS = 500;

    private final long messageId;
    private final CommonWire.Metadata metadata;
    private final ByteString success;
    private ModelWire.Status status = ModelWire.Status.STATUS_INTERNAL_ERROR;
    private String reason = "";

    /** {@code success} is {@link #successOf} the metadata, which many points share. */
    Point(long messageId, CommonWire.Metadata metadata, ByteString success) {
        this.success = success;
        this.messageId = messageId;
        this.metadata = metadata;
    }

    /** A reply of success, less its message id. */
    static ByteString successOf(CommonWire.Metadata metadata) {
        Point point = new Point(0, metadata, ByteString.EMPTY);
        point.succeed();
        return point.reply().toByteString();
    }

    boolean hasSucceeded() {
        return status == ModelWire.Status.STATUS_SUCCEED;
    }

    /** The encoded {@link #reply} of a point that has succeeded. */
    byte[] success() {
        byte[] bytes = new byte
                [CodedOutputStream.computeUInt64Size(WriteResponse.MESSAGE_ID_FIELD_NUMBER, messageId)
                        + success.size()];
        try {
            CodedOutputStream.newInstance(bytes).writeUInt64(WriteResponse.MESSAGE_ID_FIELD_NUMBER, messageId);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        success.copyTo(bytes, bytes.length - success.size());
        return bytes;
    }

    void succeed() {
        status = ModelWire.Status.STATUS_SUCCEED;
    }

    void refuse(ModelWire.Status status, @Nullable String reason) {
        this.status = status;
        this.reason = Ascii.truncate(String.valueOf(reason), MAX_REASON_CHARS, "...");
    }

    WriteResponse reply() {
        return WriteResponse.newBuilder()
                .setMessageId(messageId)
                .setStatus(status.name())
                .setMetadata(metadata)
                .setReason(reason)
                .build();
    }
}
