package dev.runfold.cli.cluster;

import com.google.common.net.HostAndPort;
import dev.runfold.cluster.net.ClusterSecret;
import dev.runfold.cluster.net.ClusterTls;
import dev.runfold.cluster.net.Seeds;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** The options with which a process finds its cluster and proves that it belongs there. */
final class ClusterOptions {

    /** gRPC warns with a stack trace whenever a peer goes away. Held here so that their levels are kept. */
    private static final List<java.util.logging.Logger> TRANSPORT_LOGS = Stream.of("io.grpc", "org.apache.ratis")
            .map(java.util.logging.Logger::getLogger)
            .toList();

    @Option(
            names = "--seeds",
            paramLabel = "HOST:PORT",
            split = ",",
            converter = Address.class,
            description =
                    "Some nodes of the cluster; list three, so that one is up. Default: the node at 127.0.0.1:17920, or for a node itself.")
    private @Nullable List<HostAndPort> seeds;

    @Option(
            names = "--cluster-secret",
            paramLabel = "FILE",
            description =
                    "What the processes of a cluster on one machine know each other by; made if missing. Default: $RUNFOLD_CLUSTER_SECRET, or ~/.runfold_cluster_secret.")
    private @Nullable Path secret;

    @Option(
            names = "--cluster-ca",
            paramLabel = "FILE",
            description = "The PEM certificate of the cluster's own authority, for a cluster on several machines.")
    private @Nullable Path authority;

    @Option(
            names = "--cluster-cert",
            paramLabel = "FILE",
            description = "This process's PEM certificate from that authority.")
    private @Nullable Path certificate;

    @Option(names = "--cluster-key", paramLabel = "FILE", description = "The certificate's PEM key, in PKCS #8 form.")
    private @Nullable Path key;

    Seeds seeds() {
        return seeds(List.of(HostAndPort.fromParts("127.0.0.1", Seeds.DEFAULT_PORT)));
    }

    Seeds seeds(List<HostAndPort> byDefault) {
        return seeds(Objects.requireNonNullElse(seeds, byDefault), tls());
    }

    static Seeds seeds(List<HostAndPort> addresses, ClusterTls tls) {
        TRANSPORT_LOGS.forEach(log -> log.setLevel(java.util.logging.Level.OFF));
        return new Seeds(addresses, tls);
    }

    private ClusterTls tls() {
        if (authority != null && secret != null) {
            throw new RunfoldException(
                    ErrorCode.FAILED_PRECONDITION, "give --cluster-ca or --cluster-secret, not both");
        }
        if (authority != null && certificate != null && key != null) {
            return new ClusterTls(authority, certificate, key);
        }
        if (authority != null || certificate != null || key != null) {
            throw new RunfoldException(
                    ErrorCode.FAILED_PRECONDITION,
                    "mutual TLS needs all of --cluster-ca, --cluster-cert and --cluster-key");
        }
        return ClusterTls.ofSecret(secret == null ? ClusterSecret.defaultFile() : secret);
    }

    static final class Address implements ITypeConverter<HostAndPort> {
        @Override
        public HostAndPort convert(String text) {
            try {
                return HostAndPort.fromString(text.strip().replaceFirst("^grpc(\\+tls)?://", ""))
                        .withDefaultPort(Seeds.DEFAULT_PORT);
            } catch (IllegalArgumentException e) {
                throw new TypeConversionException("expected an address such as 127.0.0.1:17920, found '" + text + "'");
            }
        }
    }
}
