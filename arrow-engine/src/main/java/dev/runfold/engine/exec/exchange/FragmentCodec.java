package dev.runfold.engine.exec.exchange;

import com.google.common.base.Enums;
import com.google.common.base.Preconditions;
import com.google.common.collect.Lists;
import com.google.protobuf.ByteString;
import dev.runfold.engine.catalog.Measure;
import dev.runfold.engine.catalog.TimeRange;
import dev.runfold.engine.exec.fold.BucketOrder;
import dev.runfold.engine.exec.fold.Fold;
import dev.runfold.engine.exec.scan.ScanFilter;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Failures;
import dev.runfold.engine.expr.Lambda;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.expr.SortKey;
import dev.runfold.engine.expr.Values;
import dev.runfold.engine.function.aggregate.AggregateFunction;
import dev.runfold.engine.function.aggregate.AggregateFunctions;
import dev.runfold.engine.function.aggregate.StateSpec;
import dev.runfold.engine.function.scalar.ScalarFunctions;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import dev.runfold.frame.generated.ExprMessage;
import dev.runfold.frame.generated.ExprStep;
import dev.runfold.frame.generated.FoldWork;
import dev.runfold.frame.generated.FragmentMessage;
import dev.runfold.frame.generated.RowsWork;
import dev.runfold.frame.generated.SortKeyMessage;
import dev.runfold.frame.generated.StateMessage;
import dev.runfold.memory.Account;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.List;

/** A fragment as a protobuf message, for a shard in another process. */
public final class FragmentCodec {

    private FragmentCodec() {}

    public static FragmentMessage encode(Fragment fragment) {
        FragmentMessage.Builder message = FragmentMessage.newBuilder()
                .setIdentity(fragment.identity())
                .setCatalogRevision(fragment.catalogRevision())
                .setMeasureId(fragment.measure().id())
                .setLaterTags(fragment.measure().laterTags())
                .setFirstTime(fragment.range().first())
                .setLastTime(fragment.range().last())
                .setFilter(encode(fragment.filter().condition()))
                .setSiblings(fragment.siblings());
        if (fragment.work() instanceof Fragment.RowsWork rows) {
            return message.setRows(encodeRows(rows)).build();
        } else if (fragment.work() instanceof Fragment.WindowWork windowed) {
            return message.setWindow(WindowCodec.encode(windowed)).build();
        }
        Fold fold = ((Fragment.FoldWork) fragment.work()).fold();
        FoldWork.Builder work = FoldWork.newBuilder()
                .addAllKeys(encodeAll(fold.keys()))
                .setDescending(fold.order().descending())
                .setRows(fold.order().rows())
                .setIgnoresRepeats(fold.ignoresRepeats());
        if (fold.bucket() != null) {
            work.setBucket(encode(fold.bucket()));
        }
        for (StateSpec state : fold.states()) {
            work.addStates(StateMessage.newBuilder()
                    .addAllFunctions(Lists.transform(state.functions(), AggregateFunction::id))
                    .addAllInputs(encodeAll(state.inputs()))
                    .addAllOrder(encodeOrder(state.order())));
        }
        return message.setFold(work).build();
    }

    /** {@code measure} is the one with the message's id, at its catalog revision or a later one. */
    public static Fragment decode(FragmentMessage message, Measure measure) {
        try {
            return decodeUnchecked(message, measure.withLaterTags(message.getLaterTags()));
        } catch (IllegalArgumentException | IndexOutOfBoundsException | ClassCastException e) {
            throw new RunfoldException(
                    ErrorCode.INTERNAL,
                    "a fragment is malformed, or from another release of Runfold: " + e.getMessage(),
                    e);
        }
    }

    private static Fragment decodeUnchecked(FragmentMessage message, Measure measure) {
        Fragment.Work work = message.hasFold()
                ? new Fragment.FoldWork(decodeFold(message.getFold()))
                : message.hasWindow() ? WindowCodec.decode(message.getWindow()) : decodeRows(message.getRows());
        return new Fragment(
                message.getIdentity(),
                message.getCatalogRevision(),
                measure,
                new TimeRange(message.getFirstTime(), message.getLastTime()),
                new ScanFilter(measure, decode(message.getFilter())),
                work,
                message.getSiblings());
    }

    static RowsWork encodeRows(Fragment.RowsWork rows) {
        return RowsWork.newBuilder()
                .addAllOutputs(encodeAll(rows.outputs()))
                .addAllOrder(encodeOrder(rows.order()))
                .setLimit(rows.limit())
                .build();
    }

    static Fragment.RowsWork decodeRows(RowsWork rows) {
        return new Fragment.RowsWork(
                decodeAll(rows.getOutputsList()), decodeOrder(rows.getOrderList()), rows.getLimit());
    }

