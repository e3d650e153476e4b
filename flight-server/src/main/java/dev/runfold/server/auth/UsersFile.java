package dev.runfold.server.auth;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** Edits a users file in place, so that its owner and permissions stay. Other lines are kept as they are. */
public final class UsersFile {
    private UsersFile() {}

    /** Adds a token, or sets a user's password. A new file is readable by its owner alone. */
    public static void add(Path file, UserEntry entry) throws IOException {
        if (Files.notExists(file)) {
            if (file.getFileSystem().supportedFileAttributeViews().contains("posix")) {
                Files.createFile(
                        file, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
            } else {
                Files.createFile(file);
            }
        }
        List<String> lines = new ArrayList<>(Files.readAllLines(file));
        if (entry.secret().isPassword()) {
            lines.removeIf(startOfEntry(entry.name(), "pbkdf2-").asPredicate());
        }
        lines.add(entry.toLine());
        Files.write(file, lines);
    }

    /** Removes the user's password and tokens, and returns whether there were any. */
    public static boolean remove(Path file, String name) throws IOException {
        List<String> lines = new ArrayList<>(Files.readAllLines(file));
        boolean found = lines.removeIf(startOfEntry(name, "").asPredicate());
        if (found) {
            Files.write(file, lines);
        }
        return found;
    }

    private static Pattern startOfEntry(String name, String scheme) {
        return Pattern.compile("^\\s*" + Pattern.quote(name) + "\\s+" + scheme);
    }
}
