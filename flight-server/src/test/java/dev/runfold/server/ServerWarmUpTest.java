package dev.runfold.server;

import static org.assertj.core.api.Assertions.assertThatCode;

import org.junit.jupiter.api.Test;

class ServerWarmUpTest {
    /** A server says nothing of a warm-up that fails, so only this would show it. */
    @Test
    void everyStatementOfTheWarmUpIsAnswered() {
        assertThatCode(ServerWarmUp::runOnce).doesNotThrowAnyException();
    }
}
