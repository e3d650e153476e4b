package dev.runfold.cli.importer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.ObjectArrays;
import dev.runfold.cli.Cli;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Imports into the measure m of an empty database. */
abstract class ImportFixture {
    @TempDir
    Path folder;

    Cli cli;

    @BeforeEach
    void open() {
        cli = Cli.on(folder.resolve("data"));
    }

    String file(String name, byte[] content) {
        try {
            return Files.write(folder.resolve(name), content).toString();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    String file(String name, String content) {
        return file(name, content.getBytes(UTF_8));
    }

    Cli.Outcome run(String file, String... options) {
        return cli.run(ObjectArrays.concat(new String[] {"import", file, "--into", "m"}, options, String.class));
    }

    /** Returns what the import told the user. */
    String load(String csv, String... options) {
        return run(file("in.csv", csv), options).succeeded().err();
    }

    /** Returns the error, having checked that no measure was left behind. */
    String refusal(String csv, String... options) {
        return refusalOfFile(file("in.csv", csv), options);
    }

    String refusalOfFile(String file, String... options) {
        String error = run(file, options).failure();
        assertThat(error).contains("Nothing was stored.");
        assertThat(cli.rows("SHOW MEASURES")).isEmpty();
        return error;
    }

    List<String> stored(String columns) {
        return cli.rows("SELECT " + columns + " FROM m ORDER BY time");
    }

    /** Lines from a function of the row number. */
    static String lines(int rows, IntFunction<String> line) {
        return IntStream.range(0, rows).mapToObj(line).collect(Collectors.joining("\n", "", "\n"));
    }
}
