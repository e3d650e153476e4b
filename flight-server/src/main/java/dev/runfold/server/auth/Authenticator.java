package dev.runfold.server.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.HashFunction;
import com.google.common.hash.Hashing;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.Locale;
import java.util.concurrent.Semaphore;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds out who is calling, from the users file as it now is. Knows no protocol but headers. Thread-safe. */
public final class Authenticator {
    private static final Logger LOG = LoggerFactory.getLogger(Authenticator.class);
    private static final int MAX_WAITING_LOGINS = 64;
    private static final Pattern BEARER = Pattern.compile("bearer ", Pattern.CASE_INSENSITIVE);

    private final @Nullable Path file;
    private final HashFunction signer = Hashing.hmacSha256(Secret.newToken().getBytes(UTF_8));

    /** Limits password hashing, so that wrong passwords take at most half of the cores. */
    private final Semaphore hashing =
            new Semaphore(Math.max(1, Runtime.getRuntime().availableProcessors() / 2), true);

    private volatile Users users;
    private String loadedText;
    private String lastReadText;

    private Authenticator(@Nullable Path file, String text) {
        this.file = file;
        loadedText = text;
        lastReadText = text;
        users = new Users(text, signer, problem -> {
            throw new RunfoldException(ErrorCode.INVALID_DATA, "users file " + file + ", " + problem);
        });
    }

    /** With no file, every caller has every right. */
    public static Authenticator of(@Nullable Path file) {
        if (file == null) {
            return new Authenticator(null, "");
        }
        try {
            return new Authenticator(file, Files.readString(file));
        } catch (IOException e) {
            throw new RunfoldException(
                    ErrorCode.UNAVAILABLE,
                    "cannot read the users file " + file + ": it is missing, not readable by this user, or not UTF-8",
                    e);
        }
    }

    /**
     * Accepts {@code authorization} (Basic or Bearer), else {@code username} and {@code password}, else the session
     * cookie.
     */
    public Caller authenticate(RequestHeaders headers) {
        if (file == null) {
            return Caller.anonymous(headers.defaultGroup());
        }
        Users known = users;
        UserEntry entry = find(known, headers);
        if (entry == null) {
            throw new RunfoldException(ErrorCode.UNAUTHENTICATED, "the user name, password or token is not valid");
        }
        String session = known.sessionToken(entry);
        return new Caller(entry.name(), session, headers.defaultGroup(), () -> users.withSession(session));
    }

    public boolean hasUsers() {
        return file != null;
    }

    /** False if {@link #authenticate} will return at once, because there is no password to hash. */
    public boolean mayBeSlow(RequestHeaders headers) {
        if (file == null) {
            return false;
        }
        String authorization = headers.get("authorization");
        return authorization == null
                ? headers.get("password") != null
                : !BEARER.matcher(authorization).lookingAt();
    }

    /**
     * Takes up a changed file once two calls in a row have read the same text, so that one caught half-written revokes
     * nobody. What cannot be read gives no right: a typing error must not keep a removed user in.
     */
    public synchronized void refresh() {
        if (file == null) {
            return;
        }
        String text = readOrEmpty(file);
        boolean settled = text.equals(lastReadText);
        lastReadText = text;
        if (settled && !text.equals(loadedText)) {
            loadedText = text;
            users = new Users(text, signer, problem -> LOG.warn("users file {}, {}; it is ignored", file, problem));
            if (users.isEmpty()) {
                LOG.warn("users file {} has no entry or cannot be read; nobody can connect", file);
            }
        }
    }

    private static String readOrEmpty(Path file) {
        try {
            return Files.readString(file);
        } catch (IOException e) {
            return "";
        }
    }

    private @Nullable UserEntry find(Users known, RequestHeaders headers) {
        String authorization = headers.get("authorization");
        if (authorization != null) {
            String[] words = authorization.strip().split(" +", 2);
            return switch (words.length == 2 ? words[0].toLowerCase(Locale.ROOT) : "") {
                case "bearer" -> known.withToken(words[1]);
                case "basic" -> withBasic(known, words[1]);
                default -> null;
            };
        }
        String name = headers.get("username");
        String password = headers.get("password");
        if (name != null && password != null) {
            return withPassword(known, name, password);
        }
        String session = headers.cookie(RequestHeaders.SESSION_COOKIE);
        if (session != null) {
            return known.withToken(session);
        }
        throw new RunfoldException(
                ErrorCode.UNAUTHENTICATED, "this server needs a user name and password, or a bearer token");
    }

    private @Nullable UserEntry withBasic(Users known, String encoded) {
        String[] pair;
        try {
            pair = new String(Base64.getDecoder().decode(encoded), UTF_8).split(":", 2);
        } catch (IllegalArgumentException e) {
            return null;
        }
        return pair.length == 2 ? withPassword(known, pair[0], pair[1]) : null;
    }

    private @Nullable UserEntry withPassword(Users known, String name, String password) {
        UserEntry entry = known.withKnownPassword(name, password);
        if (entry != null) {
            return entry;
        }
        if (hashing.getQueueLength() >= MAX_WAITING_LOGINS) {
            throw new RunfoldException(ErrorCode.RESOURCE_EXHAUSTED, "too many logins are waiting; try again");
        }
        hashing.acquireUninterruptibly();
        try {
            // A pool opens its connections together, and only the first needs the slow hash.
            entry = known.withKnownPassword(name, password);
            return entry != null ? entry : known.withPassword(name, password);
        } finally {
            hashing.release();
        }
    }
}
