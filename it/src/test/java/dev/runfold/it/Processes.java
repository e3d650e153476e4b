package dev.runfold.it;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import dev.runfold.cli.Main;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Assumptions;

/** Starts programs for tests. */
public final class Processes {
    private Processes() {}

    /** Standard output and standard error together. */
    public record Outcome(int status, String output) {}

    /** The {@code runfold} command, from the test classpath. */
    public static ProcessBuilder runfold(List<String> jvmOptions, List<String> arguments) {
        return java(Main.class, jvmOptions, arguments);
    }

    public static ProcessBuilder java(Class<?> main, List<String> jvmOptions, List<String> arguments) {
        List<String> command = new ArrayList<>(List.of(
                jdkTool("java"),
                "--add-opens=java.base/java.nio=ALL-UNNAMED",
                "--add-exports=java.base/jdk.internal.module=ALL-UNNAMED",
                "--enable-native-access=ALL-UNNAMED",
                "-Dsun.misc.unsafe.memory.access=allow",
                "-Dfile.encoding=UTF-8",
                "-XX:ActiveProcessorCount=" + Runtime.getRuntime().availableProcessors(),
                "-XX:+UnlockDiagnosticVMOptions",
                "-XX:-BytecodeVerificationRemote",
                "-Xmx1g"));
        command.addAll(jvmOptions);
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
        command.addAll(arguments);
        return new ProcessBuilder(command);
    }

    /** A program on the PATH. The test is skipped if there is none. */
    public static String installed(String name) {
        Optional<Path> program = Splitter.on(File.pathSeparatorChar)
                .splitToStream(System.getenv("PATH"))
                .map(folder -> Path.of(folder, name))
                .filter(Files::isExecutable)
                .findFirst();
        Assumptions.assumeTrue(program.isPresent(), name + " is not on the PATH");
        return program.orElseThrow().toString();
    }

    public static String jdkTool(String name) {
        return Path.of(System.getProperty("java.home"), "bin", name).toString();
    }

    public static Outcome run(ProcessBuilder builder, String input) throws IOException, InterruptedException {
        Process process = builder.redirectErrorStream(true).start();
        try {
            try (OutputStream in = process.getOutputStream()) {
                in.write(input.getBytes(UTF_8));
            }
            String output = new String(process.getInputStream().readAllBytes(), UTF_8);
            return new Outcome(process.waitFor(), output);
        } finally {
            process.destroyForcibly();
        }
    }
}
