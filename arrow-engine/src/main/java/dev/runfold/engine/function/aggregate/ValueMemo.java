package dev.runfold.engine.function.aggregate;

import dev.runfold.memory.ColumnVector;

/**
 * Remembers a number for each value of a stored column, such as its group or whether it passes a filter. A scan then
 * looks at each value about once, and not once for each row.
 */
public interface ValueMemo {
    /** Gives values their numbers, which are not negative. A value may come more than once. */
    interface Numbering {
        /**
         * If the values differ from each other and from all that came since the memo last forgot, {@code earlier}
         * counts those; else it is -1. A set of just that size can then add the values with no look-up.
         */
        void number(ColumnVector values, int earlier, int[] numbers);
    }

    /** Fills {@code out} with the number of each selected row's value; false if the caller is better off reading them all. */
    boolean lookUp(Numbering numbering, int[] out);

    /** Says that the numbers no longer hold. */
    void forget();
}
