package dev.runfold.server.ops;

import static java.net.HttpURLConnection.HTTP_OK;
import static java.net.HttpURLConnection.HTTP_UNAUTHORIZED;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import dev.runfold.error.RunfoldException;
import dev.runfold.server.auth.Authenticator;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** Serves the metrics to Prometheus, behind the same TLS and users as the data. Any user may read them. */
public final class MetricsEndpoint implements AutoCloseable {
    public static final String PATH = "/metrics";

    private final HttpServer server;
    private final ExecutorService threads = Executors.newFixedThreadPool(
            2,
            new ThreadFactoryBuilder()
                    .setNameFormat("runfold-metrics-%d")
                    .setDaemon(true)
                    .build());

    private MetricsEndpoint(HttpServer server) {
        this.server = server;
    }

    public static MetricsEndpoint start(
            InetSocketAddress address, @Nullable SSLContext tls, Authenticator authenticator, Metrics metrics)
            throws IOException {
        // The JDK's server has no other setting that frees a thread from a client that stalls.
        System.getProperties().putIfAbsent("sun.net.httpserver.maxReqTime", "30");
        System.getProperties().putIfAbsent("sun.net.httpserver.maxRspTime", "30");
        MetricsEndpoint endpoint =
                new MetricsEndpoint(tls == null ? HttpServer.create(address, 0) : encrypted(address, tls));
        endpoint.server.createContext(PATH, exchange -> answer(exchange, authenticator, metrics));
        endpoint.server.setExecutor(endpoint.threads);
        endpoint.server.start();
        return endpoint;
    }

    public int port() {
        return server.getAddress().getPort();
    }

    @Override
    public void close() {
        server.stop(0);
        threads.shutdownNow();
    }

    private static HttpServer encrypted(InetSocketAddress address, SSLContext tls) throws IOException {
        HttpsServer server = HttpsServer.create(address, 0);
        server.setHttpsConfigurator(new HttpsConfigurator(tls));
        return server;
    }

    private static void answer(HttpExchange exchange, Authenticator authenticator, Metrics metrics) throws IOException {
        try (exchange) {
            try {
                authenticator.authenticate(name -> {
                    List<String> values = exchange.getRequestHeaders().get(name);
                    return values == null ? List.of() : values;
                });
            } catch (RunfoldException refusal) {
                exchange.getResponseHeaders().set("WWW-Authenticate", "Basic realm=\"runfold\"");
                send(exchange, HTTP_UNAUTHORIZED, refusal.getMessage() + "\n");
                return;
            }
            send(exchange, HTTP_OK, metrics.scrape());
        }
    }

    private static void send(HttpExchange exchange, int status, String text) throws IOException {
        byte[] body = text.getBytes(UTF_8);
        exchange.getResponseHeaders().set("Content-Type", "text/plain; version=0.0.4; charset=utf-8");
        exchange.sendResponseHeaders(status, body.length);
        exchange.getResponseBody().write(body);
    }
}
