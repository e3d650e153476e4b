package dev.runfold.server.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.runfold.engine.access.Right;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.Locale;

/** A right on one group, or on all of them. Written {@code read:sw} or {@code admin:*}, with the group URL-encoded. */
public record Grant(Right right, String group) {
    public static final String ALL_GROUPS = "*";

    static Grant parse(String word) {
        int colon = word.indexOf(':');
        if (colon < 0 || colon == word.length() - 1) {
            throw new IllegalArgumentException();
        }
        return new Grant(
                Right.valueOf(word.substring(0, colon).toUpperCase(Locale.ROOT)),
                URLDecoder.decode(word.substring(colon + 1), UTF_8));
    }

    /** Admin includes the other two rights. Write does not include read, so that a collector cannot query. */
    boolean covers(Right wanted, String wantedGroup) {
        return (right == wanted || right == Right.ADMIN) && (group.equals(ALL_GROUPS) || group.equals(wantedGroup));
    }

    @Override
    public String toString() {
        return right.name().toLowerCase(Locale.ROOT) + ":" + URLEncoder.encode(group, UTF_8);
    }
}
