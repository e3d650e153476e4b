package dev.runfold.cli.cluster;

import com.google.common.net.HostAndPort;
import dev.runfold.engine.storage.file.DurableFiles;
import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Properties;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The ports and labels of a playground's nodes, which stay the same from run to run. Nodes are numbered from 1. */
final class PlaygroundLayout {

    private static final String FORMAT = "1";
    private static final int DEFAULT_NODES = 3;
    private static final Pattern LABELS = Pattern.compile("([0-9]{1,3}):(.*)");

    /** Below the range from which the system takes the ports of outgoing connections. */
    private static final int FIRST_PORT = 20_000;

    private static final int PORT_PAIRS = 6000;

    private final Properties stored = new Properties();

    /** Reads the file if it is there, and saves it with the nodes and labels that are asked for. */
    PlaygroundLayout(Path file, @Nullable Integer nodes, List<String> labels) throws IOException {
        if (Files.exists(file)) {
            stored.load(new StringReader(Files.readString(file)));
            if (!FORMAT.equals(stored.getProperty("format"))) {
                throw Playground.refusal(file + " is damaged, or from a newer Runfold");
            }
        }
        int wanted = Objects.requireNonNullElse(nodes, nodes() == 0 ? DEFAULT_NODES : nodes());
        if (wanted < nodes()) {
            throw Playground.refusal(
                    "this playground has " + nodes() + " nodes, which hold its data; `runfold drain` removes one");
        }
        for (int node = nodes() + 1; node <= wanted; node++) {
            stored.setProperty("port." + node, Integer.toString(FreePorts.pair(this::randomUnusedPort)));
        }
        for (String label : labels) {
            Matcher parts = LABELS.matcher(label);
            if (!parts.matches() || !stored.containsKey("port." + parts.group(1))) {
                throw Playground.refusal("--labels takes a node's number and its labels, such as " + wanted
                        + ":type=warm; found '" + label + "'");
            }
            stored.setProperty("labels." + parts.group(1), parts.group(2));
        }
        stored.setProperty("format", FORMAT);
        StringWriter text = new StringWriter();
        stored.store(text, null);
        DurableFiles.commit(Files.writeString(file.resolveSibling(file.getFileName() + ".new"), text.toString()), file);
    }

    int nodes() {
        return (int) stored.stringPropertyNames().stream()
                .filter(key -> key.startsWith("port."))
                .count();
    }

    HostAndPort address(int node) {
        return HostAndPort.fromString("127.0.0.1:" + stored.getProperty("port." + node));
    }

    String labels(int node) {
        return stored.getProperty("labels." + node, "");
    }

    private int randomUnusedPort() {
        return ThreadLocalRandom.current()
                .ints(0, PORT_PAIRS)
                .map(pair -> FIRST_PORT + 2 * pair)
                .filter(port -> !stored.containsValue(Integer.toString(port)))
                .findFirst()
                .orElseThrow();
    }
}
