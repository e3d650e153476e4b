package dev.runfold.cli.importer;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Local times around the end of summer time. */
class RepeatedHoursTest extends ImportFixture {
    private static final ZoneId ZONE = ZoneId.of("Europe/Brussels");
    private static final String IN_ZONE = "--zone=" + ZONE;

    @Test
    void theOrderOfAMetersRowsSettlesTheHour() {
        load(meter("01:45", "02:00", "02:45", "02:00", "02:45", "03:00"), IN_ZONE);
        assertThat(stored("time, v"))
                .containsExactly(
                        "2026-10-24T23:45:00Z,0",
                        "2026-10-25T00:00:00Z,1",
                        "2026-10-25T00:45:00Z,2",
                        "2026-10-25T01:00:00Z,3",
                        "2026-10-25T01:45:00Z,4",
                        "2026-10-25T02:00:00Z,5");
    }

    /** Each row also has its instant as a count, and the end of its interval as a second local time. */
    @ParameterizedTest
    @CsvSource({
        "15, 1, false, false",
        "60, 3, true, false",
        "60, 3, false, true",
        "15, 3, true, true",
        "1, 400, true, false"
    })
    void everyLocalTimeGetsItsInstant(int minutes, int meters, boolean interleaved, boolean newestFirst) {
        int steps = 5 * 60 / minutes;
        List<String> rows = new ArrayList<>();
        for (int row = 0; row < steps * meters; row++) {
            Instant start = Instant.parse("2026-10-24T22:00:00Z")
                    .plus(Duration.ofMinutes((long) minutes * (interleaved ? row / meters : row % steps)));
            Instant end = start.plus(Duration.ofMinutes(minutes));
            rows.add(local(start) + "," + local(end) + ",m" + (interleaved ? row % meters : row / steps) + "," + start
                    + "," + end);
        }
        if (newestFirst) {
            Collections.reverse(rows);
        }
        load("time,until,meter,a,b\n" + String.join("\n", rows), IN_ZONE);
        assertThat(cli.rows("SELECT COUNT(*) FROM m WHERE time = a AND until = b"))
                .containsExactly(Integer.toString(rows.size()));
    }

    @Test
    void theOrderOfTheFileSettlesEventsThatFormNoSeries() {
        load("time,id\n2026-10-25 01:59,a\n2026-10-25 02:50,b\n2026-10-25 02:50,c\n2026-10-25 02:10,d\n", IN_ZONE);
        assertThat(stored("time, id")).hasSize(4).contains("2026-10-25T00:50:00Z,c", "2026-10-25T01:10:00Z,d");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "01:45 02:00 02:45 03:00",
                "01:00 02:30 02:00 02:45 02:15 03:00",
                "01:00 02:45 02:00 03:00 00:00",
                "01:00 01:00 02:00 02:00"
            })
    void anOrderThatShowsNothingIsRefused(String clocks) {
        assertThat(refusal(meter(clocks.split(" ", -1)), IN_ZONE)).contains("occurs twice", "+02:00 or +01:00");
    }

    private static String meter(String... clocks) {
        return "time,v\n" + lines(clocks.length, row -> "2026-10-25 " + clocks[row] + "," + row);
    }

    private static String local(Instant time) {
        return time.atZone(ZONE).toLocalDateTime().toString();
    }
}
