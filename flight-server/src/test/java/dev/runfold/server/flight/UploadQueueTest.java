package dev.runfold.server.flight;

import static org.assertj.core.api.Assertions.assertThat;

import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.IntVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.ViewVarCharVector;
import org.apache.arrow.vector.dictionary.Dictionary;
import org.apache.arrow.vector.dictionary.DictionaryProvider.MapDictionaryProvider;
import org.apache.arrow.vector.types.pojo.DictionaryEncoding;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A small message can stand for much text, and waits for room as if it held it. */
class UploadQueueTest {
    @AutoClose
    private final RootAllocator allocator = new RootAllocator();

    @Test
    void eachRowOfADictionaryColumnCountsAsItsLongestValue() {
        DictionaryEncoding encoding = new DictionaryEncoding(1, false, null);
        try (VarCharVector values = new VarCharVector("values", allocator);
                IntVector codes =
                        new IntVector("c", new FieldType(true, encoding.getIndexType(), encoding), allocator)) {
            values.setSafe(0, new byte[3]);
            values.setSafe(1, new byte[100_000]);
            values.setValueCount(2);
            codes.setValueCount(1000);
            MapDictionaryProvider dictionaries = new MapDictionaryProvider(new Dictionary(values, encoding));
            assertThat(UploadQueue.referencedBytes(codes, dictionaries)).isEqualTo(100_000_000);
            assertThat(UploadQueue.referencedBytes(values, dictionaries)).isZero();
        }
    }

    @Test
    void viewsCountTheirLengths() {
        try (ViewVarCharVector views = new ViewVarCharVector("v", allocator)) {
            views.setSafe(0, new byte[5000]);
            views.setSafe(2, new byte[7]);
            views.setValueCount(3);
            assertThat(UploadQueue.referencedBytes(views, new MapDictionaryProvider()))
                    .isEqualTo(5007);
        }
    }
}
