package dev.runfold.engine.differential;

import com.google.common.math.LongMath;
import java.util.ArrayList;
import java.util.List;

/** The clock of a scenario, and the stretch of time around it in which points fall. */
final class Timeline {
    static final long SECOND = 1_000_000_000L;

    final long cadence;
    final int slots;
    /** Whether some points lie at the ends of the range of times. */
    final boolean extreme;
    /** Times that were written, for overwrites and for bounds that fall exactly on a point. */
    final List<Long> written = new ArrayList<>();

    long now;

    Timeline(Dice dice, boolean longSeries) {
        cadence = SECOND * (longSeries ? dice.oneOf(1, 10, 60, 3_600) : dice.oneOf(1, 60, 60, 3_600, 86_400));
        slots = longSeries ? dice.between(9_000, 26_000) : dice.oneOf(20, 200, 600);
        extreme = dice.percent(10);
        // Around the epoch, or just after clocks changed in Europe.
        now = dice.oneOf(span() / 2, 1_679_832_000L * SECOND, 1_698_580_800L * SECOND)
                + dice.oneOf(0L, dice.below(cadence));
    }

    long span() {
        return cadence * slots;
    }

    /** The time of a slot. The last tenth lie in the future. */
    long slot(int index) {
        return now - Math.floorMod(now, cadence) + (index - slots * 9L / 10) * cadence;
    }

    long anyTime(Dice dice) {
        if (written.isEmpty() || dice.percent(30)) {
            return slot(dice.between(0, slots));
        }
        return LongMath.saturatedAdd(dice.pick(written), dice.oneOf(0, 0, 1, -1));
    }
}
