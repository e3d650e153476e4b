package dev.runfold.cluster.replica;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class LogHoldTest {
    private final AtomicLong now = new AtomicLong(-7);
    private final LogHold hold = new LogHold(now::get);

    @Test
    void theLogIsHeldDuringAFetchAndForLongerAfterALongOne() {
        assertThat(hold.isHeld()).isFalse();
        long first = hold.begin();
        assertThat(isHeldAfter(100)).isTrue();
        long second = hold.begin();
        hold.end(first, true);
        hold.end(second, true);
        assertThat(isHeldAfter(304)).isTrue();
        assertThat(isHeldAfter(2)).isFalse();
    }

    @Test
    void aFetchThatBreaksOffHoldsNothing() {
        long began = hold.begin();
        assertThat(isHeldAfter(100)).isTrue();
        hold.end(began, false);
        assertThat(hold.isHeld()).isFalse();
    }

    private boolean isHeldAfter(long seconds) {
        now.addAndGet(TimeUnit.SECONDS.toNanos(seconds));
        return hold.isHeld();
    }
}
