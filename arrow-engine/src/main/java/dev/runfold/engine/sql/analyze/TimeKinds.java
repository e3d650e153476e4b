package dev.runfold.engine.sql.analyze;

import static dev.runfold.memory.DataType.TIMESTAMP;

import dev.runfold.engine.expr.Callee;
import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Lambda;
import dev.runfold.engine.expr.Op;
import dev.runfold.engine.expr.Times;
import dev.runfold.engine.function.aggregate.AggregateCall;
import dev.runfold.engine.function.aggregate.AggregateFunction;
import dev.runfold.engine.function.aggregate.AggregateFunctions;
import dev.runfold.engine.function.aggregate.OrderUse;
import dev.runfold.engine.function.scalar.Calendars;
import dev.runfold.engine.function.scalar.IntervalFunctions;
import dev.runfold.engine.function.scalar.TimeShorthands;
import dev.runfold.engine.function.scalar.TimeTexts;
import dev.runfold.engine.function.scalar.TimeZones;
import dev.runfold.engine.function.window.WindowCall;
import dev.runfold.engine.plan.logical.Join;
import dev.runfold.engine.plan.logical.Plan;
import dev.runfold.engine.plan.logical.Recursion;
import dev.runfold.engine.plan.logical.Union;
import dev.runfold.engine.plan.logical.Unnest;
import dev.runfold.engine.plan.logical.Window;
import dev.runfold.engine.sql.ast.Term;
import dev.runfold.memory.DataType;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Collections;
import java.util.Deque;
import java.util.EnumSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;

/**
 * Tells what a TIMESTAMP stands for, by following it back to what made it. There is one type for all times, but SQL gives
 * dates and local times their own arithmetic and text: a date less a date is a number of days. Likewise an INTERVAL
 * may stand for a time of day.
 */
final class TimeKinds {
    /** A value that may come from several sources is of the last kind among them. */
    enum Kind {
        DATE,
        /** What a clock shows, in no zone. */
        LOCAL,
        TIME_OF_DAY,
        /** A point in time. An interval that is no time of day has this kind too. */
        INSTANT
    }

    /** The aggregates that may give a time between two of their values. */
    private static final Set<String> MEANS = Set.of("avg", "median", "quantile_cont");

    private static final Set<Callee> CHOICES =
            Set.of(Op.CASE, Op.COALESCE, Op.GREATEST, Op.LEAST, Op.ARRAY, Op.STRUCT, Op.TIME_BUCKET);
    private static final Set<Callee> SHIFTS = Set.of(
            Op.ADD,
            Op.SUBTRACT,
            Op.ADD_MONTHS,
            Op.DATE_TRUNC,
            Unnest.Generator.GENERATE_SERIES,
            Unnest.Generator.RANGE);

    private final TermBinder rows;

    /** What each reference to a key, aggregate or window was written as. */
    private final IdentityHashMap<Expr, Term> slots = new IdentityHashMap<>();

    TimeKinds(TermBinder rows) {
        this.rows = rows;
    }

    Expr reference(Term.Slot slot) {
        Expr reference = new Expr.ColumnRef(slot.index(), slot.type());
        if (hasKinds(slot.type())) {
            slots.put(reference, slot.written());
        }
        return reference;
    }

    boolean isDate(Expr time) {
        return time.type() == TIMESTAMP && of(time) == Kind.DATE;
    }

    boolean isTimeOfDay(Expr interval) {
        return of(interval) == Kind.TIME_OF_DAY;
    }

    /** A cast to TIMESTAMP leaves nothing in an expression, so it counts only where it is the operand itself. */
    Kind of(Operand time) {
        if (time.term() instanceof Term.Cast cast && time.type() == TIMESTAMP) {
            return cast.type().equals("date")
                    ? Kind.DATE
                    : cast.type().equals("timestamptz") ? Kind.INSTANT : Kind.LOCAL;
        }
        return time.bound() == null || !hasKinds(time.bound().type()) ? Kind.INSTANT : of(time.bound());
    }

    private static boolean holdsTimes(DataType type) {
        return type == TIMESTAMP || type.parts().stream().anyMatch(TimeKinds::holdsTimes);
    }

    private static boolean hasKinds(DataType type) {
        return holdsTimes(type) || type == DataType.INTERVAL;
    }

    private Kind of(Expr time) {
        return new Search().from(time);
    }

    /** Visits each source once, and by a loop, since queries nest and share their inputs. */
    private final class Search {
        private record Source(Expr value, Plan input) {}

        private final Deque<Source> pending = new ArrayDeque<>();
        private final IdentityHashMap<Plan, BitSet> visited = new IdentityHashMap<>();
        private final EnumSet<Kind> found = EnumSet.noneOf(Kind.class);
        private boolean hasOrigin;

        Kind from(Expr time) {
            pending.add(new Source(time, rows.scope().plan()));
            while (!pending.isEmpty() && !found.contains(Kind.INSTANT)) {
                Source source = pending.pop();
                visit(source.value(), source.input());
            }
            return hasOrigin ? Collections.max(found) : Kind.INSTANT;
        }

        private void origin(Kind kind) {
            found.add(kind);
            hasOrigin = true;
        }

