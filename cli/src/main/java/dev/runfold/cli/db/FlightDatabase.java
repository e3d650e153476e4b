package dev.runfold.cli.db;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Ascii;
import com.google.common.base.Enums;
import com.google.common.base.Throwables;
import com.google.common.primitives.Longs;
import com.google.protobuf.InvalidProtocolBufferException;
import dev.runfold.engine.Restore;
import dev.runfold.engine.Settings;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.catalog.OnDuplicate;
import dev.runfold.engine.catalog.SqlText;
import dev.runfold.engine.generated.BackupChunk;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.ingest.load.Loading;
import dev.runfold.server.auth.RequestHeaders;
import dev.runfold.server.generated.LoadCommand;
import dev.runfold.server.generated.RestoreCommand;
import dev.runfold.server.generated.RestoreResult;
import dev.runfold.server.wire.Failures;
import io.grpc.Context;
import java.io.ByteArrayInputStream;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.arrow.flight.Action;
import org.apache.arrow.flight.CallHeaders;
import org.apache.arrow.flight.CallOption;
import org.apache.arrow.flight.CallStatus;
import org.apache.arrow.flight.FlightCallHeaders;
import org.apache.arrow.flight.FlightClient;
import org.apache.arrow.flight.FlightClientMiddleware;
import org.apache.arrow.flight.FlightRuntimeException;
import org.apache.arrow.flight.FlightStatusCode;
import org.apache.arrow.flight.FlightStream;
import org.apache.arrow.flight.HeaderCallOption;
import org.apache.arrow.flight.Location;
import org.apache.arrow.flight.Result;
import org.apache.arrow.flight.Ticket;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.VarBinaryVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** A server, over plain Flight: a ticket is a statement, and a put loads a measure. One call at a time. */
public final class FlightDatabase implements Database {
    private static final String CODE = Failures.CODE.name();

    private final BufferAllocator allocator = new RootAllocator();
    private final Location location;
    private final String group;
    private final CallOption headers;
    private final FlightClient client;
    private volatile long lastRowsWritten;

    private FlightDatabase(Location location, byte @Nullable [] trusted, @Nullable String authorization, String group) {
        this.location = location;
        this.group = group;
        CallHeaders sent = new FlightCallHeaders();
        // The cookie, unlike the database header, carries any name.
        sent.insert("cookie", RequestHeaders.setCookie(RequestHeaders.GROUP_COOKIE, group));
        if (authorization != null) {
            sent.insert("authorization", authorization);
        }
        headers = new HeaderCallOption(sent);
        FlightClient.Builder builder = FlightClient.builder(allocator, location).intercept(info -> new Trailers());
        client = (trusted == null ? builder : builder.trustedCertificates(new ByteArrayInputStream(trusted))).build();
    }

    /** Fails at once if the server is not there or refuses the credentials. */
    static FlightDatabase connect(
            Location location, byte @Nullable [] trusted, @Nullable String authorization, String group) {
        FlightDatabase database;
        try {
            database = new FlightDatabase(location, trusted, authorization, group);
        } catch (IllegalArgumentException e) {
            throw new RunfoldException(ErrorCode.INVALID_DATA, "--tls-ca needs a file of PEM certificates", e);
        }
        try {
            database.execute("SELECT 1");
            return database;
        } catch (RunfoldException e) {
            database.close();
            throw e.code() != ErrorCode.UNAUTHENTICATED || authorization != null
                    ? e
                    : new RunfoldException(e.code(), e.getMessage() + "; add --user NAME, or set RUNFOLD_TOKEN");
        }
    }

    @Override
    public String defaultGroup() {
        return group;
    }

    @Override
    public Rows query(String sql) {
        return new StreamRows(client.getStream(new Ticket(sql.getBytes(UTF_8)), headers));
    }

    @Override
    public Loading load(MeasureName measure, @Nullable Measure definition, @Nullable OnDuplicate onDuplicate) {
        LoadCommand command = LoadCommand.newBuilder()
                .setGroup(measure.group())
                .setMeasure(measure.name())
                .setDefinition(definition == null ? "" : SqlText.createMeasure(definition))
                .setOnDuplicate(onDuplicate == null ? "" : onDuplicate.text())
                .build();
        return new FlightLoading(client, headers, command, this::explain);
    }

    @Override
    public void backUp(Consumer<BackupChunk> receiver) {
        // Flight has no other way to end an action whose results are no longer wanted.
        Context.CancellableContext call = Context.current().withCancellation();
        Context previous = call.attach();
        try {
            for (Iterator<Result> results = client.doAction(new Action("Backup"), headers); results.hasNext(); ) {
                receiver.accept(BackupChunk.parseFrom(results.next().getBody()));
            }
        } catch (FlightRuntimeException e) {
            throw explain(e);
        } catch (InvalidProtocolBufferException e) {
            throw new RunfoldException(ErrorCode.INVALID_DATA, "the server's answer is not a backup", e);
        } finally {
            call.detachAndCancel(previous, null);
        }
    }

