package dev.runfold.cli;

import com.google.common.base.Verify;
import com.google.common.collect.ObjectArrays;
import dev.runfold.cli.cluster.ClusterTraining;
import dev.runfold.cli.console.Console;
import dev.runfold.server.ServerWarmUp;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Does once what commands mostly do, so that {@code bin/archive-classes} learns which classes to archive. */
final class TrainingRun {
    private static final String ROWS = """
            time,host,status,value
            2026-01-01 00:00:00,a,200,0.5
            2026-01-01T00:01:00Z,b,404,
            2026-01-01T00:01:00Z,a,200,1.5
            """;

    private TrainingRun() {}

    /** The one argument is a directory to write in. */
    public static void main(String[] args) throws Exception {
        Path directory = Path.of(args[0]);
        Path csv = Files.writeString(directory.resolve("rows.csv"), ROWS);
        Path parquet = directory.resolve("rows.parquet");
        run(directory, "out", "import", csv.toString(), "--into", "m");
        run(directory, parquet.getFileName().toString(), "query", "--format", "parquet", "SELECT * FROM m");
        run(directory, "out", "import", parquet.toString(), "--into", "copy");
        for (String format : List.of("table", "csv", "json")) {
            run(
                    directory,
                    "out",
                    "query",
                    "--format",
                    format,
                    "SHOW MEASURES; SELECT COUNT(*) FROM m; SELECT * FROM m");
        }
        ServerWarmUp.runOnce();
        ClusterTraining.run(directory);
        // This ends in the list of commands, after it has loaded what starting does.
        Main.main(new String[] {"--help"});
    }

    private static void run(Path directory, String output, String... args) throws IOException {
        try (OutputStream out = Files.newOutputStream(directory.resolve(output))) {
            Console console = new Console(
                    InputStream.nullInputStream(),
                    new OutputStreamWriter(out, StandardCharsets.UTF_8),
                    out,
                    new PrintWriter(System.err, true, StandardCharsets.UTF_8),
                    Set.of(),
                    Map.of());
            String[] line = ObjectArrays.concat(args, "--data=" + directory.resolve("data"));
            Verify.verify(Main.run(console, line) == 0, "runfold %s failed", args[0]);
        }
    }
}
