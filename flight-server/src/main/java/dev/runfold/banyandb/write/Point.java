package dev.runfold.banyandb.write;

import com.google.common.base.Ascii;
import dev.runfold.banyandb.generated.CommonWire;
import dev.runfold.banyandb.generated.MeasureWire.WriteResponse;
import dev.runfold.banyandb.generated.ModelWire;
import org.jspecify.annotations.Nullable;

/** One request on its way to a reply. */
final class Point {
    private static final int MAX_REASON_CHARS = 500;

    private final long messageId;
    private final CommonWire.Metadata metadata;
    private ModelWire.Status status = ModelWire.Status.STATUS_INTERNAL_ERROR;
    private String reason = "";

    Point(long messageId, CommonWire.Metadata metadata) {
        this.messageId = messageId;
        this.metadata = metadata;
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
