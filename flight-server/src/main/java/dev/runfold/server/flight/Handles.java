package dev.runfold.server.flight;

import com.google.protobuf.Any;
import com.google.protobuf.ByteString;
import com.google.protobuf.Message;
import dev.runfold.engine.catalog.MeasureName;
import dev.runfold.engine.catalog.SqlText;
import dev.runfold.engine.expr.Expr;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.memory.DataType;
import dev.runfold.server.generated.FinishedUpdate;
import dev.runfold.server.generated.Handle;
import dev.runfold.server.generated.Parameter;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.arrow.flight.impl.Flight;
import org.apache.arrow.flight.sql.impl.FlightSql.TicketStatementQuery;

/** Makes and reads the tickets and prepared statements that clients hold. */
final class Handles {
    private Handles() {}

    static Handle of(String sql) {
        return Handle.newBuilder()
                .setSql(sql)
                .setDefaultGroup(Backend.session().defaultGroup())
                .build();
    }

    static Handle allOf(MeasureName measure) {
        return of("SELECT * FROM " + SqlText.measure(measure));
    }

    static Handle ofMeasureQuery(Any request) {
        return of("QueryRequest").toBuilder()
                .setMeasureQuery(request.getValue())
                .build();
    }

    static Handle parse(ByteString bytes) {
        return Command.parse(Handle.parser(), bytes, "statement handle");
    }

    static Flight.Ticket ticket(Handle handle) {
        Handle run = handle.toBuilder()
                .setRun(ThreadLocalRandom.current().nextLong())
                .build();
        TicketStatementQuery query = TicketStatementQuery.newBuilder()
                .setStatementHandle(run.toByteString())
                .build();
        return packed(query);
    }

    static Flight.Ticket ticket(FinishedUpdate update) {
        return packed(update);
    }

    private static Flight.Ticket packed(Message message) {
        return Flight.Ticket.newBuilder()
                .setTicket(Any.pack(message).toByteString())
                .build();
    }

    static Handle bind(Handle handle, List<Expr.Literal> parameters) {
        return handle.toBuilder()
                .clearParameters()
                .addAllParameters(parameters.stream().map(Handles::encode).toList())
                .build();
    }

    static List<Expr.Literal> parameters(Handle handle) {
        return handle.getParametersList().stream().map(Handles::decode).toList();
    }

    private static Parameter encode(Expr.Literal literal) {
        Object value = literal.value();
        if (value == null) {
            return Parameter.getDefaultInstance();
        }
        Parameter.Builder empty = Parameter.newBuilder();
        Parameter.Builder filled = switch (literal.type().kind()) {
            case INT -> empty.setIntValue((Long) value);
            case FLOAT -> empty.setFloatValue((Double) value);
            case BOOL -> empty.setBoolValue((Boolean) value);
            case TIMESTAMP -> empty.setTimestampValue((Long) value);
            case STRING -> empty.setStringValue((String) value);
            case INTERVAL -> empty.setIntervalValue((Long) value);
            case FLOAT_ARRAY, TIMESTAMP_ARRAY, ARRAY, STRUCT, MAP ->
                throw new RunfoldException(ErrorCode.TYPE_MISMATCH, "a parameter cannot be " + literal.type());
            case BINARY -> empty.setBinaryValue((ByteString) value);
            case STRING_ARRAY ->
                empty.setStringArray(Parameter.Strings.newBuilder().addAllValues(elements(value, String.class)));
            case INT_ARRAY -> empty.setIntArray(Parameter.Ints.newBuilder().addAllValues(elements(value, Long.class)));
        };
        return filled.build();
    }

    private static <T> List<T> elements(Object array, Class<T> type) {
        return ((List<?>) array).stream().map(type::cast).toList();
    }

    private static Expr.Literal decode(Parameter parameter) {
        return switch (parameter.getValueCase()) {
            case INT_VALUE -> new Expr.Literal(DataType.INT, parameter.getIntValue());
            case FLOAT_VALUE -> new Expr.Literal(DataType.FLOAT, parameter.getFloatValue());
            case BOOL_VALUE -> new Expr.Literal(DataType.BOOL, parameter.getBoolValue());
            case TIMESTAMP_VALUE -> new Expr.Literal(DataType.TIMESTAMP, parameter.getTimestampValue());
            case INTERVAL_VALUE -> new Expr.Literal(DataType.INTERVAL, parameter.getIntervalValue());
            case STRING_VALUE -> new Expr.Literal(DataType.STRING, parameter.getStringValue());
            case BINARY_VALUE -> new Expr.Literal(DataType.BINARY, parameter.getBinaryValue());
            case STRING_ARRAY ->
                new Expr.Literal(
                        DataType.STRING_ARRAY,
                        List.copyOf(parameter.getStringArray().getValuesList()));
            case INT_ARRAY ->
                new Expr.Literal(
                        DataType.INT_ARRAY, List.copyOf(parameter.getIntArray().getValuesList()));
            case VALUE_NOT_SET -> new Expr.Literal(DataType.STRING, null);
        };
    }
}
