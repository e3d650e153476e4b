package dev.runfold.ingest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.runfold.Appender;
import dev.runfold.ResultCursor;
import dev.runfold.Runfold;
import dev.runfold.error.RunfoldException;
import dev.runfold.ingest.settings.ImportSettings;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneId;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EmbeddingTest {
    private static final Pattern EXAMPLE = Pattern.compile("```java\n([^`]*)```\n\n```text\n([^`]*)```");

    @TempDir
    Path folder;

    private static void examples(Runfold db, Path csvFile, PrintStream out) {
        db.execute("CREATE MEASURE power (meter STRING TAG, watts FLOAT)");
        try (Appender power = db.appender("power", "time", "meter", "watts")) {
            power.add(Instant.parse("2026-01-01T09:00:00Z"), "kitchen", 80.5);
            power.add(Instant.parse("2026-01-01T09:01:00Z"), "kitchen", 120);
        }
        try (ResultCursor rows = db.rows("SELECT meter, MAX(time) AS seen, AVG(watts) FROM power GROUP BY meter")) {
            while (rows.next()) {
                out.println(rows.getString("meter") + " " + rows.getInstant("seen") + " " + rows.getDouble(2));
            }
        }

        ImportSettings settings = new ImportSettings();
        settings.zone = ZoneId.of("Europe/Berlin");
        FileImport done = FileImport.run(db, "readings", settings, csvFile);
        out.println(done.rows() + " rows in " + done.measures());
    }

    /** The page's examples are the code above, and it shows what they print. */
    @Test
    void examplesPrintWhatThePageShows() throws IOException {
        Path csv = Files.writeString(folder.resolve("in.csv"), "time,v\n2026-01-01 10:00,1\n2026-01-01 11:00,2\n");
        ByteArrayOutputStream printed = new ByteArrayOutputStream();
        try (Runfold db = Runfold.open(folder.resolve("data"))) {
            examples(db, csv, new PrintStream(printed, true, UTF_8));
            try (ResultCursor rows = db.rows("SELECT MIN(time) FROM readings")) {
                assertThat(rows.next()).isTrue();
                assertThat(rows.getInstant(0)).isEqualTo("2026-01-01T09:00:00Z");
            }
        }
        String source = Files.readString(Path.of("src/test/java/dev/runfold/ingest/EmbeddingTest.java"));
        StringBuilder shown = new StringBuilder();
        for (Matcher example = EXAMPLE.matcher(Files.readString(Path.of("../docs/embedding.md"))); example.find(); ) {
            assertThat(source).containsIgnoringWhitespaces(example.group(1));
            shown.append(example.group(2));
        }
        assertThat(printed.toString(UTF_8)).isEqualToNormalizingNewlines(shown.toString());
    }

    @Test
    void anImportReportsItsMeasuresOrFailsWithACode() throws IOException {
        Path lines = Files.writeString(folder.resolve("in.lp"), "a v=1 1700000000\nb v=2 1700000000\n");
        try (Runfold db = Runfold.open(folder.resolve("data"))) {
            assertThat(FileImport.run(db, null, lines).measures()).containsExactly("public.a", "public.b");
            assertThat(FileImport.run(db, null, lines).duplicates()).isEqualTo(2);
            assertThatThrownBy(() -> FileImport.run(db, "m", folder.resolve("missing.csv")))
                    .isInstanceOf(RunfoldException.class)
                    .hasMessageEndingWith("missing.csv: no such file");
        }
    }
}
