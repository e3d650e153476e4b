package dev.runfold.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** The rules alone: nothing here opens a socket. */
class ServerOptionsTest {
    private static final Path FILE = Path.of("unused");

    @Test
    void loopbackNeedsNothing() {
        assertThat(options("127.0.0.1", null, null, false).safeAddress().isLoopbackAddress())
                .isTrue();
        assertThat(options("::1", null, FILE, false).safeAddress().isLoopbackAddress())
                .isTrue();
    }

    @Test
    void anyOtherAddressNeedsUsers() {
        assertThatThrownBy(options("0.0.0.0", FILE, null, true)::safeAddress).hasMessageContaining("--users");
        assertThatThrownBy(options("::", null, null, false)::safeAddress).hasMessageContaining("--users");
    }

    @Test
    void clearPasswordsOnANetworkNeedTheFlag() {
        assertThatThrownBy(options("0.0.0.0", null, FILE, false)::safeAddress)
                .hasMessageContaining("--allow-clear-passwords");
        assertThat(options("0.0.0.0", null, FILE, true).safeAddress().isAnyLocalAddress())
                .isTrue();
        assertThat(options("0.0.0.0", FILE, FILE, false).safeAddress().isAnyLocalAddress())
                .isTrue();
    }

    @Test
    void aCertificateNeedsItsKey() {
        assertThatThrownBy(() -> new ServerOptions("127.0.0.1", 0, FILE, null, null, false, null, null, Duration.ZERO))
                .hasMessageContaining("--tls-key");
    }

    private static ServerOptions options(String host, Path tls, Path users, boolean clear) {
        return new ServerOptions(host, 0, tls, tls, users, clear, null, null, Duration.ZERO);
    }
}
