package dev.runfold.engine.expr;

import static dev.runfold.engine.expr.Exprs.call;
import static dev.runfold.memory.DataType.TIMESTAMP;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.runfold.memory.DataType;
import java.math.BigInteger;
import java.time.ZoneId;
import java.time.zone.ZoneOffsetTransition;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class BucketsTest {
    private static final Expr TIME = new Expr.ColumnRef(0, TIMESTAMP);

    @ParameterizedTest
    @CsvSource({
        "month,Europe/Berlin,2023-03-15,2023-02-28T23:00:00Z",
        "month,Europe/Berlin,2023-04-15,2023-03-31T22:00:00Z",
        "hour,Europe/Berlin,2023-10-29 01:30,2023-10-29T01:00:00Z",
        "hour,Asia/Kolkata,2023-01-01 00:10,2022-12-31T23:30:00Z",
        "day,America/Sao_Paulo,2018-11-04 12:00,2018-11-04T03:00:00Z",
        "day,+02:00,2023-01-01 23:00,2023-01-01T22:00:00Z",
        "week,UTC,1970-01-01,1969-12-29T00:00:00Z",
        "week,Europe/Berlin,2023-01-01,2022-12-25T23:00:00Z",
        "QUARTER,UTC,1969-12-31,1969-10-01T00:00:00Z"
    })
    void truncates(String unit, String zone, String time, String start) {
        assertThat(Exprs.fold(call(TIMESTAMP, Op.DATE_TRUNC, Exprs.time(time), unit, zone)))
                .isEqualTo(Times.parse(start));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"Europe/Berlin", "America/St_Johns", "Australia/Lord_Howe", "Pacific/Apia", "Asia/Kathmandu"})
    void calendarBucketsTileTimeAcrossClockChanges(String zone) {
        for (String unit : List.of("minute", "hour", "day", "week", "month", "year")) {
            Buckets buckets = Buckets.of(call(TIMESTAMP, Op.DATE_TRUNC, TIME, unit, zone));
            for (ZoneOffsetTransition change : ZoneId.of(zone).getRules().getTransitions()) {
                for (long minutes = -90; minutes <= 90; minutes += 15) {
                    long time = (change.toEpochSecond() + minutes * 60) * Times.SECOND;
                    long ordinal = buckets.ordinal(time);
                    assertThat(time).isBetween(buckets.start(ordinal), buckets.last(ordinal));
                    assertThat(buckets.ordinal(buckets.start(ordinal) - 1)).isLessThan(ordinal);
                    assertThat(buckets.ordinal(buckets.last(ordinal))).isEqualTo(ordinal);
                }
            }
            assertThat(buckets.last(buckets.ordinal(Long.MAX_VALUE))).isEqualTo(Long.MAX_VALUE);
            assertThat(buckets.ordinal(buckets.last(buckets.ordinal(Long.MIN_VALUE))))
                    .isEqualTo(buckets.ordinal(Long.MIN_VALUE));
            assertThatThrownBy(() -> buckets.start(buckets.ordinal(Long.MIN_VALUE)))
                    .hasMessageContaining("outside the range");
        }
    }

    @Test
    void fixedBucketsAgreeWithExactArithmetic() {
        long[] edges = {Long.MIN_VALUE, Long.MIN_VALUE + 1, -1_500_000_000, -1, 0, 1, 2, 7, Times.SECOND, Long.MAX_VALUE
        };
        for (long width : LongStream.of(edges).filter(edge -> edge > 0).toArray()) {
            for (long origin : edges) {
                Buckets buckets = fixed(width, origin);
                for (long time : edges) {
                    BigInteger start =
                            big(time).subtract(big(time).subtract(big(origin)).mod(big(width)));
                    long ordinal = buckets.ordinal(time);
                    assertThat(big(buckets.last(ordinal)))
                            .isEqualTo(start.add(big(width - 1)).min(big(Long.MAX_VALUE)));
                    if (start.bitLength() < Long.SIZE) {
                        assertThat(buckets.start(ordinal)).isEqualTo(start.longValue());
                    } else {
                        assertThatThrownBy(() -> buckets.start(ordinal)).hasMessageContaining("outside the range");
                    }
                }
            }
        }
    }

    @Test
    void refusesWidthsThatAreNotPositive() {
        assertThatThrownBy(() -> fixed(0, 0)).hasMessageContaining("positive");
        assertThatThrownBy(() -> fixed(-60 * Times.SECOND, 0)).hasMessageContaining("not -1m");
        assertThatThrownBy(() -> fixed(Exprs.nullOf(DataType.INT), 0)).hasMessageContaining("null");
    }

    private static Buckets fixed(Object width, long origin) {
        return Buckets.of(call(TIMESTAMP, Op.TIME_BUCKET, TIME, width, new Expr.Literal(TIMESTAMP, origin)));
    }

    private static BigInteger big(long value) {
        return BigInteger.valueOf(value);
    }
}
