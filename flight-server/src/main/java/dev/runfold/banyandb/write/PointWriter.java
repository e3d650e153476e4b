package dev.runfold.banyandb.write;

import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.TextFormat;
import com.google.protobuf.WireFormat;
import dev.runfold.banyandb.generated.CommonWire;
import dev.runfold.banyandb.generated.MeasureWire.WriteRequest;
import dev.runfold.banyandb.generated.MeasureWire.WriteResponse;
import dev.runfold.banyandb.generated.ModelWire;
import dev.runfold.banyandb.wire.Refusals;
import dev.runfold.banyandb.wire.RevisionGate;
import dev.runfold.engine.Engine;
import dev.runfold.engine.access.Right;
import dev.runfold.engine.access.Session;
import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.catalog.Lookup;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.server.auth.Caller;
import dev.runfold.server.ops.QueryLog;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Stores one stream's requests, a round at a time, and keeps the metadata and spec that are in force. */
final class PointWriter {
    private static final Logger LOG = LoggerFactory.getLogger(PointWriter.class);
    /** A round ends at this many values: a row has a place for every column, whether it was sent or not. */
    private static final int ROUND_VALUES = 1 << 18;
    /** Limited because every reply repeats the metadata. */
    private static final int MAX_METADATA_BYTES = 2048;

    private final Engine engine;
    private final QueryLog log;

    private final String user;
    private final Session session;
    private CommonWire.@Nullable Metadata metadata;
    private ByteString success = ByteString.EMPTY;
    private final SentPoint sent = new SentPoint();
    private boolean warned;

    PointWriter(Engine engine, QueryLog log, Caller caller) {
        this.engine = engine;
        this.log = log;

        user = caller.name();
        session = caller.session();
    }

    /**
     * Takes one round's requests from the front, and adds their replies in order. A request that ends the stream does
     * so after those before it are stored and answered.
     */
    void storeRound(Queue<byte[]> requests, Consumer<List<byte[]>> replies) {
        Round round = new Round();
        try {
            while (!requests.isEmpty() && round.values < ROUND_VALUES) {
                round.add(requests.remove());
            }
        } finally {
            round.commit();
            List<byte[]> encoded = new ArrayList<>(round.points.size());
            for (Point point : round.points) {
                encoded.add(
                        point.hasSucceeded()
                                ? point.success()
                                : warnOnce(point.reply()).toByteArray());
            }
            replies.accept(encoded);
        }
    }

    private WriteResponse warnOnce(WriteResponse reply) {
        if (!warned && !reply.getReason().isEmpty()) {
            warned = true;
            LOG.warn(
                    "a write stream's first refused point: user={} status={} reason=\"{}\"",
                    user,
                    reply.getStatus(),
                    TextFormat.escapeBytes(reply.getReasonBytes()));
        }
        return reply;
    }

    /**
     * The request without its unreadable point. If the rest is unreadable too, the stream ends, since later points
     * could go to the wrong measure.
     */
    private static byte[] withoutPoint(byte[] request) {
        ByteString rest = ByteString.EMPTY;
        CodedInputStream in = CodedInputStream.newInstance(request);
        try {
            for (int start = 0, tag = in.readTag(); tag != 0; start = in.getTotalBytesRead(), tag = in.readTag()) {
                in.skipField(tag);
                if (WireFormat.getTagFieldNumber(tag) != WriteRequest.DATA_POINT_FIELD_NUMBER) {
                    rest = rest.concat(ByteString.copyFrom(request, start, in.getTotalBytesRead() - start));
                }
            }
        } catch (IOException e) {
            throw new RunfoldException(ErrorCode.INVALID_DATA, "a write request is malformed: " + e.getMessage(), e);
        }
        return rest.toByteArray();
    }

    /** Requests that are judged by one catalog, which was read after they had all arrived. */
    private final class Round {
        final List<Point> points = new ArrayList<>();
        long values;

        private final Catalog catalog = engine.catalog();
        private final long now = engine.settings().now();
        private final Map<MeasureName, MeasurePoints> byMeasure = new LinkedHashMap<>();
        private @Nullable MeasurePoints current;

        void add(byte[] bytes) {
            String unreadable = null;
            try {
                sent.read(bytes);
            } catch (RunfoldException e) {
                sent.read(withoutPoint(bytes));
                unreadable = e.getMessage();
            }
            CommonWire.Metadata named = sent.metadata;
            if (named != null && !Objects.equals(named, metadata)) {
                Refusals.require(
                        named.getSerializedSize() <= MAX_METADATA_BYTES,
                        "the metadata is longer than that of any measure");
                metadata = named;
                success = Point.successOf(named);
                current = null;
            }

            CommonWire.Metadata target = metadata;
            if (target == null) {
                throw Refusals.invalid("the first request of a write stream needs metadata");
            }
            if (current == null) {
                session.require(Right.WRITE, target.getGroup());
            }
            Point point = new Point(sent.messageId, target, success);
            points.add(point);
            values++;
            if (unreadable != null) {
                point.refuse(ModelWire.Status.STATUS_INTERNAL_ERROR, unreadable);
                return;
            }
            current = current != null ? current : admit(target, point);
            if (current != null) {
                values += current.add(point, sent, target.getModRevision());
            }
        }

        /** The round's points of the measure that the point names; null if the point is refused. */
        private @Nullable MeasurePoints admit(CommonWire.Metadata target, Point point) {
            MeasureName name = new MeasureName(target.getGroup(), target.getName());
            long revision = target.getModRevision();
            ModelWire.Status status = RevisionGate.check(catalog, name, revision);
            if (status == ModelWire.Status.STATUS_SUCCEED) {
                return byMeasure.computeIfAbsent(
                        name, absent -> new MeasurePoints(catalog, Lookup.measure(catalog, name), now));
            } else if (status == ModelWire.Status.STATUS_NOT_FOUND) {
                point.refuse(
                        revision == 0 ? ModelWire.Status.STATUS_INTERNAL_ERROR : status, "there is no measure " + name);
            } else {
                point.refuse(status, "the mod_revision of " + name + " is not " + revision + "; get the measure again");
            }
            return null;
        }

        void commit() {
            byMeasure.values().stream()
                    .filter(own -> !own.isEmpty())
                    .collect(Collectors.groupingBy(own -> own.name().group()))
                    .values()
                    .forEach(ofGroup -> log.rowsWritten(MeasurePoints.storeAll(ofGroup, engine, session)));
        }
    }
}
