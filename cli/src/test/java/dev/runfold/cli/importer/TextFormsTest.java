package dev.runfold.cli.importer;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** One small table, as people save it. */
class TextFormsTest extends ImportFixture {
    private static final String CLEAN = "at,host,v\n2024-01-31 14:30:00,é,1234.5\n2024-02-01 09:05:00,b,0.25\n";
    private static final List<String> POINTS = List.of("2024-01-31T14:30:00Z,é,1234.5", "2024-02-01T09:05:00Z,b,0.25");

    static Stream<String> sameTable() {
        String semicolons = CLEAN.replace(',', ';');
        return Stream.of(
                CLEAN,
                "\ufeff" + CLEAN.replace("\n", "\r\n"),
                CLEAN.replace('\n', '\r').strip(),
                CLEAN.replace(',', '\t'),
                CLEAN.replace(",", " | "),
                CLEAN.replace("\n", ",\n  \n,,,\n"),
                CLEAN.replaceAll("[^,\n]+", "\"$0\"").replace(",", ", "),
                "Load report, by host\nExported,2024-03-01\n\n" + CLEAN,
                "Report,,\n,Where,What\n" + CLEAN,
                "sep=;\n" + semicolons.replace('.', ','),
                semicolons.replace('.', ',').replace("1234", "1.234"),
                semicolons.replace('.', ',').replace("1234", "1\u00a0234"),
                CLEAN.replace("1234.5", "\"1,234.50\"").replace("0.25", "+2.5E-1"),
                ",at,host,v\n0,2024-01-31 14:30:00,é,1234.5\n1,2024-02-01 09:05:00,b,0.25\n");
    }

