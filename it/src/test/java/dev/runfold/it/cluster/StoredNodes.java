package dev.runfold.it.cluster;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.net.HostAndPort;
import com.google.protobuf.CodedInputStream;
import dev.runfold.engine.storage.file.DurableFiles;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Gives the stored nodes of a cluster free ports. Each has five digits, as before, so only they and checksums change. */
final class StoredNodes {
    private static final Pattern ADDRESS = Pattern.compile("127\\.0\\.0\\.1:[0-9]{5}");
    private static final Set<String> CHECKED_WHOLE = Set.of("node", "cluster", "catalog");
    private static final int SEGMENT_HEADER_BYTES = "RaftLog1".length();

    private StoredNodes() {}

    /** Returns the new address of each directory's node. */
    static List<HostAndPort> readdress(List<Path> directories) throws IOException {
        List<HostAndPort> addresses = new ArrayList<>();
        Map<String, String> replacements = new HashMap<>();
        for (Path directory : directories) {
            Matcher stored = ADDRESS.matcher(Files.readString(directory.resolve("node"), ISO_8859_1));
            HostAndPort free = Ports.freePair();
            addresses.add(free);
            // The node's own address comes first, and then Raft's.
            for (int port = free.getPort(); stored.find(); port++) {
                replacements.put(stored.group(), free.getHost() + ":" + port);
            }
        }
        for (Path directory : directories) {
            try (Stream<Path> files = Files.walk(directory)) {
                for (Path file : files.filter(Files::isRegularFile).toList()) {
                    rewrite(file, replacements);
                }
            }
        }
        return addresses;
    }

    private static void rewrite(Path file, Map<String, String> replacements) throws IOException {
        byte[] bytes = ADDRESS.matcher(Files.readString(file, ISO_8859_1))
                .replaceAll(address -> replacements.get(address.group()))
                .getBytes(ISO_8859_1);
        String name = file.getFileName().toString();
        if (CHECKED_WHOLE.contains(name)) {
            putChecksum(ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN), 0, bytes.length - Integer.BYTES);
        } else if (name.startsWith("log_")) {
            // An entry of Ratis is a length, a message, and the CRC-32C of both. Zeros follow the last.
            for (int at = SEGMENT_HEADER_BYTES; at < bytes.length && bytes[at] != 0; ) {
                CodedInputStream entry = CodedInputStream.newInstance(bytes, at, bytes.length - at);
                int length = entry.readUInt32() + entry.getTotalBytesRead();
                putChecksum(ByteBuffer.wrap(bytes), at, length);
                at += length + Integer.BYTES;
            }
        }
        Files.write(file, bytes);
    }

    private static void putChecksum(ByteBuffer bytes, int at, int length) {
        bytes.putInt(at + length, DurableFiles.checksum(bytes, at, length));
    }
}
