package dev.runfold.server.flight;

import dev.runfold.engine.Engine;
import dev.runfold.engine.Prepared;
import dev.runfold.engine.catalog.Catalog;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.plan.Listings;
import dev.runfold.server.auth.RequestHeaders;
import dev.runfold.server.generated.FinishedUpdate;
import dev.runfold.server.generated.Handle;
import dev.runfold.server.limit.GuardedCall;
import dev.runfold.server.ops.QueryLog;
import dev.runfold.server.wire.Failures;
import dev.runfold.server.wire.PackedQueries;
import dev.runfold.server.wire.SingleRequest;
import io.grpc.BindableService;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import java.util.List;
import java.util.concurrent.Executor;
import org.apache.arrow.flight.impl.Flight;
import org.apache.arrow.flight.impl.FlightServiceGrpc;
import org.apache.arrow.flight.sql.impl.FlightSql.CommandPreparedStatementQuery;
import org.apache.arrow.flight.sql.impl.FlightSql.CommandStatementQuery;
import org.apache.arrow.flight.sql.impl.FlightSql.TicketStatementQuery;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Flight and Flight SQL as gRPC handlers that run only when a message arrives or the client can take more, so no thread
 * waits for a client. Arrow's own binding is not used: it blocks a thread for each upload, for ever if no descriptor
 * comes, reads five messages ahead, and loads a dictionary delta as if it were the whole dictionary.
 */
public final class FlightService implements BindableService {
    static final Metadata.Key<String> SET_COOKIE = Metadata.Key.of("set-cookie", Metadata.ASCII_STRING_MARSHALLER);

