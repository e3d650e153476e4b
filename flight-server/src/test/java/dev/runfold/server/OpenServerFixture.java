package dev.runfold.server;

import dev.runfold.engine.Settings;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Gives the tests of a class one server with default settings and no users. */
@Timeout(120)
abstract class OpenServerFixture {
    @TempDir
    static Path directory;

    static TestServer http;

    @BeforeAll
    static void start() {
        http = new TestServer(directory.resolve("data"), Settings.defaults(), null);
    }

    @AfterAll
    static void stop() {
        http.close();
    }
}
