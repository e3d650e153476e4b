package dev.runfold.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

@Tag("slow")
class ManyMeasuresTest {
    @Test
    void aServerKeepsFewerFilesThanMeasures() {
        assertFewFiles("--measures 200 --seconds 0", 40);
    }

    /** The catalog is large enough to have a checkpoint, and the nodes are restarted with it. */
    @Test
    void soDoesACluster() {
        assertFewFiles("--measures 200 --seconds 0 --nodes 3 --shards 2", 100);
    }

    /** The run itself checks every measure's totals, before and after a restart. */
    private static void assertFewFiles(String options, int most) {
        StringWriter report = new StringWriter();

        int status = new CommandLine(new ManyMeasures())
                .setOut(new PrintWriter(report))
                .execute(options.split(" "));

        assertThat(status).isZero();
        assertThat(Pattern.compile("(?im)files[^:]*: (\\d+)$")
                        .matcher(report.toString())
                        .results()
                        .map(line -> Integer.parseInt(line.group(1))))
                .hasSize(5)
                .allMatch(count -> count <= most);
    }
}
