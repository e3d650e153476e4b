package dev.runfold.server.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import com.google.common.io.BaseEncoding;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;

/**
 * The hash of a password, {@code pbkdf2-sha256:ITERATIONS:SALT:HASH}, or of a token, {@code token-sha256:HASH}, in
 * hexadecimal. A token is 256 random bits, so a fast hash is enough for it.
 */
public record Secret(String text) {
    private static final int ITERATIONS = 600_000;
    private static final Pattern PASSWORD =
            Pattern.compile("pbkdf2-sha256:([1-9][0-9]{0,7}):([0-9a-f]{32}):([0-9a-f]{64})");
    private static final Pattern TOKEN = Pattern.compile("token-sha256:[0-9a-f]{64}");
    private static final BaseEncoding HEX = BaseEncoding.base16().lowerCase();
    private static final SecureRandom RANDOM = new SecureRandom();

    /** Matches no password, and takes as long as any other to say so. */
    static final Secret DECOY = password(randomHex(16), randomHex(32));

    public Secret {
        if (!PASSWORD.matcher(text).matches() && !TOKEN.matcher(text).matches()) {
            throw new IllegalArgumentException("the second word is not a hash that `runfold user` made");
        }
    }

    public static Secret ofPassword(String password) {
        String salt = randomHex(16);
        return password(salt, HEX.encode(derive(password, salt, ITERATIONS)));
    }

    public static Secret ofToken(String token) {
        return new Secret("token-sha256:" + Hashing.sha256().hashString(token, UTF_8));
    }

    public static String newToken() {
        return "rf_" + randomHex(32);
    }

    boolean isPassword() {
        return PASSWORD.matcher(text).matches();
    }

    /** Slow on purpose. */
    boolean matchesPassword(String password) {
        Matcher parts = PASSWORD.matcher(text);
        return parts.matches()
                && MessageDigest.isEqual(
                        derive(password, parts.group(2), Integer.parseInt(parts.group(1))), HEX.decode(parts.group(3)));
    }

    @Override
    public String toString() {
        return "(secret)";
    }

    private static Secret password(String salt, String hash) {
        return new Secret("pbkdf2-sha256:" + ITERATIONS + ":" + salt + ":" + hash);
    }

    private static byte[] derive(String password, String salt, int iterations) {
        try {
            return SecretKeyFactory.getInstance("PBKDF2WithHmacSHA256")
                    .generateSecret(new PBEKeySpec(password.toCharArray(), HEX.decode(salt), iterations, 256))
                    .getEncoded();
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("every JDK has PBKDF2", e);
        }
    }

    private static String randomHex(int bytes) {
        byte[] random = new byte[bytes];
        RANDOM.nextBytes(random);
        return HEX.encode(random);
    }
}
