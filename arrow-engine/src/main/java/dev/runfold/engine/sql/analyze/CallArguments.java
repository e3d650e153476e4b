package dev.runfold.engine.sql.analyze;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.expr.Times;
import dev.runfold.engine.function.Parameter;
import dev.runfold.engine.function.Signature;
import dev.runfold.engine.function.scalar.Arguments;
import dev.runfold.engine.sql.ast.Operator;
import dev.runfold.engine.sql.ast.Term;
import dev.runfold.engine.sql.parse.Messages;
import dev.runfold.error.ErrorCode;
import dev.runfold.memory.DataType;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The arguments of one call, bound on demand. */
final class CallArguments implements Arguments {
    private final Term.Call call;
    private final TermBinder binder;
    private final Map<Integer, Operand> operands = new HashMap<>();

    CallArguments(Term.Call call, TermBinder binder) {
        this.call = call;
        this.binder = binder;
    }

    /** The function as the statement spells it. */
    String name() {
        return call.function().toUpperCase(Locale.ROOT);
    }

    Term term(int index) {
        return call.args().get(index);
    }

    void requireCount(Signature signature) {
        int fewest = signature.minArguments();
        int most = signature.maxArguments();
        if (count() < fewest || count() > most) {
            String wanted = most == Integer.MAX_VALUE
                    ? "at least " + fewest
                    : fewest == most ? "" + fewest : fewest + " to " + most;
            throw call.at()
                    .error(
                            ErrorCode.INVALID_STATEMENT,
                            name() + " takes " + wanted + (wanted.matches("(at least )?1") ? " argument" : " arguments")
                                    + ", not " + count());
        }
    }

    @Override
    public int count() {
        return call.args().size();
    }

    @Override
    public Expr get(int index, Parameter parameter) {
        Term term = term(index);
        List<DataType> types = parameter.types();
        if (types.equals(List.of(DataType.STRING))) {
            binder.refuseUnquotedText(term);
        }
        if (parameter.onlyType() != null) {
            return binder.convert(operand(index), types.get(0), place(index));
        }
        Expr value = binder.settle(operand(index), parameter.accepts(DataType.STRING) ? DataType.STRING : types.get(0));
        if (!parameter.accepts(value.type())) {
            throw term.at()
                    .error(
                            ErrorCode.TYPE_MISMATCH,
                            name() + " needs " + Messages.list(parameter.typeNames(), "or") + ", but "
                                    + TermBinder.shown(term) + " is " + value.type());
        }
        return value;
    }

    @Override
    public Expr as(int index, DataType type) {
        return binder.convert(operand(index), type, place(index));
    }

    @Override
    public String word(int index) {
        if (term(index) instanceof Term.Literal literal && literal.value() instanceof String text) {
            return text;
        }
        throw term(index)
                .at()
                .error(
                        ErrorCode.INVALID_STATEMENT,
                        place(index) + " must be text in quotes, not " + TermBinder.shown(term(index)));
    }

    @Override
    public Expr lambda(boolean filters) {
        return Lambdas.bind(operand(0), get(0, Parameter.array("array")), term(1), filters, binder);
    }

    @Override
    public Expr struct() {
        return Structs.bind(call.args(), call.at(), binder);
    }

    @Override
    public Expr array() {
        return binder.bind(new Term.Operation(call.at(), Operator.ARRAY, call.args()));
    }

    @Override
    public String typeName(int index) {
        return Summaries.typeName(operand(index), binder);
    }

    @Override
    public Expr random() {
        return Randoms.bind(call, binder);
    }

    @Override
    public Expr jsonObject() {
        if (count() % 2 != 0) {
            throw call.at().error(ErrorCode.INVALID_STATEMENT, name() + " takes a value after each name");
        }
        List<Term> fields = IntStream.range(0, count() / 2)
                .mapToObj(nth -> Term.named(call.at(), word(2 * nth), term(2 * nth + 1)))
                .toList();
        return Conversions.nested(new Operand(call, Structs.bind(fields, call.at(), binder)), true, binder);
    }

