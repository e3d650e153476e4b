package dev.runfold.engine.exec.exchange;

import com.google.common.base.Preconditions;
import com.google.common.collect.Lists;
import dev.runfold.engine.exec.window.WindowColumns;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Failures;
import dev.runfold.engine.function.aggregate.AggregateCall;
import dev.runfold.engine.function.aggregate.AggregateFunctions;
import dev.runfold.engine.function.window.WindowCall;
import dev.runfold.engine.function.window.WindowFrame;
import dev.runfold.engine.function.window.WindowFunction;
import dev.runfold.engine.function.window.WindowFunctions;
import dev.runfold.frame.generated.FrameBoundMessage;
import dev.runfold.frame.generated.WindowCallMessage;
import dev.runfold.frame.generated.WindowWork;
import java.util.List;

/** A fragment's window as a protobuf message. */
final class WindowCodec {
    private WindowCodec() {}

    static WindowWork encode(Fragment.WindowWork work) {
        WindowColumns window = work.window();
        return WindowWork.newBuilder()
                .setRows(FragmentCodec.encodeRows(work.rows()))
                .setWidth(window.width())
                .addAllPartition(FragmentCodec.encodeAll(window.partition()))
                .addAllOrder(FragmentCodec.encodeOrder(window.order()))
                .addAllCalls(Lists.transform(window.calls(), WindowCodec::encodeCall))
                .setCondition(FragmentCodec.encode(window.condition()))
                .build();
    }

    static Fragment.WindowWork decode(WindowWork message) {
        Fragment.RowsWork rows = FragmentCodec.decodeRows(message.getRows());
        return new Fragment.WindowWork(
                new WindowColumns(
                        rows.outputs(),
                        Preconditions.checkPositionIndex(
                                message.getWidth(), rows.outputs().size()),
                        FragmentCodec.decodeAll(message.getPartitionList()),
                        FragmentCodec.decodeOrder(message.getOrderList()),
                        message.getCallsList().stream()
                                .map(WindowCodec::decodeCall)
                                .toList(),
                        FragmentCodec.decode(message.getCondition())),
                rows.order());
    }

    private static WindowCallMessage encodeCall(WindowCall call) {
        WindowCallMessage.Builder message = WindowCallMessage.newBuilder()
                .setByRange(call.frame().byRange())
                .setStart(encodeBound(call.frame().start()))
                .setEnd(encodeBound(call.frame().end()));
        if (call.frame().exclusion() != WindowFrame.Exclusion.NO_OTHERS) {
            message.setExclusion(call.frame().exclusion().name());
        }
        if (call instanceof WindowCall.Positional positional) {
            return message.setPositional(positional.function().signature().name())
                    .addAllArguments(FragmentCodec.encodeAll(positional.arguments()))
                    .setIgnoresNulls(positional.ignoresNulls())
                    .build();
        }
        AggregateCall aggregate = ((WindowCall.Aggregate) call).call();
        return message.setAggregate(aggregate.function().id())
                .addAllArguments(FragmentCodec.encodeAll(aggregate.arguments()))
                .addAllOrder(FragmentCodec.encodeOrder(aggregate.order()))
                .build();
    }

    private static WindowCall decodeCall(WindowCallMessage message) {
        WindowFrame frame = new WindowFrame(
                message.getByRange(),
                decodeBound(message.getStart()),
                decodeBound(message.getEnd()),
                message.getExclusion().isEmpty()
                        ? WindowFrame.Exclusion.NO_OTHERS
                        : WindowFrame.Exclusion.valueOf(message.getExclusion()));
        List<Expr> arguments = FragmentCodec.decodeAll(message.getArgumentsList());
        if (message.hasAggregate()) {
            return new WindowCall.Aggregate(
                    new AggregateCall(
                            AggregateFunctions.byId(message.getAggregate()),
                            arguments,
                            FragmentCodec.decodeOrder(message.getOrderList())),
                    frame);
        }
        WindowFunction function = WindowFunctions.find(message.getPositional());
        if (function == null) {
            throw new IllegalArgumentException(
                    "there is no window function " + Failures.quote(message.getPositional()));
        }
        function.check(arguments);
        return new WindowCall.Positional(function, arguments, message.getIgnoresNulls(), frame);
    }

    private static FrameBoundMessage encodeBound(WindowFrame.Bound bound) {
        FrameBoundMessage.Builder message =
                FrameBoundMessage.newBuilder().setEdge(bound.edge().name());
        return (bound.offset() == null ? message : message.setOffset(FragmentCodec.encode(bound.offset()))).build();
    }

    private static WindowFrame.Bound decodeBound(FrameBoundMessage message) {
        return new WindowFrame.Bound(
                WindowFrame.Edge.valueOf(message.getEdge()),
                message.hasOffset() ? FragmentCodec.decode(message.getOffset()) : null);
    }
}
