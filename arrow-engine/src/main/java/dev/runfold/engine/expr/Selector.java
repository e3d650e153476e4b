package dev.runfold.engine.expr;

import dev.runfold.memory.Account;
import dev.runfold.memory.Batch;

/** Finds the rows for which a bound condition is true. One thread at a time. */
public final class Selector {
    private final Scratch scratch;
    private final Filter root;

    private Selector(Expr boundCondition, Account account) {
        this.scratch = new Scratch(account);
        this.root = Filters.of(boundCondition, true, scratch, 0);
    }

    public static Selector of(Expr boundCondition, Account account) {
        return new Selector(boundCondition, account);
    }

    /** Puts those rows in {@code rows}, which has room for the whole batch, in ascending order; returns how many. */
    public int select(Batch batch, int[] rows) {
        return root.select(batch, scratch.allRows(batch.rows()), batch.rows(), rows);
    }
}
