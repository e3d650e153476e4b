package dev.runfold.bench.collect;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URI;
import java.net.URLEncoder;
import java.util.List;

/** A server on loopback that collectors write to. */
interface Receiver extends AutoCloseable {
    int port();

    ProcessHandle process();

    /** Returns once queries see what was acknowledged, which is this many lines or samples in all. */
    void awaitVisible(long units) throws Exception;

    /** Counts the stored lines or samples. */
    long count(Protocol protocol, List<String> fields) throws Exception;

    @Override
    void close();

    default InputStream get(String path, String query) throws IOException {
        return URI.create("http://127.0.0.1:" + port() + path + URLEncoder.encode(query, UTF_8))
                .toURL()
                .openConnection(Proxy.NO_PROXY)
                .getInputStream();
    }

    default JsonNode getJson(String path, String query) throws IOException {
        try (InputStream reply = get(path, query)) {
            return new ObjectMapper().readTree(reply);
        }
    }
}