    private static final Metadata.Key<String> AUTHORIZATION =
            Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER);

    /** A longer command is not echoed in its FlightInfo: the ticket holds it too, and two copies could pass 4 MiB. */
    private static final int MAX_ECHOED_BYTES = 1 << 20;

    private final Backend backend;

    /** Uploads and listings take their memory from {@code allocator}; {@code executor} frees what ended calls held. */
    public FlightService(
            Engine engine, BufferAllocator allocator, QueryLog log, Executor executor, PackedQueries measureQueries) {
        backend =
                new Backend(engine, allocator, log, executor, measureQueries, new RunningQueries(), new UploadQueue());
    }

    @Override
    public ServerServiceDefinition bindService() {
        Actions actions = new Actions(backend);
        return ServerServiceDefinition.builder(FlightServiceGrpc.getServiceDescriptor())
                .addMethod(FlightServiceGrpc.getHandshakeMethod(), (call, headers) -> handshake(call))
                .addMethod(FlightServiceGrpc.getListFlightsMethod(), SingleRequest.allAtOnce(this::listFlights))
                .addMethod(FlightServiceGrpc.getGetFlightInfoMethod(), SingleRequest.unary(this::getFlightInfo))
                .addMethod(FlightServiceGrpc.getPollFlightInfoMethod(), SingleRequest.unary(this::pollFlightInfo))
                .addMethod(FlightServiceGrpc.getGetSchemaMethod(), SingleRequest.unary(this::getSchema))
                .addMethod(FlightServiceGrpc.getDoGetMethod(), SingleRequest.streaming(this::doGet))
                .addMethod(FlightServiceGrpc.getDoPutMethod(), (call, headers) -> Upload.start(backend, call))
                .addMethod(FlightServiceGrpc.getDoExchangeMethod(), (call, headers) -> {
                    throw Failures.unsupported("DoExchange");
                })
                .addMethod(FlightServiceGrpc.getDoActionMethod(), SingleRequest.streaming(actions::start))
                .addMethod(FlightServiceGrpc.getListActionsMethod(), SingleRequest.allAtOnce(Actions::list))
                .build();
    }

    /** The cookie is for ADBC's Java driver, which leaves its token out of a prepared statement's calls. */
    private static ServerCall.Listener<Flight.HandshakeRequest> handshake(
            ServerCall<Flight.HandshakeRequest, Flight.HandshakeResponse> call) {
        String token = GuardedCall.current().caller().sessionToken();
        Metadata headers = new Metadata();
        headers.put(AUTHORIZATION, "Bearer " + token);
        headers.put(SET_COOKIE, RequestHeaders.setCookie(RequestHeaders.SESSION_COOKIE, token));
        call.sendHeaders(headers);
        call.request(1);
        return new ServerCall.Listener<>() {
            @Override
            public void onMessage(Flight.HandshakeRequest request) {
                call.sendMessage(Flight.HandshakeResponse.getDefaultInstance());
                onHalfClose();
            }

            @Override
            public void onHalfClose() {
                call.close(Status.OK, new Metadata());
            }
        };
    }

    private void listFlights(Flight.Criteria unused, ServerCall<Flight.Criteria, Flight.FlightInfo> call) {
        Catalog catalog = backend.engine().catalog();
        Listings.visibleNames(catalog, Backend.session()).forEach(name -> {
            Flight.FlightDescriptor path = Flight.FlightDescriptor.newBuilder()
                    .setType(Flight.FlightDescriptor.DescriptorType.PATH)
                    .addPath(name.group())
                    .addPath(name.name())
                    .build();
            call.sendMessage(info(path, Schemas.of(catalog, name), Handles.ticket(Handles.allOf(name))));
        });
    }

    /**
     * Runs a Flight SQL statement that returns no rows, because drivers need not fetch its ticket, and may fetch it
     * twice. The answer still has an endpoint, without which ADBC's Java driver fails.
     */
    private Flight.FlightInfo getFlightInfo(Flight.FlightDescriptor descriptor) {
        Handle statement = flightSqlStatementOf(descriptor);
        if (statement == null) {
            return describe(descriptor);
        }
        Prepared prepared = backend.prepare(statement);
        if (prepared.returnsRows()) {
            return info(descriptor, prepared.schema(), Handles.ticket(statement));
        }
        long written = new UpdateSink(backend, statement).runOnce();
        FinishedUpdate finished =
                FinishedUpdate.newBuilder().setRowsWritten(written).build();
        // ADBC gives this number as the cursor's row count.
        return info(descriptor, prepared.schema(), Handles.ticket(finished)).toBuilder()
                .setTotalRecords(written)
                .build();
    }

    /** Analyzes what the descriptor asks for, and runs nothing. */
    private Flight.FlightInfo describe(Flight.FlightDescriptor descriptor) {
        Handle statement = statementOf(descriptor);
        if (statement != null) {
            return info(descriptor, backend.prepare(statement).schema(), Handles.ticket(statement));
        }
        Flight.Ticket ticket =
                Flight.Ticket.newBuilder().setTicket(descriptor.getCmd()).build();
        Listing listing = CatalogListings.of(backend, Command.decode(descriptor.getCmd(), "command"));
        return info(descriptor, listing.schema(), ticket);
    }

    private Flight.PollInfo pollFlightInfo(Flight.FlightDescriptor descriptor) {
        return Flight.PollInfo.newBuilder()
                .setInfo(getFlightInfo(descriptor))
                .setProgress(1)
                .build();
    }

    /** A measure's schema needs any right on its group, since writers want it too. */
    private Flight.SchemaResult getSchema(Flight.FlightDescriptor descriptor) {
        Flight.SchemaResult.Builder result = Flight.SchemaResult.newBuilder();
        if (Command.isPath(descriptor)) {
            MeasureName name = Command.measureOf(descriptor);
            Catalog catalog = backend.engine().catalog();
            if (Backend.session().sees(name.group()) && !catalog.views().containsKey(name)) {
                return result.setSchema(Schemas.toBytes(Schemas.of(catalog, name)))
                        .build();
            }
        }
        return result.setSchema(describe(descriptor).getSchema()).build();
    }

    private Runnable doGet(Flight.Ticket ticket, ServerCall<Flight.Ticket, Flight.FlightData> call) {
        Command command = Command.decode(ticket.getTicket(), "ticket");
        Handle plain = plainStatementOf(command);
        if (plain != null) {
            return Download.start(backend, plain, call);
        }
        if (command.is(TicketStatementQuery.class)) {
            Handle handle = Handles.parse(command.as(TicketStatementQuery.class).getStatementHandle());
            return Download.start(backend, handle, call);
        }
        BatchSender sender = new BatchSender(call);
        if (command.is(FinishedUpdate.class)) {
            sender.start(new Schema(List.of()));
            sender.finish(Download.rowsWritten(command.as(FinishedUpdate.class).getRowsWritten()));
        } else {
            CatalogListings.of(backend, command).sender().accept(sender);
            sender.finish(new Metadata());
        }
        return () -> {};
    }

    /** Null if the descriptor asks for a listing. */
    private @Nullable Handle statementOf(Flight.FlightDescriptor descriptor) {
        if (Command.isPath(descriptor)) {
            return Handles.allOf(Command.measureOf(descriptor));
        }
        Handle plain = plainStatementOf(Command.decode(descriptor.getCmd(), "command"));
        return plain != null ? plain : flightSqlStatementOf(descriptor);
    }

    /** Null unless the command is a statement's text or a BanyanDB query, as plain Flight clients send them. */
    private @Nullable Handle plainStatementOf(Command command) {
        if (command.text() != null) {
            return Handles.of(command.text());
        }
        return backend.measureQueries().isPackedIn(command.message())
                ? Handles.ofMeasureQuery(command.message())
                : null;
    }

    /** Null unless the descriptor is one of Flight SQL's two commands that execute a statement. */
    private static @Nullable Handle flightSqlStatementOf(Flight.FlightDescriptor descriptor) {
        if (Command.isPath(descriptor)) {
            return null;
        }
        Command command = Command.decode(descriptor.getCmd(), "command");
        if (command.is(CommandStatementQuery.class)) {
            CommandStatementQuery query = command.as(CommandStatementQuery.class);
            Command.refuseTransaction(query.getTransactionId());
            return Handles.of(query.getQuery());
        }
        if (command.is(CommandPreparedStatementQuery.class)) {
            return Handles.parse(command.as(CommandPreparedStatementQuery.class).getPreparedStatementHandle());
        }
        return null;
    }

    /** One endpoint with no location, which is all that some clients can read. */
    private static Flight.FlightInfo info(Flight.FlightDescriptor descriptor, Schema schema, Flight.Ticket ticket) {
        return Flight.FlightInfo.newBuilder()
                .setFlightDescriptor(
                        descriptor.getCmd().size() > MAX_ECHOED_BYTES
                                ? descriptor.toBuilder().clearCmd().build()
                                : descriptor)
                .setSchema(Schemas.toBytes(schema))
                .addEndpoint(Flight.FlightEndpoint.newBuilder().setTicket(ticket))
                .setTotalRecords(-1)
                .setTotalBytes(-1)
                .setOrdered(true)
                .build();
    }
}
