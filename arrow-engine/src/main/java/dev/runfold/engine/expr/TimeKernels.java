package dev.runfold.engine.expr;

import static dev.runfold.engine.expr.Times.DAY;
import static dev.runfold.engine.expr.Times.SECOND;

import dev.runfold.engine.catalog.Durations;
import dev.runfold.memory.LongArray;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.util.Objects;

/** The operators of times: buckets, intervals and relative times. */
final class TimeKernels {
    private TimeKernels() {}

    static Kernel of(Expr.Call call, Node[] args) {
        Node x = args[0];
        return switch ((Op) call.op()) {
            case TIME_BUCKET, DATE_TRUNC -> bucketStarts(x, Objects.requireNonNull(Buckets.of(call)));
            case RELATIVE_TIME ->
                Kernel.perRow(args, (row, out) -> relative(x.text(row).strip(), args[1].word(row)));
            case ADD_MONTHS -> Kernel.perRow(args, (row, out) -> addMonths(x.word(row), args[1].word(row)));
            default -> throw new IllegalArgumentException(call.op().name());
        };
    }

    private static Kernel bucketStarts(Node times, Buckets buckets) {
        return (rows, count, out) -> {
            LongArray words = out.words();
            long start = 0;
            long last = -1;
            for (int i = 0; i < count; i++) {
                long time = times.word(rows[i]);
                if (time < start || time > last) {
                    long ordinal = buckets.ordinal(time);
                    start = buckets.start(ordinal);
                    last = buckets.last(ordinal);
                }
                words.set(rows[i], start);
            }
        };
    }

    private static long relative(String text, long now) {
        if (text.equalsIgnoreCase("now")) {
            return now;
        }
        if (Times.startsWithYear(text)) {
            return Times.parse(text);
        }
        try {
            return Math.addExact(now, Durations.parse(text));
        } catch (ArithmeticException e) {
            throw Times.outOfRange(Failures.quote(text));
        }
    }

    private static long addMonths(long time, long months) {
        try {
            long day = LocalDate.ofEpochDay(Math.floorDiv(time, DAY))
                    .plusMonths(months)
                    .toEpochDay();
            long ofDay = Math.floorMod(time, DAY);
            return Times.ofEpochSecond(day * Times.SECONDS_PER_DAY + ofDay / SECOND, ofDay % SECOND);
        } catch (ArithmeticException | DateTimeException e) {
            throw Times.outOfRange(Times.format(time) + " + " + months + " months");
        }
    }
}
