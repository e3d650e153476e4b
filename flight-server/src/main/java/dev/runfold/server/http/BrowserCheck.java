package dev.runfold.server.http;

import com.google.common.net.HostAndPort;
import com.google.common.net.InetAddresses;
import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.util.regex.Pattern;

/**
 * Keeps web pages out. The server has no page of its own, so a request from any page is from another origin, and may
 * carry a password that the browser remembers.
 */
final class BrowserCheck {
    /** Names that no public DNS server answers for. */
    private static final Pattern LOCAL =
            Pattern.compile("(.+\\.)?localhost\\.?|host\\.docker\\.internal", Pattern.CASE_INSENSITIVE);

    private final String ownHost;
    private final boolean hasUsers;

    BrowserCheck(String ownHost, boolean hasUsers) {
        this.ownHost = ownHost;
        this.hasUsers = hasUsers;
    }

    void check(Request request) {
        String site = request.header("sec-fetch-site");
        // "none" is an address that the user has typed.
        if (!request.header("origin").isEmpty() || !(site.isEmpty() || site.equals("none"))) {
            throw forbidden("requests from web pages are refused");
        }
        // A page whose name was rebound to this address counts as same-origin. It has no credentials, but may need
        // none.
        if (!hasUsers && !isOwn(request.header("host"))) {
            throw forbidden(
                    "a server without --users answers only to localhost and its address, not to the name in the Host header");
        }
    }

    private boolean isOwn(String authority) {
        try {
            String host = HostAndPort.fromString(authority).getHost();
            return authority.isEmpty()
                    || host.equalsIgnoreCase(ownHost)
                    || InetAddresses.isInetAddress(host)
                    || LOCAL.matcher(host).matches();
        } catch (IllegalArgumentException e) {
            return false;
        }
    }

    private static RunfoldException forbidden(String message) {
        return new RunfoldException(ErrorCode.PERMISSION_DENIED, message);
    }
}
