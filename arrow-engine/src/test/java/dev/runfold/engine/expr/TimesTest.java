package dev.runfold.engine.expr;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.runfold.engine.catalog.Durations;
import java.time.ZoneId;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TimesTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            2026-01-01                           | 2026-01-01T00:00:00Z
            2026/1/2 9:05                        | 2026-01-02T09:05:00Z
            2026-01-01 02:02:02.12345            | 2026-01-01T02:02:02.123450Z
            2026-01-01t13:18z                    | 2026-01-01T13:18:00Z
            2026-01-01T00:00:00.1234567890+05:30 | 2025-12-31T18:30:00.123456789Z
            2026-01-01 00:00:00 -0800            | 2026-01-01T08:00:00Z
            2024-02-29 00:00:00+01               | 2024-02-28T23:00:00Z
            2026-07-01 12:00 Europe/Berlin       | 2026-07-01T10:00:00Z
            1969-12-31 23:59:59.5 UTC            | 1969-12-31T23:59:59.500Z
            """)
    void readsEverySpelling(String text, String expected) {
        assertThat(Times.format(Times.parse(text))).isEqualTo(expected);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "2026",
                "01/02/2026",
                "2026-02-29",
                "2026-13-01",
                "2026-01-01 24:00",
                "2026-01-01 09",
                "2026-01-01 09:00:60",
                "2026-01-01 09:00:00.",
                "2026-01-01 09:00:00.0000000001",
                "2026-01-01 09:00 CST",
                "2026-01-01 09:00+1",
                "2026-01-011",
                "2026-01-01 09:00Zx"
            })
    void refusesWhatIsNoTime(String text) {
        assertThatThrownBy(() -> Times.parse(text)).hasMessageStartingWith("cannot read '" + text + "' as a time");
    }

    @Test
    void reachesBothEndsOfTheRangeAndNoFurther() {
        assertThat(Times.parse("1677-09-21T00:12:43.145224192Z")).isEqualTo(Long.MIN_VALUE);
        assertThat(Times.parse("2262-04-11T23:47:16.854775807Z")).isEqualTo(Long.MAX_VALUE);
        assertThatThrownBy(() -> Times.parse("1677-09-21T00:12:43.145224191Z"))
                .hasMessageContaining("outside the range");
        assertThatThrownBy(() -> Times.parse("2262-04-11T23:47:16.854775808Z"))
                .hasMessageContaining("outside the range");
    }

    @Test
    void refusesLocalTimesThatAClockChangeSkipsOrRepeats() {
        ZoneId berlin = Times.zone("europe/berlin");
        assertThatThrownBy(() -> Times.parse("2023-03-26 02:30", berlin)).hasMessageContaining("skipped");
        assertThatThrownBy(() -> Times.parse("2023-10-29 02:30", berlin)).hasMessageContaining("+02:00 or +01:00");
        assertThat(Times.parse("2023-10-29 02:30+01:00", berlin)).isEqualTo(Times.parse("2023-10-29 01:30"));
    }

    @ParameterizedTest
    @CsvSource({
        "90m,1h30m",
        "5 MINUTES,5m",
        "1 hour 30 minutes,1h30m",
        "-1h30m,-1h30m",
        "-1 hour 30 minutes,-30m",
        "1.5s,1s500ms",
        "2w,14d",
        "1 day 01:30:05,1d1h30m5s",
        "0,0s"
    })
    void readsDurations(String text, String expected) {
        assertThat(Durations.format(Durations.parse(text))).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource({
        "5,expected numbers",
        "1M,minutes or months",
        "1 month,no fixed length",
        "0.5ns,whole number",
        "20000w,292 years",
        "5m x,expected numbers"
    })
    void refusesWhatIsNoDuration(String text, String reason) {
        assertThatThrownBy(() -> Durations.parse(text)).hasMessageContaining(reason);
    }

    @Test
    void readsBackWhatItWrites() {
        LongStream.concat(LongStream.of(Long.MIN_VALUE, Long.MAX_VALUE), new Random(1).longs(2_000))
                .forEach(nanos -> {
                    assertThat(Times.parse(Times.format(nanos))).isEqualTo(nanos);
                    assertThat(Durations.parse(Durations.format(nanos))).isEqualTo(nanos);
                });
    }
}
