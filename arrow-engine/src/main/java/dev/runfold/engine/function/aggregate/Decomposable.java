package dev.runfold.engine.function.aggregate;

/** An aggregate whose answer for a group follows from aggregates of its subgroups, as a sum is a sum of sums. */
public interface Decomposable {
    /** Builds expressions of type {@code T} for a query that groups twice. Functions are named by their ids. */
    interface Subgroups<T> {
        /** The call's argument, on the rows. */
        T argument();

        /** The same as a FLOAT. */
        T floatArgument();

        /** An aggregate of each subgroup's rows. {@code alias} is a short name to show it by. */
        T inner(String function, T argument, String alias);

        /** An aggregate of a group's subgroups. */
        T outer(String function, T inner);

        T divide(T dividend, T divisor);

        /** The value, or 0 for a group that has no subgroup. */
        T zeroIfEmpty(T outer);
    }

    <T> T overSubgroups(Subgroups<T> subgroups);
}
