package dev.runfold.cli.importer;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;

class LineProtocolImportTest extends ImportFixture {
    private static final String EXPORT = """
            # INFLUXDB EXPORT: 1677-09-21T00:12:43Z - 2262-04-11T23:47:16Z
            # DDL
            CREATE DATABASE plant WITH NAME autogen
            # DML
            # CONTEXT-DATABASE:plant
            # CONTEXT-RETENTION-POLICY:autogen
            # writing tsm data
            cpu,dc=x,host=a idle=1i 1000000000
            cpu,dc=x,host=a idle=2.5 2000000000
            cpu,host=b idle=3 1000000000
            disk\\ io,time=t,v=tag v=true 1000000000
            # writing wal data
            cpu,host=a,dc=x note="two
            lines",idle=1 1000000000
            """;

    private static byte[] gzip(String text) throws IOException {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (GZIPOutputStream out = new GZIPOutputStream(packed)) {
            out.write(text.getBytes(UTF_8));
        }
        return packed.toByteArray();
    }

    @Test
    void anExportGivesAMeasureForEachMeasurement() throws IOException {
        assertThat(cli.withInput(gzip(EXPORT))
                        .run("import", "-", "--shard-by", "host")
                        .succeeded()
                        .err())
                .contains(
                        "5 lines make 4 rows", "ENTITY (dc, host),\n  SHARD BY (host)", "3 points stored in plant.cpu");
        assertThat(cli.rows("SELECT time, dc, host, idle, LENGTH(note) FROM plant.cpu ORDER BY time, host"))
                .containsExactly(
                        "1970-01-01T00:00:01Z,x,a,1.0,9",
                        "1970-01-01T00:00:01Z,,b,3.0,",
                        "1970-01-01T00:00:02Z,x,a,2.5,");
        assertThat(cli.rows("SELECT * FROM plant.\"disk io\"")).containsExactly("1970-01-01T00:00:01Z,t,tag,true");
        String file = file("export.lp", EXPORT);
        assertThat(cli.run("import", file).succeeded().err())
                .contains(
                        "0 points stored in plant.cpu, 3 duplicates", "0 points stored in plant.disk io, 1 duplicate");
        cli.run("import", file, "--group", "other", "--exclude", "note,dc").succeeded();
        assertThat(cli.rows("SELECT * FROM other.cpu WHERE host = 'b'")).containsExactly("1970-01-01T00:00:01Z,b,3.0");
    }

    @Test
    void theUnitOfTimeIsWorkedOutOrAskedFor() {
        assertThat(refusal("a v=1 5\n")).contains("--precision");
        assertThat(refusal("a v=1 1700000000000\n", "--precision", "s"))
                .contains("in.csv line 1: the timestamp 1700000000000 is outside");
        assertThat(load("\ufeffa v=1 1700000000\r\n")).contains("The timestamps count seconds.");
        load("a v=2 5\n", "--precision", "ms");
        load("a v=3\n");
        assertThat(stored("v, time > now() - INTERVAL '1h'")).containsExactly("2.0,false", "1.0,false", "3.0,true");
        assertThat(stored("time")).startsWith("1970-01-01T00:00:00.005Z", "2023-11-14T22:13:20Z");
    }