        private void visit(Expr value, Plan input) {
            Term written = slots.get(value);
            if (written != null) {
                slot(written);
            } else if (value instanceof Expr.ColumnRef column) {
                column(input, column.index());
            } else if (value instanceof Expr.Call call) {
                call(call, input);
            } else if (!(value instanceof Expr.Literal literal)
                    || (literal.value() instanceof Long time && time % Times.DAY != 0)) {
                // A null or a literal midnight adds no kind, and so takes that of the values beside it.
                found.add(value instanceof Expr.Literal ? Kind.LOCAL : Kind.INSTANT);
            }
        }

        private void slot(Term written) {
            Term term = written instanceof Term.Over over ? over.call() : written;
            if (term instanceof Term.Call call
                    && (written instanceof Term.Over
                            || Aggregates.isCall(call)
                            || call.function().equals("locf"))) {
                AggregateFunction aggregate = AggregateFunctions.find(call.function());
                if (aggregate != null) {
                    noteComputed(aggregate);
                }
                boolean withinGroup = aggregate != null
                        && aggregate.orderUse() == OrderUse.WITHIN_GROUP
                        && !call.order().isEmpty();
                term = withinGroup ? call.order().get(0).term() : call.args().get(0);
            }
            pending.add(new Source(rows.bind(term), rows.scope().plan()));
        }

        private void call(Expr.Call call, Plan input) {
            Callee op = call.op();
            if (TimeShorthands.isDate(call) || op.equals(Calendars.MAKE_DATE) || op.equals(Calendars.LAST_DAY)) {
                origin(Kind.DATE);
            } else if (op.equals(TimeZones.TO_LOCAL)
                    || op.equals(Calendars.MAKE_TIMESTAMP)
                    || TimeTexts.readsLocalTime(call)) {
                origin(Kind.LOCAL);
            } else if (op.equals(IntervalFunctions.TIME_OF_DAY) || op.equals(IntervalFunctions.TO_TIME)) {
                origin(Kind.TIME_OF_DAY);
            } else if (op instanceof Subqueries.Query query) {
                column(query.plan, 0);
            } else if (op instanceof Correlation.OuterColumn outer) {
                origin(outer.kind());
            } else if (op instanceof Lambdas.Variable variable) {
                origin(variable.kind());
            } else if (op instanceof Lambda lambda && !lambda.filters()) {
                pending.add(new Source(
                        lambda.body().mapColumns(column -> call.args().get(Math.max(0, column - 1))), input));
            } else if (CHOICES.contains(op)
                    || (SHIFTS.contains(op) && call.type() != DataType.INTERVAL)
                    || (!call.args().isEmpty()
                            && call.args().get(0).type().isNested()
                            && holdsTimes(call.args().get(0).type()))) {
                found.add(SHIFTS.contains(op) ? Kind.LOCAL : Kind.DATE);
                call.args().stream()
                        .filter(arg ->
                                call.type() == DataType.INTERVAL ? arg.type() == call.type() : holdsTimes(arg.type()))
                        .limit(op == Op.TIME_BUCKET ? 1 : Long.MAX_VALUE)
                        .forEach(arg -> pending.add(new Source(arg, input)));
            } else {
                origin(Kind.INSTANT);
            }
        }

        private void column(Plan plan, int index) {
            BitSet seen = visited.computeIfAbsent(plan, absent -> new BitSet());
            if (seen.get(index)) {
                return;
            }
            seen.set(index);
            List<Plan> inputs = plan.inputs();
            if (plan instanceof Plan.Project project) {
                pending.add(new Source(project.outputs().get(index), project.input()));
            } else if (plan instanceof Plan.Rows values
                    && index < values.types().size()) {
                values.rows().forEach(row -> pending.add(new Source(row.get(index), plan)));
            } else if (plan instanceof Plan.Aggregate grouped
                    && index < grouped.keys().size()) {
                pending.add(new Source(grouped.keys().get(index), grouped.input()));
            } else if (plan instanceof Plan.Aggregate grouped) {
                aggregate(grouped.calls().get(index - grouped.keys().size()), grouped.input());
            } else if (plan instanceof Window window && index >= width(window.input())) {
                WindowCall call = window.calls().get(index - width(window.input()));
                if (call instanceof WindowCall.Aggregate framed) {
                    aggregate(framed.call(), window.input());
                } else {
                    pending.add(new Source(
                            ((WindowCall.Positional) call).arguments().get(0), window.input()));
                }
            } else if (plan instanceof Unnest unnest && index >= width(unnest.input())) {
                call(new Expr.Call(unnest.generator(), unnest.args(), TIMESTAMP), unnest.input());
            } else if (plan instanceof Recursion.Previous round && round.name() instanceof Recursions.Name name) {
                passedOn(name.seed, index);
            } else if (plan instanceof Join join && index >= join.leftWidth()) {
                passedOn(join.right(), index - join.leftWidth());
            } else if (!inputs.isEmpty() && index < width(inputs.get(0))) {
                (plan instanceof Union ? inputs : inputs.subList(0, 1)).forEach(input -> passedOn(input, index));
            } else {
                origin(Kind.INSTANT);
            }
        }

        private void passedOn(Plan input, int index) {
            pending.add(new Source(new Expr.ColumnRef(index, TIMESTAMP), input));
        }

        private void aggregate(AggregateCall call, Plan input) {
            noteComputed(call.function());
            pending.add(new Source(call.argument(), input));
        }

        private void noteComputed(AggregateFunction function) {
            if (MEANS.contains(function.signature().name())) {
                found.add(Kind.LOCAL);
            } else if (function.signature().name().equals("sum")) {
                origin(Kind.INSTANT);
            }
        }

        private int width(Plan plan) {
            return plan.types().size();
        }
    }
}
