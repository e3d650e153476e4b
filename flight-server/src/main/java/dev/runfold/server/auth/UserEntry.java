package dev.runfold.server.auth;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import dev.runfold.engine.access.Right;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** One line of the users file: a name, the hash of a password or token, and the rights that it gives. */
public record UserEntry(String name, Secret secret, List<Grant> grants) {
    private static final Pattern NAME = Pattern.compile("[A-Za-z0-9_.@+-]{1,128}");

    public UserEntry {
        checkName(name);
    }

    /** Throws IllegalArgumentException unless the name fits a gRPC header and Basic credentials. */
    public static void checkName(String name) {
        if (!NAME.matcher(name).matches()) {
            throw new IllegalArgumentException("a user's name has 1 to 128 ASCII letters, digits or any of _.@+-");
        }
    }

    /** Errors never quote the line, since someone may have pasted a password into it. */
    static UserEntry parse(String line) {
        List<String> words =
                Splitter.on(CharMatcher.whitespace()).omitEmptyStrings().splitToList(line);
        if (words.size() < 2) {
            throw new IllegalArgumentException("expected a name, a hash and rights, as `runfold user` writes them");
        }
        Secret secret = new Secret(words.get(1));
        List<Grant> grants = new ArrayList<>();
        for (int word = 2; word < words.size(); word++) {
            try {
                grants.add(Grant.parse(words.get(word)));
            } catch (IllegalArgumentException e) {
                throw new IllegalArgumentException(
                        "word " + (word + 1) + " is not read:GROUP, write:GROUP or admin:GROUP", e);
            }
        }
        return new UserEntry(words.get(0), secret, List.copyOf(grants));
    }

    String toLine() {
        return name + " " + secret.text()
                + grants.stream().map(grant -> " " + grant).collect(Collectors.joining());
    }

    boolean allows(Right right, String group) {
        return grants.stream().anyMatch(grant -> grant.covers(right, group));
    }
}
