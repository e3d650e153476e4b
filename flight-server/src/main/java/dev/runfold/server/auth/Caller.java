package dev.runfold.server.auth;

import dev.runfold.engine.access.Right;
import dev.runfold.engine.access.Session;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Who makes one call. Their rights follow the users file while the call runs. Thread-safe. */
public final class Caller {
    private static final UserEntry ANONYMOUS =
            new UserEntry("anonymous", Secret.DECOY, List.of(new Grant(Right.ADMIN, Grant.ALL_GROUPS)));

    private final String name;
    private final String sessionToken;
    private final String defaultGroup;
    private final Supplier<@Nullable UserEntry> currentEntry;
    private final Set<Grant> used = ConcurrentHashMap.newKeySet();

    Caller(String name, String sessionToken, String defaultGroup, Supplier<@Nullable UserEntry> currentEntry) {
        this.name = name;
        this.sessionToken = sessionToken;
        this.defaultGroup = defaultGroup;
        this.currentEntry = currentEntry;
    }

    static Caller anonymous(String defaultGroup) {
        return new Caller(ANONYMOUS.name(), ANONYMOUS.name(), defaultGroup, () -> ANONYMOUS);
    }

    public String name() {
        return name;
    }

    /** A bearer token that stands for the caller's credentials until they change or the server restarts. */
    public String sessionToken() {
        return sessionToken;
    }

    public Session session() {
        return session(defaultGroup);
    }

    public Session session(String group) {
        return new Session(group, this::use);
    }

    /** Throws if the credentials, or a right that the call has relied on, were taken away. */
    public void requireUnrevoked() {
        UserEntry entry = currentEntry.get();
        if (entry == null) {
            throw new RunfoldException(ErrorCode.UNAUTHENTICATED, "the credentials of " + name + " were revoked");
        }
        Session now = new Session(defaultGroup, entry::allows);
        used.forEach(grant -> now.require(grant.right(), grant.group()));
    }

    private boolean use(Right right, String group) {
        UserEntry entry = currentEntry.get();
        if (entry == null || !entry.allows(right, group)) {
            return false;
        }
        used.add(new Grant(right, group));
        return true;
    }
}
