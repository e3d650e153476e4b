package dev.runfold.engine.sql.analyze;

import com.google.common.collect.Streams;
import dev.runfold.engine.expr.Callee;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.expr.SortKey;
import dev.runfold.engine.function.scalar.ScalarFunctions;
import dev.runfold.engine.function.window.WindowCall;
import dev.runfold.engine.function.window.WindowFrame;
import dev.runfold.engine.function.window.WindowFunctions;
import dev.runfold.engine.plan.logical.GapFill;
import dev.runfold.engine.plan.logical.Plan;
import dev.runfold.engine.sql.ast.Select;
import dev.runfold.engine.sql.ast.Term;
import dev.runfold.error.ErrorCode;
import dev.runfold.memory.DataType;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The gap fill of one query. LOCF and INTERPOLATE become windows over each group's buckets, once all of those are there. */
public final class GapFills {
    private static final Set<String> KEYS = Set.of("time_bucket_gapfill", "date_bin_gapfill");
    private static final Set<String> FILLS = Set.of("locf", "interpolate");
    private static final Set<Callee> BOUNDS = Set.of(Op.EQ, Op.NE, Op.IN, Op.LT, Op.LE, Op.GT, Op.GE);

    private final GapFill fill;
    private final TermBinder binder;
    private final Windows windows;

    private GapFills(GapFill fill, TermBinder binder) {
        this.fill = fill;
        this.binder = binder;
        windows = new Windows(fill);
    }

    static boolean isKey(Term term) {
        return term instanceof Term.Call call && KEYS.contains(call.function());
    }

    static boolean isFill(Term term) {
        return term instanceof Term.Call call && FILLS.contains(call.function());
    }

    /** Null if the query fills no gaps. {@code where} is its bound condition, and {@code groups} its aggregation. */
    public static @Nullable GapFills of(
            Select select, @Nullable Grouping grouping, Expr where, Plan groups, TermBinder binder) {
        Term.Slot key = grouping == null ? null : grouping.filledBucket();
        if (grouping == null || key == null) {
            Streams.concat(
                            select.items().stream().map(Select.Item::term),
                            select.groupBy().stream(),
                            Stream.ofNullable(select.where()))
                    .filter(term -> term.contains(GapFills::isKey))
                    .findFirst()
                    .ifPresent(term -> {
                        throw term.at()
                                .error(
                                        ErrorCode.INVALID_STATEMENT,
                                        "a bucket that fills gaps must itself be a key of GROUP BY");
                    });
            return null;
        }
        Expr.Call bucket = (Expr.Call) grouping.keys().get(key.index());
        Expr time = bucket.args().get(0);
        List<Expr> keys = new ArrayList<>(
                Plan.columnsOf(groups.types()).subList(0, grouping.keys().size()));
        Expr starts = keys.remove(key.index());
        // Replaces the time by a column that the rows lack, to tell bounds on the time from tests of other columns.
        int marker = binder.scope().plan().types().size();
        Expr bounds = bounds(replace(where, time, new Expr.ColumnRef(marker, DataType.TIMESTAMP)), marker, true);
        return new GapFills(
                new GapFill(groups, keys, replace(bucket, time, starts), bounds.mapColumns(column -> starts)), binder);
    }

    /** The condition with {@code otherwise} for each test that is no bound on the column {@code time} alone. */
    private static Expr bounds(Expr condition, int time, boolean otherwise) {
        if (condition instanceof Expr.Call call) {
            if (call.op() == Op.AND || call.op() == Op.OR || call.op() == Op.NOT) {
                boolean within = call.op() == Op.NOT ? !otherwise : otherwise;
                return new Expr.Call(
                        call.op(),
                        call.args().stream()
                                .map(arg -> bounds(arg, time, within))
                                .toList(),
                        call.type());
            } else if (BOUNDS.contains(call.op())
                    && call.columns().nextSetBit(0) == time
                    && !Unnester.needsJoin(call)) {
                return call;
            }
        }
        // A constant may switch a bound off, as a parameter does in "? IS NULL OR time >= ?".
        return Exprs.isConstant(condition) && !Unnester.needsJoin(condition)
                ? condition
                : new Expr.Literal(DataType.BOOL, otherwise);
    }

    /** Replaces each LOCF and INTERPOLATE by a slot. */
    public Term lift(Term term) {
        if (!isFill(term)) {
            return term.mapArgs(this::lift);
        }
        Term.Call call = (Term.Call) term;
        CallArguments arguments =
                Functions.arguments(call, Objects.requireNonNull(ScalarFunctions.find(call.function())), binder);
        WindowCall planned = call.function().equals("locf")
                ? new WindowCall.Positional(
                        WindowFunctions.LAST_VALUE, List.of(binder.bind(arguments.term(0))), true, WindowFrame.DEFAULT)
                : new WindowCall.Positional(
                        WindowFunctions.INTERPOLATION,
                        List.of(Exprs.cast(arguments.numbers().get(0), DataType.FLOAT), fill.time()),
                        false,
                        WindowFrame.DEFAULT);
        return windows.slot(term, fill.keys(), List.of(new SortKey(fill.time(), false, false)), planned);
    }

    /** The filled rows, and after their columns those of the slots. */
    public Plan plan() {
        return windows.plan();
    }

    private static Expr replace(Expr expr, Expr sought, Expr replacement) {
        if (expr.equals(sought)) {
            return replacement;
        }
        return expr instanceof Expr.Call call
                ? new Expr.Call(
                        call.op(),
                        call.args().stream()
                                .map(arg -> replace(arg, sought, replacement))
                                .toList(),
                        call.type())
                : expr;
    }
}
