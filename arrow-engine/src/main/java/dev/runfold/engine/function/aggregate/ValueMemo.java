package dev.runfold.engine.function.aggregate;

import dev.runfold.memory.ColumnVector;

/**
 * Remembers a number for each value in the dictionary of a part's text column, such as its group or whether it passes a
 * filter. A scan then copies and looks at each value once for each part, and not once for each row.
 */
public interface ValueMemo {
    /** Gives values their numbers, which are not negative. A value may come more than once. */
    interface Numbering {
        void number(ColumnVector values, int[] numbers);
    }

    /** Fills {@code out} with the number of each selected row's value; false if the caller is better off reading them all. */
    boolean lookUp(Numbering numbering, int[] out);

    /** Says that the numbers no longer hold. */
    void forget();
}
