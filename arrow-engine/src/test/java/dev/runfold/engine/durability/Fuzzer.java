package dev.runfold.engine.durability;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Runs Jazzer in a JVM of its own, since it rewrites classes and ends the process. It tries {@code -Dfuzz.runs} inputs,
 * or goes on for {@code -Dfuzz.seconds}.
 */
public final class Fuzzer {
    private Fuzzer() {}

    /** {@code watched} has patterns of the classes whose branches and comparisons guide the search. Each class slows the start. */
    public static void run(Class<?> target, List<String> watched, List<byte[]> seeds, Path folder) throws Exception {
        Path corpus = Files.createDirectory(folder.resolve("corpus"));
        for (int seed = 0; seed < seeds.size(); seed++) {
            Files.write(corpus.resolve("seed-" + seed), seeds.get(seed));
        }
        Integer seconds = Integer.getInteger("fuzz.seconds");
        Process jazzer = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "--add-opens=java.base/java.nio=ALL-UNNAMED",
                        "-XX:TieredStopAtLevel=" + (seconds == null ? 1 : 4),
                        "-XX:+UseSerialGC",
                        "-Xmx512m",
                        "-Dfuzz.only=" + System.getProperty("fuzz.only", ""),
                        "-cp",
                        System.getProperty("java.class.path"),
                        "com.code_intelligence.jazzer.Jazzer",
                        "--target_class=" + target.getName(),
                        "--instrumentation_includes=" + String.join(":", watched),
                        "--custom_hook_includes=" + watched.get(0),
                        "-seed=" + Integer.getInteger("fuzz.seed", 1),
                        seconds == null
                                ? "-runs=" + Integer.getInteger("fuzz.runs", 1000)
                                : "-max_total_time=" + seconds,
                        "-timeout=120",
                        corpus.toString())
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .start();
        try {
            String output = new String(jazzer.getInputStream().readAllBytes(), UTF_8);
            assertThat(jazzer.waitFor())
                    .as(output.replaceAll("(?m)^(INFO: Instrumented|#\\d).*\n", ""))
                    .isZero();
            Matcher done = Pattern.compile("Done \\d+ runs.*").matcher(output);
            assertThat(done.find()).as(output).isTrue();
            System.out.println(target.getSimpleName() + ": " + done.group());
        } finally {
            jazzer.destroyForcibly();
        }
    }
}
