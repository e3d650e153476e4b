package dev.runfold.it.cluster;

import com.google.common.io.MoreFiles;
import com.google.common.net.HostAndPort;
import dev.runfold.cluster.net.Seeds;
import dev.runfold.cluster.node.DataNode;
import dev.runfold.cluster.node.NodeOptions;
import dev.runfold.engine.Settings;
import dev.runfold.engine.script.EmbeddedDatabase;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.ZoneOffset;
import java.util.List;

/**
 * A data node on a clock that stands still. Each step of a stage move uses up a file in {@code permits/GROUP/}; with none
 * left, the move stalls and says so in {@code permits/GROUP.stalled}.
 */
public final class StallingNode {
    static final Settings SETTINGS = Settings.defaults().withClock(Clock.fixed(EmbeddedDatabase.START, ZoneOffset.UTC));

    private StallingNode() {}

    /** Takes the test's directory, the name and label, the address, and the seed. */
    public static void main(String[] arguments) {
        Path root = Path.of(arguments[0]);
        String name = arguments[1];
        Seeds seeds = LocalCluster.seedsAt(List.of(HostAndPort.fromString(arguments[3])));
        NodeOptions options =
                new NodeOptions(root.resolve(name), name, HostAndPort.fromString(arguments[2]), List.of(name), seeds);
        DataNode.start(options, SETTINGS, group -> takePermit(root.resolve("permits"), group));
        ProcessHandle.current().parent().orElseThrow().onExit().join();
        Runtime.getRuntime().halt(0);
    }

    private static void takePermit(Path permits, String group) {
        try {
            for (Path permit : MoreFiles.listFiles(permits.resolve(group))) {
                if (Files.deleteIfExists(permit)) {
                    return;
                }
            }
            MoreFiles.touch(permits.resolve(group + ".stalled"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        throw new RunfoldException(ErrorCode.UNAVAILABLE, "the test stalls " + group);
    }
}