    /** Checks a backup, and sends it to the server, which shows all of it or nothing. */
    public RestoreResult restore(Path backup) {
        try (VectorSchemaRoot batch = VectorSchemaRoot.of(new VarBinaryVector("chunk", allocator));
                FlightLoading upload =
                        new FlightLoading(client, headers, RestoreCommand.getDefaultInstance(), this::explain)) {
            Restore.read(backup, Settings.defaults(), chunk -> {
                VarBinaryVector chunks = (VarBinaryVector) batch.getVector(0);
                // The last chunk's buffers may still be on their way.
                chunks.allocateNew(chunk.getSerializedSize(), 1);
                chunks.set(0, chunk.toByteArray());
                batch.setRowCount(1);
                upload.add(batch);
            });
            return upload.commit(RestoreResult.parser());
        }
    }

    @Override
    public void close() {
        try {
            client.close();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Whether the server raised the failure, rather than the connection to it. */
    static boolean isFromServer(RunfoldException failure) {
        return failure.getCause() instanceof FlightRuntimeException cause && trailer(cause.status(), CODE) != null;
    }

    private RunfoldException explain(FlightRuntimeException failure) {
        CallStatus status = failure.status();
        String sent = trailer(status, CODE);
        if (sent != null) {
            return new RunfoldException(
                    Enums.getIfPresent(ErrorCode.class, sent).or(ErrorCode.INTERNAL), status.description(), failure);
        }
        if (status.code() == FlightStatusCode.CANCELLED) {
            return new RunfoldException(ErrorCode.CANCELLED, "the call was cancelled", failure);
        }
        String cause =
                Objects.requireNonNullElse(Throwables.getRootCause(failure).getMessage(), status.description());
        String hint = location.getUri().getScheme().endsWith("tls")
                ? "; check that it is running with TLS, and that --tls-ca holds its certificate"
                : "; check that it is running, and whether it needs grpc+tls://";
        return new RunfoldException(
                ErrorCode.UNAVAILABLE,
                "no answer from " + location.getUri().getAuthority() + " (" + Ascii.truncate(cause, 160, "...") + ")"
                        + hint,
                failure);
    }

    private static @Nullable String trailer(CallStatus status, String name) {
        return status.metadata() != null && status.metadata().containsKey(name)
                ? status.metadata().get(name)
                : null;
    }

    private final class Trailers implements FlightClientMiddleware {
        @Override
        public void onBeforeSendingHeaders(CallHeaders outgoing) {
            lastRowsWritten = 0;
        }

        @Override
        public void onHeadersReceived(CallHeaders incoming) {}

        @Override
        public void onCallCompleted(CallStatus status) {
            String written = trailer(status, "runfold-rows-written");
            if (written != null) {
                lastRowsWritten = Objects.requireNonNullElse(Longs.tryParse(written), 0L);
            }
        }
    }

    private final class StreamRows implements Rows {
        private final FlightStream stream;
        private List<String> trace = List.of();
        private volatile boolean cancelled;

        StreamRows(FlightStream stream) {
            this.stream = stream;
        }

        @Override
        public boolean next() {
            boolean more = calling(stream::next);
            ArrowBuf metadata = more ? stream.getLatestMetadata() : null;
            if (metadata != null) {
                trace = UTF_8.decode(metadata.nioBuffer()).toString().lines().toList();
            }
            return more;
        }

        @Override
        public VectorSchemaRoot batch() {
            return calling(stream::getRoot);
        }

        @Override
        public long rowsWritten() {
            return lastRowsWritten;
        }

        @Override
        public List<String> trace() {
            return trace;
        }

        @Override
        public void cancel() {
            cancelled = true;
            stream.cancel("cancelled by the user", null);
        }

        @Override
        public void close() {
            try {
                stream.close();
            } catch (Exception e) {
                LoggerFactory.getLogger(FlightDatabase.class).debug("A result did not close cleanly", e);
            }
        }

        /** A cancelled stream can seem to end well, which must not pass for a whole result. */
        private <T> T calling(Supplier<T> step) {
            try {
                T result = step.get();
                if (!cancelled) {
                    return result;
                }
            } catch (FlightRuntimeException e) {
                if (!cancelled) {
                    throw explain(e);
                }
            }
            throw new RunfoldException(ErrorCode.CANCELLED, "the query was cancelled");
        }
    }
}
