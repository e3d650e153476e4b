package dev.runfold.server.flight;

import com.google.protobuf.Any;
import com.google.protobuf.Message;
import dev.runfold.engine.Prepared;
import dev.runfold.server.auth.RequestHeaders;
import dev.runfold.server.generated.Handle;
import dev.runfold.server.limit.GuardedCall;
import dev.runfold.server.wire.Failures;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.Status;
import java.util.List;
import org.apache.arrow.flight.ActionType;
import org.apache.arrow.flight.FlightConstants;
import org.apache.arrow.flight.impl.Flight;
import org.apache.arrow.flight.impl.Flight.SetSessionOptionsResult.ErrorValue;
import org.apache.arrow.flight.sql.FlightSqlUtils;
import org.apache.arrow.flight.sql.impl.FlightSql;
import org.apache.arrow.flight.sql.impl.FlightSql.ActionCreatePreparedStatementRequest;
import org.apache.arrow.flight.sql.impl.FlightSql.ActionCreatePreparedStatementResult;
import org.jspecify.annotations.Nullable;

/** DoAction: prepared statements, cancellation, backups and session options. A session lives in client cookies. */
final class Actions {
    private static final List<ActionType> TYPES = List.of(
            FlightSqlUtils.FLIGHT_SQL_CREATE_PREPARED_STATEMENT,
            FlightSqlUtils.FLIGHT_SQL_CLOSE_PREPARED_STATEMENT,
            FlightConstants.CANCEL_FLIGHT_INFO,
            new ActionType("CancelQuery", "The older form of CancelFlightInfo."),
            FlightConstants.SET_SESSION_OPTIONS,
            FlightConstants.GET_SESSION_OPTIONS,
            FlightConstants.CLOSE_SESSION,
            BackupStream.TYPE);

    private final Backend backend;

    Actions(Backend backend) {
        this.backend = backend;
    }

    static void list(Flight.Empty unused, ServerCall<Flight.Empty, Flight.ActionType> call) {
        TYPES.forEach(type -> call.sendMessage(Flight.ActionType.newBuilder()
                .setType(type.getType())
                .setDescription(type.getDescription())
                .build()));
    }

    Runnable start(Flight.Action action, ServerCall<Flight.Action, Flight.Result> call) {
        if (action.getType().equals(BackupStream.TYPE.getType())) {
            return BackupStream.start(backend, call);
        }
        Message result = answer(action, call);
        if (result != null) {
            call.sendMessage(
                    Flight.Result.newBuilder().setBody(result.toByteString()).build());
        }
        return () -> call.close(Status.OK, new Metadata());
    }

    private @Nullable Message answer(Flight.Action action, ServerCall<?, ?> call) {
        return switch (action.getType()) {
            case "CreatePreparedStatement" ->
                Any.pack(prepare(
                        Command.decode(action.getBody(), "action").as(ActionCreatePreparedStatementRequest.class)));
            case "ClosePreparedStatement" -> null;
            case "CancelFlightInfo" ->
                cancelFlightInfo(Command.parse(Flight.CancelFlightInfoRequest.parser(), action.getBody(), "action"));
            case "CancelQuery" -> Any.pack(cancelQuery(Command.decode(action.getBody(), "action")));
            case "SetSessionOptions" ->
                setOptions(Command.parse(Flight.SetSessionOptionsRequest.parser(), action.getBody(), "action"), call);
            case "GetSessionOptions" ->
                Flight.GetSessionOptionsResult.newBuilder()
                        .putSessionOptions("catalog", option(CatalogListings.CATALOG))
                        .putSessionOptions("schema", option(Backend.session().defaultGroup()))
                        .build();
            case "CloseSession" -> {
                setDefaultGroup("", call);
                yield Flight.CloseSessionResult.newBuilder()
                        .setStatus(Flight.CloseSessionResult.Status.CLOSED)
                        .build();
            }
            default -> throw Failures.unsupported("the action " + action.getType());
        };
    }

