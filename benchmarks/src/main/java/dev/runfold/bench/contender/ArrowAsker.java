package dev.runfold.bench.contender;

import java.util.function.BiConsumer;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.dictionary.DictionaryProvider;
import org.apache.arrow.vector.ipc.ArrowReader;

/** A way to ask that gives Arrow batches. */
interface ArrowAsker extends Contender.Asker {
    void ask(BiConsumer<VectorSchemaRoot, DictionaryProvider> batches) throws Exception;

    @Override
    default long run() throws Exception {
        long[] rows = {0};
        ask((batch, dictionaries) -> rows[0] += batch.getRowCount());
        return rows[0];
    }

    @Override
    default Answer answer() throws Exception {
        Answer answer = new Answer();
        ask(answer::add);
        return answer;
    }

    /** Reads a result to its end, and closes it. */
    static void drain(ArrowReader reader, BiConsumer<VectorSchemaRoot, DictionaryProvider> batches) throws Exception {
        try (reader) {
            while (reader.loadNextBatch()) {
                batches.accept(reader.getVectorSchemaRoot(), reader);
            }
        }
    }
}
