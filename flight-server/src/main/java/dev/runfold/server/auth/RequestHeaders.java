package dev.runfold.server.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import com.google.common.collect.Iterables;
import dev.runfold.engine.catalog.Group;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.net.URLDecoder;
import java.net.URLEncoder;
import org.jspecify.annotations.Nullable;

/** The headers of a gRPC call or an HTTP request. */
@FunctionalInterface
public interface RequestHeaders {
    String SESSION_COOKIE = "runfold-session";
    String GROUP_COOKIE = "runfold-group";

    /** Every value of the header with this lower-case name. */
    Iterable<String> all(String name);

    /** The value of a {@code set-cookie} header that {@link #cookie} reads back. */
    static String setCookie(String name, String value) {
        return name + "=" + URLEncoder.encode(value, UTF_8);
    }

    default @Nullable String get(String name) {
        return Iterables.getLast(all(name), null);
    }

    default @Nullable String cookie(String name) {
        for (String cookie : Splitter.on(';').trimResults().split(String.join(";", all("cookie")))) {
            if (cookie.startsWith(name + "=")) {
                try {
                    return URLDecoder.decode(cookie.substring(name.length() + 1), UTF_8);
                } catch (IllegalArgumentException e) {
                    throw new RunfoldException(ErrorCode.INVALID_DATA, "the cookie " + name + " is not URL-encoded");
                }
            }
        }
        return null;
    }

    /** The group that the session chose, else that of the {@code database} header, else {@code public}. */
    default String defaultGroup() {
        String group = cookie(GROUP_COOKIE);
        if (group == null || group.isEmpty()) {
            group = get("database");
        }
        return group == null || group.isEmpty() ? Group.PUBLIC : group;
    }
}