    @ParameterizedTest
    @MethodSource
    void sameTable(String csv) {
        assertThat(load(csv))
                .contains("  host STRING TAG,\n  v FLOAT,\n  ENTITY (host),")
                .doesNotContain("column1");
        assertThat(stored("time, host, v")).isEqualTo(POINTS);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                    31/01/2024 14:30           | 01/02/2024 09:05
                    1/31/2024 2:30 PM          | 2/1/2024 9:05:00 am
                    31.01.2024 14:30           | 01.02.24 9:05
                    2024/01/31 14:30           | 2024-02-01 9:05 AM
                    31 Jan 2024 14:30          | February 1, 2024 09:05
                    31-Jan-24 14:30            | Thu, 01 Feb 2024 10:05:00 +0100
                    2024-01-31T09:30:00-05:00  | 20240201T090500Z
                    1706711400                 | 1706778300.000
                    1706711400000              | 1706778300000
                    1706711400000000000        | 1706778300000000000
                    202401311430               | 202402010905
                    """)
    void sameTimes(String first, String second) {
        load("ts,host,v\n\"" + first + "\",é,1234.5\n\"" + second + "\",b,0.25\n");
        assertThat(stored("time, host, v")).isEqualTo(POINTS);
    }

    @Test
    void timesMayDifferInPrecisionAndZone() {
        load("t,v\n2024-01-01 01:01:01.123456,1\n2024-01-01 02:02:02.12345,2\n2024-01-01 13:18Z,3\n");
        assertThat(stored("time"))
                .containsExactly("2024-01-01T01:01:01.123456Z", "2024-01-01T02:02:02.123450Z", "2024-01-01T13:18:00Z");
    }

    @Test
    void ambiguousDatesNeedAnOrder() {
        String csv = "t,v\n01/01/2024,1\n01/02/2024,2\n";
        assertThat(refusal(csv))
                .contains("line 3", "'01/02/2024' is ambiguous", "--date-order dmy or --date-order mdy");
        assertThat(refusal("t,v\n13/01/2024,1\n01/13/2024,2\n")).contains("line 3", "'01/13/2024'");
        load(csv, "--date-order", "mdy");
        assertThat(stored("time")).containsExactly("2024-01-01T00:00:00Z", "2024-01-02T00:00:00Z");
    }

    @Test
    void numbersThatMayNotBeEpochTimesNeedAUnit() {
        assertThat(refusal("date,v\n45322.5,1\n")).contains("line 2", "serial days");
        assertThat(refusal("ts,v\n2024013114,1\n")).contains("--time-unit", "--time-format");
        load("ts,v\n-1.5,1\n60,2\n", "--time-unit", "s");
        assertThat(stored("time")).containsExactly("1969-12-31T23:59:58.500Z", "1970-01-01T00:01:00Z");
    }

    @Test
    void aDateAndAClockAreJoinedOnRequest() {
        String csv = "date,time,v\n2024-01-31,14:30:00,1\n";
        assertThat(refusal(csv)).contains("--time date,time");
        load(csv, "--time", "date,time");
        assertThat(stored("time, v")).containsExactly("2024-01-31T14:30:00Z,1");
    }

    @Test
    void theZoneAppliesToTimesWithoutOne() {
        assertThat(refusal("t,v\n2024-10-27 02:30,1\n", "--zone", "Europe/Berlin"))
                .contains("line 2", "occurs twice");
        load("t,v\n2024-01-01 12:00,1\n2024-07-01 12:00,2\n2024-08-01 12:00Z,3\n", "--zone", "Europe/Berlin");
        assertThat(stored("time"))
                .containsExactly("2024-01-01T11:00:00Z", "2024-07-01T10:00:00Z", "2024-08-01T12:00:00Z");
    }

    @Test
    void anyOtherSpellingTakesAPattern() {
        String pattern = "dd/MMM/yyyy:HH:mm:ss Z";
        String csv = "when,v\n31/Jan/2024:15:30:00 +0100,1\n";
        assertThat(refusal(csv, "--time", "when", "--time-format", pattern.replace("HH", "hh")))
                .contains("line 2");
        load(csv, "--time", "when", "--time-format", pattern);
        assertThat(stored("time")).containsExactly("2024-01-31T14:30:00Z");
    }

    @Test
    void anAmbiguousDecimalMarkIsAskedFor() {
        assertThat(refusal("t,v\n2024-01-01,\"1,234\"\n")).contains("line 2", "'1,234' is ambiguous", "--decimal");
        assertThat(refusal("t;a;b\n2024-01-01;1.5;2,5\n")).contains("column a has decimal points", "--decimal");
        String csv = "t;ip;v\n2024-01-01;192.168.100.200;1.234\n";
        assertThat(refusal(csv)).contains("'1.234' is ambiguous");
        load(csv, "--decimal", "comma");
        assertThat(stored("ip, v")).containsExactly("192.168.100.200,1234");
    }

    @Test
    void otherEncodingsAreNamedNotGuessed() {
        String latin = file("latin.csv", CLEAN.getBytes(ISO_8859_1));
        String wide = file("wide.csv", CLEAN.getBytes(UTF_16));
        assertThat(refusalOfFile(latin)).contains("line 2", "--encoding");
        assertThat(refusalOfFile(wide)).contains("line 1", "--encoding");
        run(latin, "--encoding", "windows-1252").succeeded();
        run(wide, "--encoding", "UTF-16").succeeded();
        assertThat(stored("time, host, v")).isEqualTo(POINTS);
    }

    @Test
    void gzipIsReadToItsLastMember() throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        for (String line : CLEAN.lines().toList()) {
            try (GZIPOutputStream member = new GZIPOutputStream(bytes)) {
                member.write((line + "\n").getBytes(UTF_8));
            }
        }
        assertThat(refusalOfFile(file("cut.gz", Arrays.copyOf(bytes.toByteArray(), bytes.size() - 12))))
                .contains("cut.gz");
        run(file("in.csv.gz", bytes.toByteArray())).succeeded();
        assertThat(stored("time, host, v")).isEqualTo(POINTS);
    }

    @Test
    void standardInputIsAFile() {
        cli.withInput(CLEAN).run("import", "-", "--into", "m").succeeded();
        assertThat(stored("time, host, v")).isEqualTo(POINTS);
    }

    @Test
    void jsonIsNamedUnlessItIsOnlyATitle() {
        for (String json :
                List.of("[{\"time\": \"2026-01-01\", \"v\": 1}]", "{\"time\": \"2026-01-01\"}\n", "[\n  {\n")) {
            assertThat(refusal(json)).contains("in.csv is JSON");
        }
        load("{\"exported\": true}\n{\"unit\": \"ms\"}\n" + CLEAN);
        assertThat(stored("time, host, v")).isEqualTo(POINTS);
    }
}
