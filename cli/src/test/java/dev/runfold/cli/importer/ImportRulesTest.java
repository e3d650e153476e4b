package dev.runfold.cli.importer;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ImportRulesTest extends ImportFixture {
    /** More than one chunk holds. */
    private static final int MANY = 100_000;

    @Test
    void choosesTheMeasureAndPrintsIt() {
        String told = load("""
                When,user,Key Id,n,x,ok
                2024-01-01,NA,k1,1,NA,true
                2024-01-02,EU,k2,N/A,2.5,FALSE
                2024-01-03,,k3,null,NULL,
                2024-01-04,EU,k4,4,4,true
                """);
        assertThat(told).contains("""
                        CREATE TABLE public.m (
                          "When" TIMESTAMP,
                          user STRING TAG,
                          "Key Id" STRING TAG,
                          n INT,
                          x FLOAT,
                          ok BOOL,
                          ENTITY (user, "Key Id"),
                          SHARD BY ("Key Id")
                        ) WITH (append_mode = false);
                        """).contains("Read 4 rows", "4 points stored in public.m, 0 duplicates");
        assertThat(stored("user, n, x, ok")).containsExactly("NA,1,,true", "EU,,2.5,false", ",,,", "EU,4,4.0,true");
    }

    @Test
    void aColumnOfOnlyNaIsNullOnlyWhereThatIsClear() {
        assertThat(refusal("time,region,v\n2024-01-01,NA,1\n2024-01-02,NA,2\n"))
                .contains("column region", "--null NA", "--tags region");
        assertThat(load("time,gust,v\n2024-01-01,NA,1\n2024-01-02,NA,NA\n")).contains("gust FLOAT");
    }

    @Test
    void optionsChooseTheKeys() {
        String told = load(
                "a,b,id,status,note,time\n2024-01-01,2024-05-05,7,200,hi,1.5\n",
                "--time=b",
                "--entity=id",
                "--shard-by=status");
        assertThat(told)
                .contains("a TIMESTAMP TAG", "id INT TAG", "status INT TAG", "note STRING TAG", "time_ FLOAT")
                .contains("ENTITY (id)", "SHARD BY (status)");
        assertThat(stored("time, a")).containsExactly("2024-05-05T00:00:00Z,2024-01-01T00:00:00Z");
    }

    @Test
    void theLastLineCanDecideAType() {
        String csv = "t,id,x\n" + many("%d,%2$d,%2$d\n") + "1800000000,007,0.5\n";
        assertThat(load(csv, "--tags", "id")).contains("id STRING TAG", "x FLOAT", "100,001 points");
        assertThat(cli.rows("SELECT id, x FROM m ORDER BY time DESC LIMIT 2"))
                .containsExactly("007,0.5", "99999,99999.0");
    }

    @Test
    void aBadLastLineStoresNothing() {
        assertThat(refusal("t,a,x\n" + many("%d,a,%d\n") + "1800000000,a,12x\n"))
                .contains("line 100002, column x: '12x' is not a number", "--null 12x", "--tags x");
    }

    @Test
    void noDigitIsLost() {
        load("""
                t,zip,huge,wide,v,exact
                2024-01-01,00501,18446744073709551616,9007199254740993,1.10,0.30000000000000004
                2024-01-02,10001,1,-9223372036854775808,-0.0,123456789.12345679
                """, "--tags=v");
        assertThat(stored("zip, huge, wide, v, exact"))
                .containsExactly(
                        "00501,18446744073709551616,9007199254740993,1.10,0.30000000000000004",
                        "10001,1,-9223372036854775808,-0.0,123456789.12345679");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
                    2024-01-03,c,9007199254740993   | would lose digits
                    2024-01-03,c,9007199254740993.5 | would lose digits
                    2024-01-03,c,1e999              | is not a number
                    2024-01-03,c,#DIV/0!            | --null '#DIV/0!'
                    2024-01-03,c,12%                | is a percentage among plain numbers
                    2024-01-03,c,12 MB              | has a unit
                    2024-02-30,c,1                  | the day is 30
                    3024-01-03,c,1                  | outside the range of times
                    Later,,4.0                      | 'Later' is not a time
                    ,c,1                            | the time is missing
                    2024-01-03,c                    | found 2 cells where the header has 3
                    2024-01-03,c,1,5                | found 4 cells where the header has 3
                    2024-01-03,"c,1                 | a quote is not closed
                    2024-01-03,"c"d,1               | a quote is not closed
                    """)
    void aBadRowIsNamedByItsLine(String row, String cause) {
        assertThat(refusal("t,host,v\n2024-01-01,\"two\nlines\",1.5\n\n2024-01-02,b,2.5\n" + row + "\n"))
                .contains("in.csv line 6", cause);
    }

    @Test
    void filesThatAreNoTableAreRefused() {
        assertThat(refusal("")).contains("is empty");
        assertThat(refusal("t,v\n")).contains("no rows");
        assertThat(refusal("2024-01-01,a,1\n2024-01-02,a,2\n")).contains("line 1", "expected a header");
        assertThat(refusal("t,v,v\n2024-01-01,1,2\n")).contains("columns 2 and 3 are both named 'v'");
        assertThat(refusal("a,b\nx,1\n", "--entity=a")).contains("no column holds times", "--time");
        assertThat(refusal("a,b\n2024-01-01,2024-01-02\n")).contains("several columns could be the time: a, b");
        assertThat(refusal("t,s\n2024-01-01," + "x".repeat((1 << 20) + 1))).contains("line 2", "1 MiB");
        assertThat(refusalOfFile("missing.csv")).contains("missing.csv: no such file");
    }

    @Test
    void aConflictNamesBothLinesAndTheWaysOut() {
        String csv = "t,host,port,v\n2024-01-01,a,80,1.5\n2024-01-01,b,80,1.5\n2024-01-01T00:00Z,a,443,2.5\n";
        assertThat(refusal(csv, "--entity=host"))
                .contains("in.csv lines 2 and 4", "host 'a'", "port is '80' and '443'")
                .containsSubsequence("--entity host,port", "--on-duplicate last", "--append");
        assertThat(load(csv, "--entity", "host,port")).contains("3 points stored");
    }

    @Test
    void rowsReadArePointsStoredPlusDuplicates() {
        String same = "t,v\n2024-01-01,1\n2024-01-01,1.0\n2024-01-02,2\n";
        assertThat(load(same, "--on-duplicate=error"))
                .contains("Read 3 rows", "2 points stored in public.m, 1 duplicate.");
        assertThat(load(same + "2024-01-01,3\n", "--on-duplicate", "last"))
                .contains("Read 4 rows", "0 points stored in public.m, 4 duplicates (2 with different values");
        assertThat(stored("v")).containsExactly("3.0", "2.0");
    }

    @Test
    void charactersOfAnyWidthStayInTheirCells() {
        load("time,host,v\n2026-01-01,é,1\n2026-01-02,東京,2\n2026-01-03,🐀a😀,3\n2026-01-04,b,4\n");
        assertThat(stored("host")).containsExactly("é", "東京", "🐀a😀", "b");
        assertThat(stored("v")).containsExactly("1", "2", "3", "4");
    }

    @Test
    void rowsInAnyOrderOfTimeAreNoDuplicates() {
        assertThat(load("time,host,v\n2026-01-03,a,3\n2026-01-01,a,1\n2026-01-02,a,2\n2026-01-04,é,4\n"))
                .contains("4 points stored", "0 duplicates");
        assertThat(stored("v")).containsExactly("1", "2", "3", "4");
    }

    @Test
    void theLastRowWinsAcrossFilesAndBatches() {
        String first = file("1.csv", "t,a,x\n" + many("%d,a,1\n") + many("%d,b,1\n") + many("%d,c,1\n"));
        String second = file("2.tsv", "X\tA\tT\n" + many("2\ta\t%d\n"));
        assertThat(refusalOfFile(first, second, "--entity=a"))
                .contains("1.csv line 2 and ", "2.tsv line 2", "100,000 rows");
        assertThat(run(first, second, "--on-duplicate=last").succeeded().err())
                .contains("Read 400,000 rows", "300,000 points", "100,000 duplicates");
        assertThat(cli.rows("SELECT COUNT(*), SUM(x) FROM m")).containsExactly("300000,400000");
    }

    @Test
    void filesMustHaveTheSameColumns() {
        assertThat(refusalOfFile(file("1.csv", "t,a\n2024-01-01,1\n"), file("2.csv", "t,b\n2024-01-02,1\n")))
                .contains("2.csv has no column a");
    }

    @Test
    void aSecondFileChangesNoStoredPointUnlessAskedTo() {
        load("t,host,v\n2024-01-01,a,1\n2024-01-02,a,2\n");
        String second = file("2.csv", "t,host,v\n2024-01-01,a,1\n2024-01-02,a,7\n2024-01-03,a,3\n");
        assertThat(run(second).failure()).contains("v = 2", "v = 7", "--on-duplicate last", "Nothing was stored");
        assertThat(stored("v")).containsExactly("1", "2");

        assertThat(run(second, "--on-duplicate=last").succeeded().err())
                .contains("Read 3 rows", "1 point stored in public.m, 2 duplicates (1 with different values");
        assertThat(run(second).succeeded().err()).contains("0 points stored in public.m, 3 duplicates.");
        assertThat(stored("v")).containsExactly("1", "7", "3");
    }

    @Test
    void aChangeInTheLastBatchLeavesNoEarlierOne() {
        load("t,a,x\n1700099999,c,-1\n");
        String rows = many("%d,a,%d\n") + many("%d,b,%d\n") + many("%d,d,%d\n") + many("%d,c,%d\n");
        assertThat(run(file("2.csv", "t,a,x\n" + rows)).failure()).contains("x = 99999", "Nothing was stored");
        assertThat(stored("a, x")).containsExactly("c,-1");
    }

    @Test
    void columnsThatAFileLacksKeepTheirValues() {
        load("t,host,a,b\n2024-01-01,h,1,\n", "--type=b=int");
        load("t,host,b\n2024-01-01,h,2\n2024-01-02,h,3\n", "--on-duplicate=last");
        assertThat(stored("a, b")).containsExactly("1,2", ",3");
    }

    @Test
    void columnsAreLeftOutByName() {
        String csv = "t,secret,v,seen\n2024-01-01,x,1,2024-05-05\n";
        assertThat(refusal(csv, "--exclude=secrte,seen")).contains("--exclude names secrte", "did you mean secret?");
        run(file("1.csv", csv), file("2.csv", "v,t\n2,2024-01-02\n"), "--exclude", "secret,seen")
                .succeeded();
        assertThat(stored("*")).containsExactly("2024-01-01T00:00:00Z,1", "2024-01-02T00:00:00Z,2");
    }

    @Test
    void typesMayBeGiven() {
        String csv = "t,release,n,ok,ended,raw,ids\n2024-01-01,3.10,1,1,1704153600,\\x00ff,\"[1,2]\"\n";
        assertThat(refusal(csv, "--type=release=int")).contains("line 2, column release", "not a whole number");
        assertThat(refusal(csv, "--type=release=words")).contains("COL=TYPE", "STRING");
        assertThat(refusal(csv, "--type=relaese=string")).contains("did you mean release?");
        assertThat(refusal(csv, "--type=n=int[]")).contains("'1' is not an array like [1,2]");
        assertThat(refusal(csv, "--type=n=binary")).contains("hex digits");
        load(csv, "--time=t", "--type=release=text", "--type=n=FLOAT,ok=bool,ended=timestamp,raw=binary,ids=int[]");
        assertThat(stored("release, n, ok, ended, raw, ids"))
                .containsExactly("3.10,1.0,true,2024-01-02T00:00:00Z,\\x00ff,\"[1,2]\"");
        assertThat(run(file("in.csv", csv), "--type=n=int").failure())
                .contains("FLOAT column n", "--type cannot change");
    }

    @Test
    void anExistingMeasureDecidesTypesAndSeries() {
        cli.rows("CREATE MEASURE m (id STRING TAG, geo.zone STRING TAG, n INT, x FLOAT, ENTITY (id))");
        for (List<String> bad : List.of(
                List.of("t,id,n\n2024-01-01,1,1\n2024-01-02,1,1.5\n", "line 3, column n: '1.5' is not a whole number"),
                List.of("t,id,x\n2024-01-01,1,9007199254740993\n", "would lose digits"),
                List.of("t,id,zones\n2024-01-01,1,a\n", "has no column zones; did you mean zone?"),
                List.of("t,n\n2024-01-01,1\n", "the input has no column id"),
                List.of("t,id,zone\n2024-01-01,1,a\n2024-01-01,1,b\n", "a new measure with --entity id,zone"))) {
            assertThat(run(file("in.csv", bad.get(0))).failure()).contains(bad.get(1));
        }
        String csv = "t,ID,n,x\n2024-01-01,1.50,3.0,4\n";
        assertThat(run(file("in.csv", csv), "--entity", "n").failure()).contains("--entity cannot change");
        assertThat(stored("n")).isEmpty();
        assertThat(load(csv, "--entity", "id")).contains("null in new points: zone");
        assertThat(stored("id, zone, n, x")).containsExactly("1.50,,3,4.0");
    }

    @Test
    void aNarrowFileFitsAWideMeasure() {
        String unused = IntStream.range(0, 400)
                .mapToObj(field -> "f" + field + " INT, ")
                .collect(joining());
        cli.rows("CREATE MEASURE m (id STRING TAG, x INT, " + unused + "ENTITY (id))");
        load("t,id,x\n" + many("%d,a,%d\n"));
        assertThat(cli.rows("SELECT COUNT(*), SUM(x) FROM m WHERE id = 'a'")).containsExactly("100000,4999950000");
    }

    @Test
    void indexModeCountsReplacedRows() {
        cli.rows("CREATE MEASURE m (id STRING TAG, state STRING TAG, ENTITY (id)) WITH (index_mode = true)");
        assertThat(load("t,id,state\n2024-01-02,a,new\n2024-01-01,a,old\n2024-01-01,b,old\n"))
                .contains("2 points stored in public.m, 1 duplicate");
        assertThat(stored("id, state")).containsExactly("b,old", "a,new");
    }

    @Test
    void anExpiredRowStopsItBeforeTheFirstWrite() {
        cli.rows("CREATE GROUP g WITH (ttl = '1d') STAGE warm WITH (ttl = '2d')");
        String live = "t,v\n" + Instant.now().minusSeconds(2 * 86_400) + ",1\n";
        assertThat(refusal(live + "2020-01-01,2\n", "--group", "g")).contains("line 3", "has expired", "for 3d");
        assertThat(load(live, "--group", "g")).contains("1 point stored in g.m");
    }

    @Test
    void aMissingGroupIsCreatedOnlyForAGoodFile() {
        refusal("t,v\nnever,1\n", "--group", "g");
        assertThat(cli.rows("SHOW GROUPS")).hasSize(1);
        assertThat(load("t,v\n2024-01-01,1\n", "--group", "g")).contains("CREATE GROUP");
    }

    @Test
    void namesFromAFileStayNames() {
        load("t,\"x\"\" INT); DROP GROUP g --\",select\n2024-01-01,1,2\n");
        assertThat(stored("\"x\"\" INT); DROP GROUP g --\", \"select\"")).containsExactly("1,2");
    }

    @Test
    void progressShowsOnlyOnATerminal() {
        String file = file("in.csv", "t,v\n2024-01-01,1\n");
        assertThat(run(file).succeeded().err()).doesNotContain("\r");
        assertThat(cli.withTerminal("err")
                        .run("import", file, "--into", "m")
                        .succeeded()
                        .err())
                .containsSubsequence("Reading", "Checking", "Writing", "\r\u001b[KRead 1 row");
    }

    /** Lines from a format whose arguments are an epoch second and a row number. */
    private static String many(String format) {
        return IntStream.range(0, MANY)
                .mapToObj(row -> format.formatted(1_700_000_000 + row, row))
                .collect(joining());
    }
}
