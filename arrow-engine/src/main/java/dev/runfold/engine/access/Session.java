package dev.runfold.engine.access;

import dev.runfold.error.ErrorCode;
import dev.runfold.error.RunfoldException;
import java.util.Arrays;
import java.util.Locale;
import java.util.function.BiPredicate;

/** Who is asking: the group that unqualified measures are in, and the caller's rights by group name. */
public record Session(String defaultGroup, BiPredicate<Right, String> rights) {
    /** A caller with every right, as the embedding program is. */
    public static final Session OWNER = new Session("public", (right, group) -> true);

    public void require(Right right, String group) {
        if (!rights.test(right, group)) {
            String name = right.name().toLowerCase(Locale.ROOT);
            throw new RunfoldException(
                    ErrorCode.PERMISSION_DENIED, "this needs the " + name + " right on group " + group);
        }
    }

    /** Whether listings show the group: any right on it will do. */
    public boolean sees(String group) {
        return Arrays.stream(Right.values()).anyMatch(right -> rights.test(right, group));
    }
}
