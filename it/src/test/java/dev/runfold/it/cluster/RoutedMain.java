package dev.runfold.it.cluster;

import com.google.common.net.HostAndPort;
import dev.runfold.cli.Main;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.apache.ratis.thirdparty.io.grpc.Attributes;
import org.apache.ratis.thirdparty.io.grpc.EquivalentAddressGroup;
import org.apache.ratis.thirdparty.io.grpc.NameResolver;
import org.apache.ratis.thirdparty.io.grpc.NameResolverProvider;
import org.apache.ratis.thirdparty.io.grpc.NameResolverRegistry;

/** The {@code runfold} command, with gRPC and Ratis's own copy of it resolving each node to a proxy of a {@link Network}. */
public final class RoutedMain {
    private static final String SCHEME = "routed";
    private static final int HIGHEST_PRIORITY = 10;
    private static Path routes;

    private RoutedMain() {}

    /** Takes a directory that has a file for each port, with its proxy's port in it, and then the command's arguments. */
    @SuppressWarnings("FutureReturnValueIgnored") // Halting cannot fail.
    public static void main(String[] arguments) {
        routes = Path.of(arguments[0]);
        io.grpc.NameResolverRegistry.getDefaultRegistry().register(new ForCalls());
        NameResolverRegistry.getDefaultRegistry().register(new ForRaft());
        ProcessHandle.current()
                .parent()
                .orElseThrow()
                .onExit()
                .thenRun(() -> Runtime.getRuntime().halt(0));
        Main.main(Arrays.copyOfRange(arguments, 1, arguments.length));
    }

    private static HostAndPort address(URI target) {
        return HostAndPort.fromString(target.getPath().substring(1));
    }

    private static InetSocketAddress proxy(URI target) {
        try {
            String port = Files.readString(
                    routes.resolve(Integer.toString(address(target).getPort())));
            return new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(port));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static final class ForCalls extends io.grpc.NameResolverProvider {
        @Override
        protected boolean isAvailable() {
            return true;
        }

        @Override
        protected int priority() {
            return HIGHEST_PRIORITY;
        }

        @Override
        public String getDefaultScheme() {
            return SCHEME;
        }

        @Override
        public io.grpc.NameResolver newNameResolver(URI target, io.grpc.NameResolver.Args arguments) {
            return new io.grpc.NameResolver() {
                @Override
                public String getServiceAuthority() {
                    return address(target).toString();
                }

                @Override
                public void start(io.grpc.NameResolver.Listener listener) {
                    listener.onAddresses(
                            List.of(new io.grpc.EquivalentAddressGroup(proxy(target))), io.grpc.Attributes.EMPTY);
                }

                @Override
                public void shutdown() {}
            };
        }
    }

    private static final class ForRaft extends NameResolverProvider {
        @Override
        protected boolean isAvailable() {
            return true;
        }

        @Override
        protected int priority() {
            return HIGHEST_PRIORITY;
        }

        @Override
        public String getDefaultScheme() {
            return SCHEME;
        }

        @Override
        public NameResolver newNameResolver(URI target, NameResolver.Args arguments) {
            return new NameResolver() {
                @Override
                public String getServiceAuthority() {
                    return address(target).toString();
                }

                @Override
                public void start(NameResolver.Listener listener) {
                    listener.onAddresses(List.of(new EquivalentAddressGroup(proxy(target))), Attributes.EMPTY);
                }

                @Override
                public void shutdown() {}
            };
        }
    }
}