    private ActionCreatePreparedStatementResult prepare(ActionCreatePreparedStatementRequest request) {
        Command.refuseTransaction(request.getTransactionId());
        Handle handle = Handles.of(request.getQuery());
        Prepared prepared = backend.prepare(handle);
        return ActionCreatePreparedStatementResult.newBuilder()
                .setPreparedStatementHandle(handle.toByteString())
                .setDatasetSchema(Schemas.toBytes(prepared.schema()))
                .setParameterSchema(Schemas.toBytes(
                        Schemas.ofParameters(prepared.statement().parameterTypes())))
                .setIsUpdate(!prepared.returnsRows())
                .build();
    }

    private Flight.CancelFlightInfoResult cancelFlightInfo(Flight.CancelFlightInfoRequest request) {
        return Flight.CancelFlightInfoResult.newBuilder()
                .setStatus(
                        cancel(request.getInfo())
                                ? Flight.CancelStatus.CANCEL_STATUS_CANCELLED
                                : Flight.CancelStatus.CANCEL_STATUS_NOT_CANCELLABLE)
                .build();
    }

    @SuppressWarnings("deprecation") // Older clients know no other way.
    private Message cancelQuery(Command command) {
        Flight.FlightInfo info = Command.parse(
                Flight.FlightInfo.parser(),
                command.as(FlightSql.ActionCancelQueryRequest.class).getInfo(),
                "action");
        return FlightSql.ActionCancelQueryResult.newBuilder()
                .setResult(
                        cancel(info)
                                ? FlightSql.ActionCancelQueryResult.CancelResult.CANCEL_RESULT_CANCELLED
                                : FlightSql.ActionCancelQueryResult.CancelResult.CANCEL_RESULT_NOT_CANCELLABLE)
                .build();
    }

    private boolean cancel(Flight.FlightInfo info) {
        if (info.getEndpointCount() == 0) {
            return false;
        }
        Command ticket = Command.decode(info.getEndpoint(0).getTicket().getTicket(), "ticket");
        if (!ticket.is(FlightSql.TicketStatementQuery.class)) {
            return false;
        }
        Handle handle =
                Handles.parse(ticket.as(FlightSql.TicketStatementQuery.class).getStatementHandle());
        return backend.running().cancel(GuardedCall.current().caller().name(), handle);
    }

    private Flight.SetSessionOptionsResult setOptions(Flight.SetSessionOptionsRequest request, ServerCall<?, ?> call) {
        Flight.SetSessionOptionsResult.Builder result = Flight.SetSessionOptionsResult.newBuilder();
        request.getSessionOptionsMap().forEach((name, value) -> {
            ErrorValue error = check(name, value);
            if (error != null) {
                result.putErrors(
                        name,
                        Flight.SetSessionOptionsResult.Error.newBuilder()
                                .setValue(error)
                                .build());
            } else if (name.equals("schema")) {
                setDefaultGroup(value.getStringValue(), call);
            }
        });
        return result.build();
    }

    /** An option with no value goes back to its default. */
    private @Nullable ErrorValue check(String name, Flight.SessionOptionValue value) {
        String text = value.getStringValue();
        boolean valid;
        if (name.equals("catalog")) {
            valid = CatalogListings.isOurs(text);
        } else if (name.equals("schema")) {
            valid = text.isEmpty()
                    || (backend.engine().catalog().groups().containsKey(text)
                            && Backend.session().sees(text));
        } else {
            return ErrorValue.INVALID_NAME;
        }
        boolean isText = value.hasStringValue() || value.equals(Flight.SessionOptionValue.getDefaultInstance());
        return valid && isText ? null : ErrorValue.INVALID_VALUE;
    }

    private static void setDefaultGroup(String group, ServerCall<?, ?> call) {
        Metadata headers = new Metadata();
        headers.put(FlightService.SET_COOKIE, RequestHeaders.setCookie(RequestHeaders.GROUP_COOKIE, group));
        call.sendHeaders(headers);
    }

    private static Flight.SessionOptionValue option(String value) {
        return Flight.SessionOptionValue.newBuilder().setStringValue(value).build();
    }
}
