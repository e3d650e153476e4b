package dev.runfold.collect;

import java.util.Set;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.dictionary.DictionaryProvider;
import org.jspecify.annotations.Nullable;

/**
 * Points from a collector, as an Arrow batch that the caller keeps.
 *
 * <p>A field is a column of integers, floats, booleans, text or binary values. Null means that the row lacks the field,
 * which then keeps its stored value. Several columns, of different types, may have one name.
 */
public sealed interface PointBatch {
    VectorSchemaRoot rows();

    /**
     * Points of one measure. Their time is the first timestamp column, and every other column is a field unless
     * {@code tags} names it. Tags are text, and may be dictionary-encoded.
     */
    static PointBatch of(
            String measure, VectorSchemaRoot rows, Set<String> tags, @Nullable DictionaryProvider dictionaries) {
        return new WithTags(measure, rows, Set.copyOf(tags), dictionaries);
    }

    /**
     * Points of any number of measures. This is the faster form, since only a key that is new has to be parsed.
     *
     * <p>The first column is binary, and has each row's series as {@code format} spells it; null repeats the series of
     * the row before. The second is the time, as a timestamp or in nanoseconds. The rest are fields.
     */
    static PointBatch ofSeries(VectorSchemaRoot rows, SeriesFormat format) {
        return new WithKeys(rows, format);
    }

    /** See {@link #of}. */
    record WithTags(
            String measure,
            VectorSchemaRoot rows,
            Set<String> tags,
            @Nullable DictionaryProvider dictionaries) implements PointBatch {}

    /** See {@link #ofSeries}. */
    record WithKeys(VectorSchemaRoot rows, SeriesFormat format) implements PointBatch {}
}
