package dev.runfold.memory;

/** A charge was refused. Nothing was charged, and whatever was about to grow is unchanged. */
public final class BudgetExceededException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final String consumer;
    private final boolean poolExhausted;

    public BudgetExceededException(String consumer, boolean poolExhausted) {
        super(consumer + " ran out of " + (poolExhausted ? "the memory for all queries" : "its query's memory"));
        this.consumer = consumer;
        this.poolExhausted = poolExhausted;
    }

    /** The name of the account that asked. */
    public String consumer() {
        return consumer;
    }

    /** Whether the limit for all queries was reached, rather than this query's own. */
    public boolean poolExhausted() {
        return poolExhausted;
    }
}
