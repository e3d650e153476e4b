package dev.runfold.it.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.net.HostAndPort;
import dev.runfold.engine.storage.file.DurableFiles;
import dev.runfold.it.Processes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** A real process of a node or liaison, which can be started again on the same port and directory. */
final class NodeProcess {

    static final List<String> SMALL_JVM = List.of("-Xmx256m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC");

    private final String name;
    private final HostAndPort address = Ports.freePair();
    private final Path directory;
    private final Path log;
    private volatile Process process;

    NodeProcess(Path root, String name) {
        this.name = name;
        directory = root.resolve(name);
        log = root.resolve(name + ".log");
    }

    String name() {
        return name;
    }

    HostAndPort address() {
        return address;
    }

    Path directory() {
        return directory;
    }

    /** Does not wait. */
    void start(Class<?> main, List<String> arguments) throws IOException {
        start(main, arguments, List.of());
    }

    void start(Class<?> main, List<String> arguments, List<String> jvmOptions) throws IOException {
        process = Processes.java(
                        main,
                        Stream.concat(SMALL_JVM.stream(), jvmOptions.stream()).toList(),
                        arguments)
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()))
                .start();
    }

    void signal(String signal) throws IOException, InterruptedException {
        assertThat(Processes.run(new ProcessBuilder("sh", "-c", "kill -" + signal + " " + process.pid()), "")
                        .status())
                .isZero();
    }

    int awaitExit() throws InterruptedException {
        return process.waitFor();
    }

    boolean isAlive() {
        return process.isAlive();
    }

    void kill() {
        if (process != null) {
            process.destroyForcibly().onExit().join();
        }
    }

    void wipe() {
        DurableFiles.discard(directory);
    }

    String log() throws IOException {
        return Files.readString(log);
    }
}