    private static Fold decodeFold(FoldWork work) {
        List<StateSpec> states = work.getStatesList().stream()
                .map(state -> StateSpec.checked(
                        state.getFunctionsList().stream()
                                .map(AggregateFunctions::byId)
                                .toList(),
                        decodeAll(state.getInputsList()),
                        decodeOrder(state.getOrderList())))
                .toList();
        return new Fold(
                work.hasBucket() ? (Expr.Call) decode(work.getBucket()) : null,
                decodeAll(work.getKeysList()),
                states,
                new BucketOrder(work.getDescending(), work.getRows()),
                work.getIgnoresRepeats());
    }

    static List<SortKeyMessage> encodeOrder(List<SortKey> order) {
        return order.stream()
                .map(key -> SortKeyMessage.newBuilder()
                        .setExpr(encode(key.expr()))
                        .setDescending(key.descending())
                        .setNullsFirst(key.nullsFirst())
                        .build())
                .toList();
    }

    static List<SortKey> decodeOrder(List<SortKeyMessage> order) {
        return order.stream()
                .map(key -> new SortKey(decode(key.getExpr()), key.getDescending(), key.getNullsFirst()))
                .toList();
    }

    static List<ExprMessage> encodeAll(List<Expr> exprs) {
        return exprs.stream().map(FragmentCodec::encode).toList();
    }

    static List<Expr> decodeAll(List<ExprMessage> messages) {
        return messages.stream().map(FragmentCodec::decode).toList();
    }

    public static ExprMessage encode(Expr expr) {
        ExprMessage.Builder message = ExprMessage.newBuilder();
        addSteps(expr, message);
        return message.build();
    }

    public static Expr decode(ExprMessage message) {
        List<Expr> stack = new ArrayList<>();
        for (ExprStep step : message.getStepsList()) {
            DataType type = TypeCodec.of(step);
            Preconditions.checkArgument(
                    Integer.compareUnsigned(step.getArguments(), stack.size()) <= 0,
                    "a step takes %s arguments of %s",
                    step.getArguments(),
                    stack.size());
            List<Expr> top = stack.subList(stack.size() - step.getArguments(), stack.size());
            Expr expr = switch (step.getStepCase()) {
                case COLUMN -> new Expr.ColumnRef(step.getColumn(), type);
                case OP -> new Expr.Call(operator(step.getOp()), List.copyOf(top), type);
                case FUNCTION -> ScalarFunctions.kernel(step.getFunction()).call(top);
                case LAMBDA_FILTERS ->
                    new Lambda(top.get(top.size() - 1), step.getLambdaFilters()).call(top.subList(0, top.size() - 1));
                case STEP_NOT_SET -> new Expr.Literal(type, null);
                case WORD, BYTES -> {
                    try (Account account = Account.unlimited()) {
                        ColumnVector value = new ColumnVector(type, account);
                        value.append(
                                type.isBytes()
                                        ? value.ownDictionary()
                                                .add(step.getBytes().toByteArray())
                                        : step.getWord());
                        yield new Expr.Literal(type, Values.get(value, 0));
                    }
                }
            };
            Preconditions.checkArgument(expr.type() == type, "%s does not give %s", step.getFunction(), type);
            top.clear();
            stack.add(expr);
        }
        Preconditions.checkArgument(stack.size() == 1, "an expression has %s values", stack.size());
        return stack.get(0);
    }

    private static Op operator(String name) {
        Op op = Enums.getIfPresent(Op.class, name).orNull();
        if (op == null) {
            throw new IllegalArgumentException("there is no operator " + Failures.quote(name));
        }
        return op;
    }

    private static void addSteps(Expr expr, ExprMessage.Builder message) {
        ExprStep.Builder step = TypeCodec.step(expr.type());
        if (expr instanceof Expr.Call call) {
            call.args().forEach(arg -> addSteps(arg, message));
            step.setArguments(call.args().size());
            if (call.op() instanceof Op op) {
                step.setOp(op.name());
            } else if (call.op() instanceof Lambda lambda) {
                addSteps(lambda.body(), message);
                step.setLambdaFilters(lambda.filters()).setArguments(call.args().size() + 1);
            } else {
                step.setFunction(call.op().name());
            }
        } else if (expr instanceof Expr.ColumnRef column) {
            step.setColumn(column.index());
        } else if (expr instanceof Expr.Literal literal && literal.value() != null) {
            try (Account account = Account.unlimited()) {
                ColumnVector value = Values.vector(literal, account);
                if (expr.type().isBytes()) {
                    step.setBytes(ByteString.copyFrom(value.bytes(0)));
                } else {
                    step.setWord(value.word(0));
                }
            }
        }
        message.addSteps(step);
    }
}
