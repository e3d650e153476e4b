package dev.runfold.cli.importer;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.Charset;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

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
                CLEAN.replace("\n2024-02", "\nat,host,v\n2024-02"),
                CLEAN.replace("\n2024-02", "\n\ufeffat,host,v\n2024-02"),
                CLEAN.replace("v\n", "v\n,,degC\n"),
                CLEAN.replace("v\n", "v\nUTC,,m/s\n,,Avg\n"),
                "sep=^\n" + CLEAN.replace(',', '^'),
                "#TYPE Selected.Load\n" + CLEAN,
                "# when, where, what\n# one, two, three, four\n" + CLEAN + "# end, at last\n",
                "\ufeff\ufeff" + CLEAN + "\u001a",
                CLEAN + "Total,,1234.75\n,,\nSource: the meters,,\n\nMade on 2024-03-01\n",
                CLEAN.replace("\n2024-02", "\n,Subtotal,1234.5\n2024-02") + "(2 rows)\n",
                CLEAN.replace("v\n", "v,,\n"),
                CLEAN.replace(",", ",\t").replace("5\n", "5\u00a0\n"),
                CLEAN.replace(",b,", ",=\"b\","),
                CLEAN.replace("1234.5", "\"$1,234.50 \"").replace("0.25", "$0.25"),
                semicolons.replace('.', ',').replace("5\n", "5 €\n"),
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
                    31/01/2024 2:30 p.m.       | 01/02/2024 9:05:00 a. m.
                    January 31st, 2024 at 2:30 PM | Feb 1, 2024 @ 09:05:00.000
                    Wed Jan 31 2024 15:30:00 GMT+0100 (Central European Standard Time) | 2024/02/01 4:05:00 AM GMT-5
                    Wed Jan 31 14:30:00 UTC 2024 | Thu Feb  1 09:05:00 2024
                    31/Jan/2024:15:30:00 +0100 | 1.2.2024 9.05.00
                    31. 1. 2024 14:30          | 2024年2月1日 9:05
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
    void aDateIsJoinedWithTheTimeBesideItAndWithOtherClocksOnRequest() {
        String csv = "date,lap,v\n2024-01-31,14:30:00,1\n";
        assertThat(refusal(csv)).contains("--time date,lap");
        assertThat(load("Date,Time,v\n2024-02-01,09:05,2\n")).contains("Joining columns Date and Time");
        load("Date,Time,v\n2024-02-02,09:05,3\n");
        load(csv, "--time", "date,lap");
        assertThat(stored("time, v"))
                .containsExactly("2024-01-31T14:30:00Z,1", "2024-02-01T09:05:00Z,2", "2024-02-02T09:05:00Z,3");
    }

    @Test
    void aTimeThatSaysTooLittleIsRefused() {
        assertThat(refusal("ts,v\n1.70531E+12,1\n")).contains("line 2", "a spreadsheet has rounded");
        String csv = "ts,v\n2024-01-31 08:30 CST,1\n";
        assertThat(refusal(csv)).contains("line 2", "abbreviation", "--zone");
        load(csv, "--zone=America/Chicago", "--time-format=uuuu-MM-dd HH:mm 'CST'");
        assertThat(stored("time")).containsExactly("2024-01-31T14:30:00Z");
    }

    @Test
    void aTotalWithoutTimesAboveItIsAskedAbout() {
        String csv = "firm,v\nShell,1\nTotal,1\n";
        assertThat(refusal(csv)).contains("line 3", "--totals skip or --totals keep");
        assertThat(load(csv, "--totals=skip")).contains("line 3: 'Total,1' is no data");
        load(csv, "--totals=keep");
        assertThat(cli.rows("SELECT firm FROM m")).containsExactlyInAnyOrder("Shell", "Shell", "Total");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "k,v\nTotal,1400000002\na,1400000000\nb,2\n",
                "k,v\na,1400000000\nb,2\nTotal,1400000002\nSource: the census,\nMade by us,\n",
                "k,v\na,1400000000\na Total,1400000000\nb,2\nb Total,2\nGrand Total,1400000002\n"
            })
    void aTotalAnywhereInAPlainTableIsAskedAbout(String csv) {
        assertThat(refusal(csv)).contains("--totals skip or --totals keep");
        load(csv, "--totals=skip");
        assertThat(cli.rows("SELECT * FROM m")).containsExactlyInAnyOrder("a,1400000000", "b,2");
    }

    @ParameterizedTest
    @ValueSource(strings = {"2024-01-31", "20240131", "1706659200"})
    void aTotalIsToldFromANameByItsMissingTime(String day) {
        String csv = "k,date,v\nEast,@,400000000\nEast Total,,400000000\ntotal,@,1\n".replace("@", day);
        assertThat(refusal(csv + "total,,2\n")).contains("line 5", "the time is missing");
        load(csv + "Grand Total,,400000001\n\nMade by us\n");
        assertThat(cli.rows("SELECT k, v FROM m")).containsExactlyInAnyOrder("East,400000000", "total,1");
    }

    @Test
    void aHeaderMayStartLikeAComment() {
        load("# of items,name\nNA,a\n3,b\n");
        assertThat(cli.rows("SELECT name, \"# of items\" FROM m")).containsExactlyInAnyOrder("a,", "b,3");
    }

    @Test
    void aLineThatMayBeDataIsNeverARemark() {
        assertThat(refusal(CLEAN + "\nStation B\n2024-03-01,c,1\n")).contains("line 5", "stands between rows");
        assertThat(refusal(CLEAN + "\n2024-03-01 09")).contains("line 5", "found 1 cell");
        assertThat(refusal(CLEAN + ",,1234.75\n")).contains("line 4", "the time is missing");
        assertThat(refusal(CLEAN + "########,c,1\n")).contains("line 4", "is not a time");
        load("firm,time,v\n# 1,2024-01-01,1\n\nTotal,2024-01-02,2\n");
        assertThat(stored("firm")).containsExactly("# 1", "Total");
    }

    @Test
    void amountsOfOneCurrencyAreNumbers() {
        assertThat(refusal("t,v\n2024-01-01,$1\n2024-01-02,€2\n")).contains("line 3", "another currency");
        assertThat(refusal("t,v\n2024-01-01,50¢\n2024-01-02,2\n")).contains("line 2", "has a unit");
        assertThat(refusal("t,v\n2024-01-01,R$ 1\n2024-01-02,US$2\n")).contains("line 3", "another currency");
        assertThat(load("t,v\n2024-01-01,-$1\n2024-01-02,($2.50)\n2024-01-03, $-   \n2024-01-04,\"$1,23,456.5\"\n"))
                .contains("amounts in $");
        assertThat(stored("v")).containsExactly("-1.0", "-2.5", "0.0", "123456.5");
    }

    @Test
    void percentagesAndDebtsAreNumbers() {
        assertThat(refusal("t,v\n2024-01-01,(1)\n2024-01-02,(2)\n")).contains("line 2", "a negative number or a label");
        assertThat(refusal("t,v\n2024-01-01,5%\n2024-01-02,$2\n")).contains("line 3", "another currency or unit");
        assertThat(load("""
                t;share;net;count;price;note
                2024-01-01;12,5%;(1.234,50);(3);R$ 1,50;(1)
                2024-01-02;-3 %;15,75-;4;-R$ 2,00;2
                2024-01-03;(4%);7,25;5-;R$ 1.000,00;3
                """, "--tags=note")).contains("12% as 12", "stored as negative", "amounts in R$");
        assertThat(stored("share, net, count, price, note"))
                .containsExactly("12.5,-1234.5,-3,1.5,(1)", "-3.0,-15.75,4,-2.0,2", "-4.0,7.25,-5,1000.0,3");
    }

    @Test
    void aMeasureThatExistsTakesNoMixOfUnitsFromJson() {
        load("t,v\n2024-01-01,1.5\n");
        assertThat(run(file(
                                "in.json",
                                "{\"t\": \"2024-01-02\", \"v\": \"$1\"}\n{\"t\": \"2024-01-03\", \"v\": \"€2\"}\n"))
                        .failure())
                .contains("line 2", "another currency");
    }

    @Test
    void yearsMayNameColumns() {
        assertThat(refusal("a,2020,2021\nb,1999,2003\n")).contains("line 1", "found data");
        assertThat(refusal("a,1990,2001\nb,1985,\nc,1970,1970\n")).contains("line 1", "found data");
        load("city,2022,2023\na,1,2\n");
        assertThat(cli.rows("SELECT city, \"2023\" FROM m")).containsExactly("a,2");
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
        assertThat(refusal("t\tv\n31.01.2024\t1.234\n")).contains("'1.234' is ambiguous");
        assertThat(refusal("t,v\n31.01.2024,1.234\n")).contains("'1.234' is ambiguous");
        assertThat(refusal("t,v\n2024-01-31,1.234 €\n")).contains("'1.234 €' is ambiguous");
        assertThat(refusal("k\tv\na\t1.200\nb\t950\n")).contains("'1.200' is ambiguous");
        String csv = "t;ip;v\n2024-01-01;192.168.100.200;1.234\n";
        assertThat(refusal(csv)).contains("'1.234' is ambiguous");
        load(csv, "--decimal", "comma");
        assertThat(stored("ip, v")).containsExactly("192.168.100.200,1234");
    }

    @Test
    void otherEncodingsAreNamedNotGuessed() {
        String latin = file("latin.csv", CLEAN.getBytes(ISO_8859_1));
        String wide = file("wide.csv", CLEAN.getBytes(UTF_16LE));
        assertThat(refusalOfFile(latin)).contains("line 2", "--encoding");
        assertThat(refusalOfFile(wide)).contains("line 1", "--encoding");
        run(latin, "--encoding", "windows-1252").succeeded();
        run(wide, "--encoding", "UTF-16LE").succeeded();
        assertThat(stored("time, host, v")).isEqualTo(POINTS);
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-16LE", "UTF-16BE", "UTF-32LE"})
    void aByteOrderMarkNamesTheEncoding(String name) {
        Charset encoding = Charset.forName(name);
        assertThat(refusalOfFile(file("in.lp", "\ufeffcpu,host=a v=1\n".getBytes(encoding))))
                .contains("line protocol", "UTF-8");
        run(file("in.txt", ("\ufeff" + CLEAN.replace(',', '\t')).getBytes(encoding)))
                .succeeded();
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
    void jsonAboveATableIsItsTitle() {
        load("{\"exported\": true}\n{\"unit\": \"ms\"}\n" + CLEAN);
        assertThat(stored("time, host, v")).isEqualTo(POINTS);
    }

    @Test
    void aLineThatReadsAsDataIsNeverATitle() {
        String later = "time,host,a,b\n2026-01-03,h,3,3\n2026-01-04,h,4,4\n2026-01-05,h,5,5\n";
        assertThat(refusal("time,host,a\n2026-01-01,h,1\n2026-01-02,h,2\n" + later))
                .contains("line 4: a second header");
        assertThat(refusal("when,x\n2026-01-01,1\n" + later)).contains("line 2", "found data", "--skip");
        assertThat(refusal("h,2026-01-01,1\n" + later)).contains("line 1", "found data");
        assertThat(refusal("host,dc\na,x\nhost,dc,rack\nb,y,r\nc,y,r\nd,y,r\n")).contains("line 3: a second header");
        assertThat(refusal("host,dc\na,x\ndc,host\ny,b\n")).contains("line 3: a second header");
        assertThat(refusal("10.0.0.1 - - [31/Jan/2026:15:30:00 +0100] GET /index.html\n".repeat(3)))
                .contains("line 1", "found data");
        assertThat(refusal("a,1\nb,2\n")).contains("line 1", "found data");
        load(",name,city\na,b,c\nd,e,f\n");
        assertThat(cli.rows("SELECT name FROM m")).containsExactlyInAnyOrder("b", "e");
    }

    @Test
    void quotesMakeTextWhereOtherNumbersHaveNone() {
        load("time,release,v\n2026-01-01,\"3.1\",1\n2026-01-02,\"3.10\",2.5\n");
        assertThat(stored("release, v")).containsExactly("3.1,1.0", "3.10,2.5");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "\"ts\",\"a\",\"b\"\n\"2026-01-01\",\"3.10\",\"1\"\n",
                "ts,a,b\n1767225600,\"3.10\",\"1\"\n",
                "ts,a,b\n2026-01-01,\"3,10\",1\n",
                "\"\",\"ts\",\"a\",\"b\"\n\"1\",\"2026-01-01\",3.10,1\n"
            })
    void quotesAroundAllNumbersOrASeparatorSayNothing(String csv) {
        load(csv);
        assertThat(stored("*")).containsExactly("2026-01-01T00:00:00Z,3.1,1");
    }

    @ParameterizedTest
    @CsvSource({
        "2026-01, 2026-04",
        "2026/01, 2026/04",
        "1/2026, 04/2026",
        "Jan 2026, April 2026",
        "2026M01, 2026-Apr",
        "2026-Q1, Q2 2026"
    })
    void aMonthStandsForItsFirstDay(String first, String second) {
        load("month,v\n" + first + ",1\n" + second + ",2\n");
        assertThat(stored("*")).containsExactly("2026-01-01T00:00:00Z,1", "2026-04-01T00:00:00Z,2");
    }

    @Test
    void aMonthBesideATimeIsText() {
        load("seen,season,v\n2012-03-04,2011-12,1\n");
        assertThat(stored("*")).containsExactly("2012-03-04T00:00:00Z,2011-12,1");
    }

    @Test
    void aPatternMayGiveOnlyAYear() {
        assertThat(refusal("week,v\n2026-05,1\n", "--time=week", "--time-format=uuuu-ww"))
                .contains("line 2");
        load("year,v\n2025,1\n", "--time=year", "--time-format=yyyy");
        assertThat(stored("time")).containsExactly("2025-01-01T00:00:00Z");
    }

    @Test
    void aRowOfTextIsNoRowOfUnitsForOneNumberBelowIt() {
        assertThat(
                        refusal(
                                "sku,name,sold_at\nA-17,Widget,\n1234,Gadget,2026-01-01\nB-2,Bolt,2026-01-02\nC-3,Nut,2026-01-03\n"))
                .contains("line 2")
                .doesNotContain("passed over");
    }

    @Test
    void rowsWithNoValueAreCounted() {
        assertThat(load("a,b\n1,2\n,\n\n3,4\n , \n")).contains("passed over 2 rows with no value");
        assertThat(cli.rows("SELECT a FROM m")).containsExactly("1", "3");
    }

    @Test
    void aQuotedEmptyCellAloneOnItsLineIsARow() {
        assertThat(load("name\na\n\"\"\n\nb\n")).contains("Read 3 rows");
    }

    @Test
    void aRowOfUnitsIsNamed() {
        assertThat(refusal("name,temp\n,degC\na,1\nb,2\n")).contains("line 2", "row of units");
        assertThat(load("time,host,temp\n,,degC\n2026-01-01,a,1.5\n"))
                .contains("line 2: passed over a row of units, ',,degC'");
        assertThat(stored("temp")).containsExactly("1.5");
    }

    @Test
    void everyTableOfAnAnnotatedFileIsRead() {
        String csv = """
          #group,false,false,true,true,false,false,true,true
          #datatype,string,long,dateTime:RFC3339,dateTime:RFC3339,dateTime:RFC3339,double,string,string
          #default,_result,,,,,,,
          ,result,table,_start,_stop,_time,_value,_field,host
          ,,0,2026-01-01T00:00:00Z,2026-01-02T00:00:00Z,2026-01-01T01:00:00Z,1,load,7
          ,,1,2026-01-01T00:00:00Z,2026-01-02T00:00:00Z,2026-01-01T02:00:00Z,2,load,8

          #group,false,false,true,true,false,false,true,true,true
          #datatype,string,long,dateTime:RFC3339,dateTime:RFC3339,dateTime:RFC3339,long,string,string,string
          #default,_result,,,,,,,,sda
          ,result,table,_start,_stop,_time,_value,_field,host,disk
          ,,2,2026-01-01T00:00:00Z,2026-01-02T00:00:00Z,2026-01-01T03:00:00.000000001Z,3,free,7,
          """;
        assertThat(refusal(csv + ",,2,x\n")).contains("line 13", "found 4 cells");
        assertThat(refusal(csv + "\n#datatype,string,string\n,error,reference\n,out of memory,\n"))
                .contains("line 16", "'out of memory'");
        assertThat(load(csv.replace("\n", "\r\n"))).contains("host STRING TAG");
        assertThat(stored("*"))
                .containsExactly(
                        "2026-01-01T01:00:00Z,1.0,load,7,",
                        "2026-01-01T02:00:00Z,2.0,load,8,",
                        "2026-01-01T03:00:00.000000001Z,3.0,free,7,sda");
    }
}
