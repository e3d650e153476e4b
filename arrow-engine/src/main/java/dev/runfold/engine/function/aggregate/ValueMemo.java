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
         * {@code earlier} is -1 unless these values are known to differ from each other, and from so many different ones that came
         * since the memo last forgot. A set that has just that many values thus has none of these.
         */
        void number(ColumnVector values, int earlier, int[] numbers);
    }

    /** Fills {@code out} with the number of each selected row's value; false if the caller is better off reading them all. */
    boolean lookUp(Numbering numbering, int[] out);

    /** Says that the numbers no longer hold. */
    void forget();
}
