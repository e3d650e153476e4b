package dev.runfold.engine.storage.part;

/** What the block headers of a part say of one column. Immutable. */
public abstract sealed class PartColumn permits ColumnHeaders, MemoryColumn {
    /** Sets {@code out[i]} to a statistic of block {@code blocks[i]}, for each i in [from, to). */
    public abstract void gather(Statistic statistic, int[] blocks, int from, int to, long[] out);

    /** A block's {@link Statistic#MIN}. */
    public abstract long min(int block);

    public abstract long max(int block);

    /** Whether no block of the part has a null. */
    public abstract boolean hasNoNulls();

    /** Whether every word in the part is known to be of smaller magnitude than {@code limit}. */
    public abstract boolean isWithin(long limit);

    /** For a byte type, the number of codes from 0 up. */
    public abstract int dictionarySize();

    /** For a byte type, whether no two codes from 0 up stand for one value. */
    public final boolean hasDistinctValues() {
        return this instanceof ColumnHeaders;
    }

    /** For a byte type, a bound on the number of distinct values. */
    public long maxValues() {
        return dictionarySize();
    }

    abstract int nulls(int block);

    abstract long last(int block);
}
