package dev.runfold.cluster.node;

import com.google.common.net.HostAndPort;
import dev.runfold.cluster.generated.NodeEntry;
import dev.runfold.cluster.net.Seeds;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How a data node runs.
 *
 * @param name what operators call it; null for its address
 * @param address where it listens and is reached; Raft takes the next port
 * @param seeds with none, or if it is the first of them and none is in a cluster, a new node starts one
 */
public record NodeOptions(Path data, @Nullable String name, HostAndPort address, List<String> labels, Seeds seeds) {

    private static final Pattern WORD = Pattern.compile("[\\p{Graph}&&[^,]]{1,200}");
    private static final int MAX_PORT = 65_534;

    public NodeOptions {
        if (!Stream.concat(Stream.ofNullable(name), labels.stream()).allMatch(WORD.asMatchPredicate())) {
            throw refusal("a node's name and labels are ASCII words of at most 200 characters, with no comma or space");
        }
        InetSocketAddress socket = seeds.tls().safeAddress(address);
        if (socket.isUnresolved() || socket.getAddress().isAnyLocalAddress()) {
            throw refusal("--host must be an address of this machine that the other nodes can reach, not "
                    + address.getHost());
        }
    }

    public static HostAndPort address(String host, int port) {
        if (port < 1 || port > MAX_PORT) {
            throw refusal(
                    "--port must be from 1 to " + MAX_PORT + ", since others must know it and Raft takes the next one");
        }
        try {
            return HostAndPort.fromParts(host, port);
        } catch (IllegalArgumentException e) {
            throw refusal("--host takes a host's name or address, with no port; found " + host);
        }
    }

    NodeEntry entry(String id) {
        return NodeEntry.newBuilder()
                .setId(id)
                .setName(name == null ? address.toString() : name)
                .setAddress(address.toString())
                .setRaftAddress(raftAddress().toString())
                .addAllLabels(labels)
                .build();
    }

    HostAndPort raftAddress() {
        return HostAndPort.fromParts(address.getHost(), address.getPort() + 1);
    }

    static RunfoldException refusal(String message) {
        return new RunfoldException(ErrorCode.FAILED_PRECONDITION, message);
    }
}
