package dev.runfold.server.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.HashCode;
import com.google.common.hash.HashFunction;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The users file at one moment. */
final class Users {
    private final HashFunction signer;
    private final Map<String, UserEntry> byName = new HashMap<>();
    private final Map<Secret, UserEntry> byToken = new HashMap<>();
    private final Map<String, UserEntry> bySession = new HashMap<>();

    /** The signature of each user's password, once it has passed the slow hash. */
    private final Map<String, HashCode> verified = new ConcurrentHashMap<>();

    /**
     * Reads the entries. A later password for a name replaces an earlier one.
     *
     * @param signer a keyed hash whose key only this process knows
     * @param problems told of each line that cannot be read, which then gives no right
     */
    Users(String text, HashFunction signer, Consumer<String> problems) {
        this.signer = signer;
        List<String> lines = text.lines().toList();
        for (int index = 0; index < lines.size(); index++) {
            String line = lines.get(index).strip();
            if (line.isEmpty() || line.startsWith("#")) {
                continue;
            }
            try {
                add(UserEntry.parse(line));
            } catch (IllegalArgumentException e) {
                problems.accept("line " + (index + 1) + ": " + e.getMessage());
            }
        }
        byName.values().forEach(entry -> bySession.put(sessionToken(entry), entry));
        List<UserEntry> tokens = List.copyOf(byToken.values());
        tokens.forEach(entry -> bySession.put(sessionToken(entry), entry));
        bySession.forEach((token, entry) -> byToken.put(Secret.ofToken(token), entry));
    }

    private void add(UserEntry entry) {
        if (entry.secret().isPassword()) {
            byName.put(entry.name(), entry);
        } else {
            byToken.put(entry.secret(), entry);
        }
    }

    boolean isEmpty() {
        return bySession.isEmpty();
    }

    /** Stands for an entry's name and secret until either changes or the process ends. Nothing is stored for it. */
    String sessionToken(UserEntry entry) {
        return signer.hashString(
                        "session " + entry.name() + " " + entry.secret().text(), UTF_8)
                .toString();
    }

    /** For tokens that the server made itself; those from clients go through {@link #withToken}. */
    @Nullable
    UserEntry withSession(String sessionToken) {
        return bySession.get(sessionToken);
    }

    /** Looks up by hash, so that the time taken says nothing of the token. */
    @Nullable
    UserEntry withToken(String token) {
        return byToken.get(Secret.ofToken(token));
    }

    /** Fast, and null unless {@link #withPassword} has accepted this password before. */
    @Nullable
    UserEntry withKnownPassword(String name, String password) {
        return sign(password).equals(verified.get(name)) ? byName.get(name) : null;
    }

    /** Takes as long for an unknown name as for a wrong password. */
    @Nullable
    UserEntry withPassword(String name, String password) {
        UserEntry entry = byName.get(name);
        if (!(entry == null ? Secret.DECOY : entry.secret()).matchesPassword(password)) {
            return null;
        }
        verified.put(name, sign(password));
        return entry;
    }

    private HashCode sign(String password) {
        return signer.hashString("password " + password, UTF_8);
    }
}
