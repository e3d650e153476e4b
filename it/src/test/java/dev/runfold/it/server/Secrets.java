package dev.runfold.it.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.runfold.it.Processes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.MessageDigest;
import java.util.Base64;
import java.util.HexFormat;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;

/** Certificates and users-file entries, made when the tests run. */
public final class Secrets {
    /** Under target/, since the servers that use it run until the tests end. */
    public static final Path DIRECTORY = temporaryDirectory();

    private static Certificate shared;

    private Secrets() {}

    public record Certificate(Path chain, Path key) {}

    static synchronized Certificate certificate() throws Exception {
        if (shared == null) {
            shared = newCertificate("server");
        }
        return shared;
    }

    public static Certificate newCertificate(String name) throws Exception {
        Path store = DIRECTORY.resolve(name + ".p12");
        Processes.Outcome keytool = Processes.run(
                new ProcessBuilder(
                        Processes.jdkTool("keytool"),
                        "-genkeypair",
                        "-alias",
                        name,
                        "-keyalg",
                        "EC",
                        "-groupname",
                        "secp256r1",
                        "-dname",
                        "CN=localhost",
                        "-ext",
                        "san=ip:127.0.0.1,dns:localhost",
                        "-validity",
                        "2",
                        "-keystore",
                        store.toString(),
                        "-storepass",
                        "unused"),
                "");
        assertThat(keytool.status()).as(keytool.output()).isZero();
        KeyStore keys = KeyStore.getInstance(store.toFile(), "unused".toCharArray());
        return new Certificate(
                pem(name + ".crt", "CERTIFICATE", keys.getCertificate(name).getEncoded()),
                pem(
                        name + ".key",
                        "PRIVATE KEY",
                        keys.getKey(name, "unused".toCharArray()).getEncoded()));
    }

    /** In the documented format, with few iterations so that it is quick to check. */
    public static String passwordEntry(String name, String password, String rights) throws Exception {
        byte[] salt = new byte[16];
        byte[] hash = SecretKeyFactory.getInstance("PBKDF2WithHmacSHA256")
                .generateSecret(new PBEKeySpec(password.toCharArray(), salt, 100, 256))
                .getEncoded();
        HexFormat hex = HexFormat.of();
        return "%s pbkdf2-sha256:100:%s:%s %s\n".formatted(name, hex.formatHex(salt), hex.formatHex(hash), rights);
    }

    static String tokenEntry(String name, String token, String rights) throws Exception {
        byte[] hash = MessageDigest.getInstance("SHA-256").digest(token.getBytes(StandardCharsets.UTF_8));
        return "%s token-sha256:%s %s\n".formatted(name, HexFormat.of().formatHex(hash), rights);
    }

    private static Path pem(String file, String label, byte[] content) throws IOException {
        String body = Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(content);
        return Files.writeString(
                DIRECTORY.resolve(file), "-----BEGIN " + label + "-----\n" + body + "\n-----END " + label + "-----\n");
    }

    private static Path temporaryDirectory() {
        try {
            return Files.createTempDirectory(Path.of("target").toAbsolutePath(), "servers");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
