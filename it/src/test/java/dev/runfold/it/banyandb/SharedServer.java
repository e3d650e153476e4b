package dev.runfold.it.banyandb;

import dev.runfold.it.ServerProcess;
import dev.runfold.it.server.Secrets;
import io.grpc.Metadata;
import java.nio.file.Files;
import java.nio.file.Path;

/** One server process with users, which the tests share by using groups of their own. */
final class SharedServer {
    static final String ADMIN = "ops";
    static final String PASSWORD = "open sesame";
    static final ServerProcess PROCESS = start();
    static final Api API = as(ADMIN, PASSWORD);

    private SharedServer() {}

    static Api as(String user, String password) {
        return new Api(PROCESS.port(), credentials(user, password));
    }

    static Metadata credentials(String user, String password) {
        Metadata headers = new Metadata();
        headers.put(Metadata.Key.of("username", Metadata.ASCII_STRING_MARSHALLER), user);
        headers.put(Metadata.Key.of("password", Metadata.ASCII_STRING_MARSHALLER), password);
        return headers;
    }

    private static ServerProcess start() {
        try {
            Path users = Files.writeString(
                    Secrets.DIRECTORY.resolve("banyandb.users"),
                    Secrets.passwordEntry(ADMIN, PASSWORD, "admin:*")
                            + Secrets.passwordEntry("reader", PASSWORD, "read:guarded")
                            + Secrets.passwordEntry("writer", PASSWORD, "write:guarded"));
            return ServerProcess.start(Secrets.DIRECTORY.resolve("banyandb"), "--users", users.toString());
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }
}