    @Test
    void aBadLineStopsAllWithItsPlace() throws IOException {
        assertThat(refusal("a s=\"x\ny\"\na v=1\na v=high\n")).contains("in.csv line 4: field 'v' is 'high'");
        assertThat(refusal("a v=1\na,k=1,k=2 v=1\n")).contains("line 2: tag 'k' is given twice");
        assertThat(refusal("a v=1\na,k=1 v=t\n")).contains("line 2: field 'v' is BOOL, but FLOAT at", "line 1;");
        assertThat(refusal("a v=0.5\na,k=1 v=9007199254740993i\n"))
                .contains("line 2: field 'v' is FLOAT, which cannot hold");
        assertThat(refusal("a v=1\nb v=1\n")).contains("line 2: the measurements 'a' and 'b'", "leave out --into");
        assertThat(refusal("# DDL\nCREATE DATABASE x\na v=1\n")).contains("line 3: expected a statement or # DML");
        assertThat(refusal("# DML\na v=1\n# CONTEXT-RETENTION-POLICY: hourly\na v=1\n"))
                .contains("in retention policy 'hourly'");
        assertThat(refusal("# DML\n")).contains("there are no rows");
        assertThat(refusal("a v=1\n", "--append")).contains("is line protocol");
        assertThat(refusal("a v=1\n", "--exclude", "w")).contains("--exclude names w");
        assertThat(refusal("a v=1\n", "--shard-by", "v")).contains("no measurement has the tags");
        assertThat(refusal("a v=1\na s=\"" + "x".repeat(5 << 20) + "\"\n"))
                .contains("line 2: the line is longer than 4 MiB");
        assertThat(refusalOfFile(file("latin.lp", "a s=\"é\"".getBytes(ISO_8859_1))))
                .contains("field 's' is not valid UTF-8");
        assertThat(refusal("a v=1\n", file("table.csv", "time,v\n2024-01-01,1\n")))
                .contains("table.csv is not");
        byte[] whole = gzip(lines(50_000, row -> "a v=" + row + " " + row));
        assertThat(refusalOfFile(file("cut.gz", Arrays.copyOf(whole, whole.length - 100))))
                .contains("cut.gz");
        assertThat(cli.run("import", file("two.lp", "a v=1\nb v=1\nb v=2\n")).failure())
                .contains("two.lp line 3: field 'v' has another value than at", "two.lp line 2", "Nothing was stored.");
        assertThat(cli.rows("SHOW MEASURES")).isEmpty();
    }

    @Test
    void aStoredPointChangesOnlyIfAskedTo() {
        assertThat(load("a v=1i 1700000000\na v=2i 1700000000\n", "--on-duplicate", "last"))
                .contains("replaced 1 value");
        assertThat(run(file("in.lp", "a v=3 1700000000\n")).failure()).contains("Nothing was stored.");
        assertThat(run(file("in.lp", "a v=3.5 1700000001\n")).failure())
                .contains("line 1: field 'v' is INT, which cannot hold 3.5");
        assertThat(run(file("in.lp", "a w=3 1700000001\n")).failure()).contains("ALTER MEASURE public.m ADD w FLOAT");
        assertThat(stored("v")).containsExactly("2");
        load("a v=3 1700000000\n", "--on-duplicate", "last");
        assertThat(stored("v")).containsExactly("3");
    }

    @Test
    void aLaterFailureSaysWhichMeasuresAreStored() {
        cli.run("import", file("1.lp", "a v=1 1700000000\nb v=1 1700000000\n")).succeeded();
        assertThat(cli.run("import", file("2.lp", "new v=1 1700000000\na v=2 1700000001\nb v=2 1700000000\n"))
                        .failure())
                .contains("The import stopped at public.b, and had stored all points of public.a.")
                .doesNotContain("othing was stored");
        assertThat(cli.rows("SHOW MEASURES")).hasSize(2);
    }

    /** Longer than the reader's window, with the two fields of each point half a file apart. */
    @Test
    void aLongFileKeepsEveryValue() {
        String padding = "p".repeat(100);
        load(
                lines(
                        120_000,
                        row -> "a,pad=" + padding + ",k=" + row % 100 + (row < 60_000 ? " x=" : " y=") + row % 60_000
                                + "i " + row % 60_000),
                "--precision",
                "s");
        assertThat(
                        cli.rows(
                                "SELECT COUNT(*), COUNT(DISTINCT k), COUNT_IF(x = y AND x % 100 = CAST(k AS INT)), SUM(x) FROM m"))
                .containsExactly("60000,100,60000,1799970000");
    }

    @Test
    void aTableNeedsAMeasureAndMayHoldLines() {
        String csv = "time,line\n2024-01-01 09:00,x v=1\n";
        assertThat(cli.run("import", file("in.csv", csv)).failure()).contains("with --into");
        load("line\ncpu v=1\ncpu v=2\n");
        assertThat(cli.rows("SELECT COUNT(line) FROM m")).containsExactly("2");
    }
}