    @Override
    public Expr json(int index) {
        return Conversions.nested(operand(index), true, binder);
    }

    @Override
    public Expr again(int index, Parameter parameter) {
        binder.repeat(operand(index));
        return get(index, parameter);
    }

    @Override
    public @Nullable DataType type(int index) {
        return operand(index).type();
    }

    @Override
    public Expr text(int index) {
        return Conversions.text(operand(index), binder);
    }

    @Override
    public Expr texts(int index) {
        return Conversions.spelt(new Operand(term(index), get(index, Parameter.array("array"))), binder);
    }

    @Override
    public boolean isLocal(int index) {
        return binder.timeKinds().of(operand(index)) != TimeKinds.Kind.INSTANT;
    }

    @Override
    public Expr sum() {
        return Intervals.sum(new Term.Operation(call.at(), Operator.ADD, call.args()), binder);
    }

    @Override
    public String defaultGroup() {
        return binder.analysis().session().defaultGroup();
    }

    @Override
    public Expr constant(int index, Parameter parameter) {
        return binder.constant(term(index), parameter.types().get(0), place(index));
    }

    @Override
    public Expr bucketWidth(int index) {
        Term written = term(index);
        // BanyanDB counts every width from 1970, and has no months.
        Expr text = binder.scope().isBydbql() ? null : TimeFunctions.calendarWidth(written, binder);
        Expr width = text != null ? text : Intervals.nanoseconds(written, binder);
        if (!Exprs.isConstant(width) || (written instanceof Term.Literal literal && literal.value() == null)) {
            throw written.at()
                    .error(
                            ErrorCode.INVALID_STATEMENT,
                            "a bucket's width must be a constant duration, not " + TermBinder.shown(written));
        }
        return width;
    }

    @Override
    public Expr originOrZone(int index) {
        Term written = term(index);
        if (Intervals.isInterval(written)) {
            // An offset moves the origin. Weeks and months have origins of their own.
            if (bucketWidth(0).type() == DataType.STRING) {
                throw written.at()
                        .error(
                                ErrorCode.INVALID_STATEMENT,
                                "buckets of weeks or months take an origin or a zone, and no offset");
            }
            Expr offset = binder.constant(written, DataType.INTERVAL, place(index));
            return Exprs.call(Op.ADD, DataType.TIMESTAMP, new Expr.Literal(DataType.TIMESTAMP, 0L), offset);
        }
        boolean mayBeZone = written instanceof Term.Literal literal
                ? literal.value() instanceof String text && !Times.startsWithYear(text)
                : binder.bind(written).type() == DataType.STRING;
        return binder.constant(written, mayBeZone ? DataType.STRING : DataType.TIMESTAMP, place(index));
    }

    @Override
    public List<Expr> unified(int first) {
        return binder.unify(binder.operands(call.args().subList(first, count())), DataType.STRING, name());
    }

    @Override
    public List<Expr> numbers() {
        return binder.numbers(operands(), name());
    }

    @Override
    public Expr equal(int left, int right) {
        return new Comparisons(binder)
                .compare(Op.EQ, operands().get(left), operands().get(right));
    }

    @Override
    public Expr typedLikeOthers(int index) {
        return binder.settle(
                binder.repeat(operands().get(index)), binder.commonType(operands(), DataType.STRING, name()));
    }

    @Override
    public void check(int index, Runnable check) {
        term(index).at().check(check);
    }

    @Override
    public void check(Runnable check) {
        call.at().check(check);
    }

    @Override
    public Expr locate(Supplier<Expr> binding) {
        return call.at().locate(binding);
    }

    /** Kept, since binding a term twice would double the work at each level of nested calls. */
    private Operand operand(int index) {
        Operand operand = operands.get(index);
        if (operand == null) {
            operand = binder.operand(term(index));
            operands.put(index, operand);
        }
        return operand;
    }

    private List<Operand> operands() {
        return IntStream.range(0, count()).mapToObj(this::operand).toList();
    }

    private String place(int index) {
        return "argument " + (index + 1) + " of " + name();
    }
}
