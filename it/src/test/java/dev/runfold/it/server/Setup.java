package dev.runfold.it.server;

import dev.runfold.it.ServerProcess;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The four ways to run a server. Each has one process, which tests share by using groups of their own. */
enum Setup {
    OPEN(false, false),
    TLS(true, false),
    USERS(false, true),
    TLS_AND_USERS(true, true);

    static final String USER = "ops";
    static final String PASSWORD = "pass:wörd 1";
    static final String TOKEN = "rf_token-of-ops";

    final boolean tls;
    final boolean users;

    @SuppressWarnings("ImmutableEnumChecker")
    private ServerProcess server;

    Setup(boolean tls, boolean users) {
        this.tls = tls;
        this.users = users;
    }

    synchronized ServerProcess server() throws Exception {
        if (server == null) {
            List<String> options = new ArrayList<>(List.of("--metrics-port", "0"));
            if (tls) {
                options.addAll(
                        List.of("--tls-cert", Secrets.certificate().chain().toString()));
                options.addAll(List.of("--tls-key", Secrets.certificate().key().toString()));
            }
            if (users) {
                Path file = Files.writeString(
                        Secrets.DIRECTORY.resolve(name() + ".users"),
                        Secrets.passwordEntry(USER, PASSWORD, "admin:*") + Secrets.tokenEntry(USER, TOKEN, "admin:*"));
                options.addAll(List.of("--users", file.toString()));
            }
            server = ServerProcess.start(Secrets.DIRECTORY.resolve(name()), options.toArray(String[]::new));
        }
        return server;
    }
}
