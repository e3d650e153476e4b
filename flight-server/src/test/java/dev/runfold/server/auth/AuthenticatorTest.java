package dev.runfold.server.auth;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.runfold.engine.access.Right;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.BiPredicate;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AuthenticatorTest {
    private Path file;

    @BeforeEach
    void name(@TempDir Path directory) {
        file = directory.resolve("users");
    }

    @Test
    void adminIncludesTheOtherRightsAndWriteDoesNotIncludeRead() throws IOException {
        UsersFile.add(
                file,
                new UserEntry(
                        "a",
                        Secret.ofToken("a"),
                        List.of(new Grant(Right.ADMIN, "my group:1"), new Grant(Right.WRITE, "*"))));
        BiPredicate<Right, String> rights =
                login(Authenticator.of(file), "a").session().rights();
        assertThat(Right.values()).allMatch(right -> rights.test(right, "my group:1"));
        assertThat(Right.values())
                .filteredOn(right -> rights.test(right, "other"))
                .containsExactly(Right.WRITE);
    }

    @Test
    void aBadLineStopsTheStartWithoutBeingQuoted() throws IOException {
        for (String line : List.of("bob hunter2 read:a", "hunter2", entry("bob", "hunter2"), entry("bob", "read:"))) {
            Files.writeString(file, "# users\r\n\r\n" + line);
            assertThatThrownBy(() -> Authenticator.of(file))
                    .hasMessageContaining("line 3")
                    .hasMessageNotContaining("hunter2");
        }
    }

    @Test
    void aBadLineInAChangedFileGivesNothingAndHoldsUpNoOtherChange() throws IOException {
        Files.writeString(file, entry("a", "read:g") + entry("b", "read:g") + entry("c", "read:g"));
        Authenticator authenticator = Authenticator.of(file);
        Files.writeString(file, entry("a", "read:g") + entry("b", "raed:g"));
        authenticator.refresh();
        authenticator.refresh();
        assertThat(login(authenticator, "a").name()).isEqualTo("a");
        assertThatThrownBy(() -> login(authenticator, "b")).hasMessageContaining("not valid");
        assertThatThrownBy(() -> login(authenticator, "c")).hasMessageContaining("not valid");
    }

    @Test
    void aFileCaughtHalfWrittenRevokesNobodyButADeletedOneDoes() throws IOException {
        Files.writeString(file, entry("a", "read:g"));
        Authenticator authenticator = Authenticator.of(file);
        Caller caller = login(authenticator, "a");
        Files.writeString(file, "");
        authenticator.refresh();
        caller.requireUnrevoked();

        Files.writeString(file, entry("a", "read:g"));
        authenticator.refresh();
        Files.delete(file);
        authenticator.refresh();
        authenticator.refresh();
        assertThatThrownBy(caller::requireUnrevoked).hasMessageContaining("revoked");
    }

    @Test
    void aCallIsRevokedOnlyForARightThatItUsed() throws IOException {
        Files.writeString(file, entry("a", "read:g read:h"));
        Authenticator authenticator = Authenticator.of(file);
        Caller readsG = login(authenticator, "a");
        Caller readsH = login(authenticator, "a");
        readsG.session().require(Right.READ, "g");
        readsH.session().require(Right.READ, "h");
        Files.writeString(file, entry("a", "read:g"));
        authenticator.refresh();
        authenticator.refresh();
        readsG.requireUnrevoked();
        assertThatThrownBy(readsH::requireUnrevoked).hasMessageContaining("read right on group h");
    }

    @Test
    void aSessionTokenIsGoodForOneProcessOnly() throws IOException {
        Files.writeString(file, entry("a", "read:g"));
        Authenticator first = Authenticator.of(file);
        String session = login(first, "a").sessionToken();
        assertThat(login(first, session).name()).isEqualTo("a");
        assertThatThrownBy(() -> login(Authenticator.of(file), session)).hasMessageContaining("not valid");
    }

    @Test
    void aNewPasswordReplacesTheOldAndLeavesTokens() throws IOException {
        Files.writeString(file, entry("a", "read:g") + "a " + Secret.DECOY.text() + " read:g\n");
        Secret password = Secret.ofPassword("new");
        UsersFile.add(file, new UserEntry("a", password, List.of(new Grant(Right.WRITE, "g"))));
        assertThat(file).hasContent(entry("a", "read:g") + "a " + password.text() + " write:g\n");
    }

    /** The user's token is their name. */
    private static String entry(String name, String rights) {
        return name + " " + Secret.ofToken(name).text() + " " + rights + "\n";
    }

    @Test
    void everyWayToSendAPasswordMayBeSlow() throws IOException {
        Files.writeString(file, entry("a", "read:g"));
        Authenticator authenticator = Authenticator.of(file);
        assertThat(authenticator.mayBeSlow(only("password", "x"))).isTrue();
        assertThat(authenticator.mayBeSlow(only("authorization", " bAsIc YTpi")))
                .isTrue();
        assertThat(authenticator.mayBeSlow(only("authorization", "Bearer a"))).isFalse();
        assertThat(authenticator.mayBeSlow(only("cookie", "runfold-session=a"))).isFalse();
    }

    private static RequestHeaders only(String header, String value) {
        return name -> name.equals(header) ? List.of(value) : List.of();
    }

    private static Caller login(Authenticator authenticator, String token) {
        return authenticator.authenticate(only("authorization", "Bearer " + token));
    }
}
