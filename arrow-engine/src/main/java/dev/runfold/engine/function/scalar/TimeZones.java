package dev.runfold.engine.function.scalar;

import static dev.runfold.memory.DataType.STRING;
import static dev.runfold.memory.DataType.TIMESTAMP;

import dev.runfold.engine.expr.Expr;
import dev.runfold.engine.expr.Kernel;
import dev.runfold.engine.expr.Node;
import dev.runfold.engine.expr.TimeSteps;
import dev.runfold.engine.expr.Times;
import dev.runfold.engine.function.Parameter;
import dev.runfold.engine.function.Signature;
import dev.runfold.memory.Account;
import dev.runfold.memory.DataType;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.zone.ZoneOffsetTransition;
import java.time.zone.ZoneRules;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** AT TIME ZONE. A clock's reading is held as the time at which a clock in UTC shows the same. */
public final class TimeZones {
    private static final Parameter ZONE = Parameter.of("zone", STRING);
    private static final Parameter TIME = Parameter.of("time", TIMESTAMP);

    public static final KernelFunction TO_LOCAL = new ToLocal();
    private static final KernelFunction FROM_LOCAL = SimpleFunction.failing(
            Signature.of("from_local", "When the zone's clock shows this.", ZONE, TIME), TIMESTAMP, args -> {
                CompiledArgument<ZoneId> zone = new CompiledArgument<>(args[0], Times::zone);
                return (row, out) -> Times.of(Times.clock(args[1].word(row)), zone.get(row));
            });

    static final List<KernelFunction> KERNELS = List.of(TO_LOCAL, FROM_LOCAL);

    static final List<ScalarFunction> ALL = List.of(new Shorthand(
            Signature.of(
                    "timezone",
                    "`time AT TIME ZONE zone`: what the zone's clock shows at an instant, or the instant at which it shows a local time.",
                    ZONE,
                    TIME),
            TimeZones::convert));

    private TimeZones() {}

    private static Expr convert(Arguments arguments) {
        Expr zone = arguments.get(0, ZONE);
        Expr time = arguments.get(1, TIME);
        CompiledArgument.tryLiteral(arguments, 0, zone, Times::zone);
        if (arguments.isLocal(1)) {
            return FROM_LOCAL.call(zone, time);
        }
        // An instant in UTC stays an instant, since AT TIME ZONE 'UTC' AT TIME ZONE 'Europe/Berlin' is how people ask
        // for Berlin's clock.
        boolean utc = zone instanceof Expr.Literal literal
                && literal.value() instanceof String name
                && Times.zone(name).normalized().equals(ZoneOffset.UTC);
        return utc ? time : TO_LOCAL.call(zone, time);
    }

    private static final class ToLocal extends KernelFunction {
        ToLocal() {
            super(Signature.of("to_local", "What the zone's clock shows at the time.", ZONE, TIME));
        }

        @Override
        DataType resultType(List<Expr> arguments) {
            return TIMESTAMP;
        }

        @Override
        public Kernel kernel(Expr.Call call, Node[] args, Account account) {
            CompiledArgument<Offsets> zone = new CompiledArgument<>(args[0], name -> new Offsets(Times.zone(name)));
            return Kernel.perRow(args, (row, out) -> zone.get(row).local(args[1].word(row)));
        }

        @Override
        public @Nullable TimeSteps steps(Expr.Call call, @Nullable TimeSteps ofResult) {
            if (ofResult == null
                    || !(call.args().get(0) instanceof Expr.Literal literal
                            && literal.value() instanceof String name)) {
                return null;
            }
            Offsets zone = new Offsets(Times.zone(name));
            return time -> Math.min(ofResult.lastOfShifted(time, zone.offsetAt(time)), zone.lastOfOffset());
        }
    }

    /** Consults the zone's rules only when a time lies past a clock change. */
    private static final class Offsets {
        private final ZoneRules rules;

        /** The cached offset holds from this second on, up to but not including {@link #until}. */
        private long from;

        private long until;
        private long offset;

        Offsets(ZoneId zone) {
            rules = zone.getRules();
        }

        long local(long time) {
            try {
                return Math.addExact(time, offsetAt(time));
            } catch (ArithmeticException e) {
                throw Times.outOfRange(Times.format(time) + " in that zone");
            }
        }

        /** The last time with the offset that was found last. */
        long lastOfOffset() {
            return until > Long.MAX_VALUE / Times.SECOND ? Long.MAX_VALUE : until * Times.SECOND - 1;
        }

        long offsetAt(long time) {
            long second = Math.floorDiv(time, Times.SECOND);
            if (second < from || second >= until) {
                Instant instant = Instant.ofEpochSecond(second, 1);
                ZoneOffsetTransition last = rules.previousTransition(instant);
                ZoneOffsetTransition next = rules.nextTransition(instant);
                from = last == null ? Long.MIN_VALUE : last.toEpochSecond();
                until = next == null ? Long.MAX_VALUE : next.toEpochSecond();
                offset = rules.getOffset(instant).getTotalSeconds() * Times.SECOND;
            }
            return offset;
        }
    }
}
