package dev.runfold.server;

import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How a server listens.
 *
 * @param port 0 picks a free one
 * @param tlsCertificate a PEM certificate chain, or null for no TLS
 * @param tlsKey the certificate's PEM key, in PKCS #8 form
 * @param usersFile null gives every caller every right, which is allowed on loopback only
 * @param allowClearPasswords whether credentials may cross a network without TLS
 * @param httpPort null for no HTTP
 * @param metricsPort a port that has only the metrics and probes, or null for none; 0 picks a free one
 * @param slowQuery statements that take at least this long are logged
 */
public record ServerOptions(
        String host,
        int port,
        @Nullable Path tlsCertificate,
        @Nullable Path tlsKey,
        @Nullable Path usersFile,
        boolean allowClearPasswords,
        @Nullable Http httpPort,
        @Nullable Integer metricsPort,
        Duration slowQuery) {
    private static final int MAX_PORT = 65_535;

    /**
     * The HTTP port.
     *
     * @param number 0 picks a free one
     * @param required whether the server refuses to start without it
     */
    public record Http(int number, boolean required) {
        private static final int OFFSET = 1000;

        /** The default beside this Flight port. */
        public static Http beside(int port) {
            return new Http(port == 0 ? 0 : port + OFFSET, false);
        }
    }

    public ServerOptions {
        checkPort("--port", port);
        if (httpPort != null && httpPort.required()) {
            checkPort("--http-port", httpPort.number());
        }
        if (metricsPort != null) {
            checkPort("--metrics-port", metricsPort);
        }
        if ((tlsCertificate == null) != (tlsKey == null)) {
            throw refusal("TLS needs both --tls-cert and --tls-key");
        }
    }

    /** No TLS, users, HTTP or metrics. */
    public static ServerOptions onLoopback(int port) {
        return new ServerOptions("127.0.0.1", port, null, null, null, false, null, null, Duration.ofSeconds(5));
    }

    /** Resolves the host, and refuses one that would expose the data or the credentials to a network. */
    public InetAddress safeAddress() {
        InetAddress address;
        try {
            address = InetAddress.getByName(host);
        } catch (UnknownHostException e) {
            throw refusal("cannot listen on " + host + ": no such host");
        }
        if (address.isLoopbackAddress()) {
            return address;
        }
        if (usersFile == null) {
            throw refusal("listening on " + host + " would let anyone who can reach it read and drop the data;"
                    + " give --users FILE (`runfold user` makes its entries), or listen on 127.0.0.1");
        }
        if (tlsCertificate == null && !allowClearPasswords) {
            throw refusal("listening on " + host + " without TLS would send passwords and tokens in the clear;"
                    + " give --tls-cert and --tls-key, or --allow-clear-passwords on a network that you trust");
        }
        return address;
    }

    private static void checkPort(String option, int port) {
        if (port < 0 || port > MAX_PORT) {
            throw refusal(option + " must be from 0 to " + MAX_PORT + ", found " + port);
        }
    }

    private static RunfoldException refusal(String message) {
        return new RunfoldException(ErrorCode.FAILED_PRECONDITION, message);
    }
}
